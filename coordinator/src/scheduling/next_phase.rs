//! Decides what a sweep does once every comparison so far has a result.

use anyhow::Result;
use payoff_model::param::Point;
use payoff_model::plan::{Plan, Scope};
use payoff_model::sweep::Cell;
use payoff_stats::budget::{self, Account};
use payoff_stats::crossover;
use sqlx::PgConnection;

use super::tuning;
use crate::store::comparisons::{self, ResultSummary};
use crate::store::tuning::copy_shared_results;

/// The points that would narrow each searched line's flips.
fn narrowing_points(plan: &Plan, found: &[ResultSummary], out_of_time: bool) -> Vec<(Cell, Point)> {
    let mut points = Vec::new();
    for results in found.chunk_by(|a, b| Cell::from(a.cell) == Cell::from(b.cell)) {
        let cell = Cell::from(results[0].cell);
        let Some((param, range)) = plan.sweep.workloads[cell.kernel].searched() else { continue };
        if out_of_time && plan.sweep.targets[cell.target].method.is_timed() {
            continue;
        }
        let verdicts = results.iter().filter_map(|each| Some((&each.params.as_ref()?.0, each.verdict)));
        for line in crossover::lines(param, verdicts) {
            for value in line.refine(range) {
                let mut point = line.point.clone();
                point[param] = value;
                points.push((cell, point));
            }
        }
    }
    points
}

fn account(found: &ResultSummary, margin: f64) -> Option<Account> {
    let [spent_ns, rounds, next_look_ns] =
        [found.spent_ns, found.rounds, found.next_look_ns].map(|figure| figure.map(i64::cast_unsigned));
    let (id, verdict, random) = (found.id, found.verdict, found.random.unwrap_or(margin));
    Some(Account { id, spent_ns: spent_ns?, rounds: rounds?, next_look_ns, verdict, random })
}

/// Narrows the searches, spends what is left of the budget, and picks the best values. False if there is no more to do.
pub async fn begin(database: &mut PgConnection, sweep: i64, plan: &Plan) -> Result<bool> {
    if !plan.sweep.tunings.is_empty() {
        copy_shared_results(database, sweep).await?;
    }
    let searched = (0..)
        .zip(&plan.sweep.workloads)
        .filter(|(_, kernel)| kernel.searched().is_some() && plan.scope == Scope::Whole);
    let searched: Vec<_> = searched.map(|(index, _)| index).collect();
    let found = comparisons::summaries(database, sweep, &searched).await?;
    let accounts: Vec<_> = found.iter().filter_map(|found| account(found, plan.options.margin)).collect();
    let spent: u64 = accounts.iter().map(|account| account.spent_ns).sum();

    let points = narrowing_points(plan, &found, plan.options.budget_ns.is_some_and(|budget| spent >= budget));
    if !points.is_empty() {
        comparisons::insert(database, sweep, &points).await?;
        return Ok(true);
    }
    let leaders = match plan.scope {
        Scope::Whole => tuning::leaders(database, sweep, &plan.sweep).await?,
        Scope::Only(_) => Vec::new(),
    };
    if tuning::narrow(database, sweep, &plan.sweep, &leaders).await? {
        return Ok(true);
    }
    let grants = budget::grants(plan.options.budget_ns, &accounts);
    if grants.is_empty() {
        tuning::pick(database, sweep, &leaders).await?;
        return Ok(!leaders.is_empty());
    }
    comparisons::grant(database, &grants).await?;
    Ok(true)
}
