//! Reads a sweep back: its report, its files and what was learned from it.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, anyhow};
use payoff_model::import;
use payoff_model::plan::{Cell, Plan};
use payoff_model::policy::Policy;
use payoff_model::report::{Build, Comparison, Report, State};
use payoff_model::sweep::Evidence;
use payoff_proto::outcome;
use payoff_stats::summary;

use crate::coordinator::Coordinator;
use crate::store::comparisons::{self, StoredComparison};
use crate::store::sweeps::{self, Header};
use crate::store::{artifacts, builds, database, machines, policies};

fn comparison(plan: &Plan, found: StoredComparison) -> Result<Comparison> {
    let (sweep, cell) = (&plan.sweep, Cell::from(found.cell));
    let target = &sweep.targets[cell.target];
    let own_metric = found.params.get(import::METRIC).filter(|_| target.evidence == Evidence::Imported);
    let metric = own_metric.map_or_else(|| target.evidence.metric().to_owned(), ToString::to_string);
    Ok(Comparison {
        id: found.id,
        kernel: sweep.kernels[cell.kernel].name.clone(),
        target: target.name.clone(),
        baseline: sweep.variants[0].name.clone(),
        variant: sweep.variants[cell.variant].name.clone(),
        params: found.params.0,
        evidence: target.evidence,
        metric,
        finding: found.finding.0,
        machine: found.machine_id,
        samples: found.blocks.as_deref().map(outcome::unpack).transpose()?,
    })
}

/// A search adds its points in the order that it needs them; readers want them along each line.
fn sort_searched(plan: &Plan, found: &mut [StoredComparison]) {
    for results in found.chunk_by_mut(|a, b| Cell::from(a.cell) == Cell::from(b.cell)) {
        let Some((param, _)) = plan.sweep.kernels[Cell::from(results[0].cell).kernel].searched() else {
            continue;
        };
        let fixed = |found: &StoredComparison| -> Vec<_> {
            found
                .params
                .iter()
                .filter(|(name, _)| *name != param)
                .map(|(_, value)| value.to_string())
                .collect()
        };
        let first_ids: HashMap<_, _> = results.iter().rev().map(|found| (fixed(found), found.id)).collect();
        let value = |found: &StoredComparison| found.params[param].number().unwrap_or_default();
        results.sort_by(|a, b| value(a).total_cmp(&value(b)));
        results.sort_by_cached_key(|found| first_ids[&fixed(found)]);
    }
}

impl Coordinator {
    /// The latest sweep if `id` is none.
    pub async fn report(&self, id: Option<i64>, with_samples: bool) -> Result<Option<Report>> {
        self.read(id, None, with_samples).await
    }

    /// Its sweep's report, cut down to this comparison, with its samples and its two builds.
    pub async fn comparison(&self, id: i64) -> Result<Option<Report>> {
        let Some(sweep) = comparisons::sweep_of(&self.pool, id).await? else { return Ok(None) };
        let report =
            self.read(Some(sweep), Some(id), true).await?.filter(|report| !report.comparisons.is_empty());
        Ok(report.map(|report| Report { means: Vec::new(), searches: Vec::new(), ..report }))
    }

    /// None if it is absent. Past `most_bytes` it is cut, at the end of a chunk.
    pub async fn artifact(&self, hash: &str, most_bytes: usize) -> Result<Option<Vec<u8>>> {
        let mut content = Vec::new();
        for place in 0.. {
            let Some(chunk) = artifacts::chunk(&self.pool, hash, place).await? else { break };
            content.extend(chunk);
            if content.len() > most_bytes {
                return Ok(Some(content));
            }
        }
        Ok((payoff_proto::artifact::hash(&content) == hash).then_some(content))
    }

    /// The latest that was learned from a sweep.
    pub async fn policy_from(&self, sweep: i64) -> Result<Option<Policy>> {
        policies::latest_from(&self.pool, sweep).await
    }

    async fn read(&self, id: Option<i64>, only: Option<i64>, with_samples: bool) -> Result<Option<Report>> {
        let mut transaction = database::begin_snapshot(&self.pool).await?;
        let id = match id {
            Some(id) => Some(id),
            None => sweeps::latest(&mut transaction).await?,
        };
        let Some(id) = id else { return Ok(None) };
        let header = sweeps::header(&mut transaction, id).await?;
        let Some(Header { state, started, unfinished, top_ups }) = header else { return Ok(None) };
        let plan = self.plans.get(&mut transaction, id).await?;
        let mut found = comparisons::with_findings(&mut transaction, id, only, with_samples).await?;
        let mut builds = builds::finished(&mut transaction, id).await?;
        if let Some(cell) = only.and(found.first()).map(|found| Cell::from(found.cell)) {
            builds.retain(|build| [cell, cell.baseline()].contains(&build.cell.into()));
        }
        transaction.commit().await?;

        sort_searched(&plan, &mut found);
        let machine_ids: BTreeSet<_> = found.iter().filter_map(|found| found.machine_id).collect();
        let comparisons: Vec<_> =
            found.into_iter().map(|found| comparison(&plan, found)).collect::<Result<_>>()?;
        let sweep = &plan.sweep;
        let build = |finished: builds::Finished| {
            let cell = Cell::from(finished.cell);
            Build {
                kernel: sweep.kernels[cell.kernel].name.clone(),
                target: sweep.targets[cell.target].name.clone(),
                variant: sweep.variants[cell.variant].name.clone(),
                params: sweep.trained_at(cell),
                outcome: finished.outcome.0,
            }
        };
        Ok(Some(Report {
            sweep: id,
            name: sweep.name.clone(),
            state: State::try_from(state).map_err(|message| anyhow!(message))?,
            started,
            series: sweep.series.clone(),
            revision: sweep.revision.clone(),
            top_ups,
            plan: Plan::clone(&plan),
            options: plan.options.clone(),
            unfinished: unfinished as usize,
            waiting: self.obstacles(id).await?,
            means: summary::means(sweep, &comparisons),
            searches: summary::searches(sweep, &comparisons),
            comparisons,
            targets: sweep.targets.clone(),
            builds: builds.into_iter().map(build).collect(),
            machines: machines::records(&self.pool, &Vec::from_iter(machine_ids)).await?,
        }))
    }
}
