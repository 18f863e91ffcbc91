//! Where a program's cost moved: the few functions that explain a result, each with its loop.

use payoff_analysis::causes::{self, Mover};
use payoff_model::figures;
use payoff_model::report::Comparison;

use super::document::{Table, Text};
use super::group::{Group, subject};
use super::{changes, triggers};

fn row(comparison: &Comparison, mover: &Mover<'_>) -> [Text; 7] {
    let (function, chief, cost) = (mover.function, mover.chief_loop, &mover.function.cost);
    let own = match (cost.baseline_value > 0.0, cost.low.filter(|_| comparison.finding.interval().is_some()))
    {
        (false, _) => "new".to_owned(),
        (true, None) => changes::of_share(cost.change() / cost.baseline_value),
        (true, Some(low)) => format!(
            "{} ({})",
            changes::of_share(cost.change() / cost.baseline_value),
            changes::between_speedups(low, cost.high.unwrap_or(f64::INFINITY))
        ),
    };
    let code = match mover.trigger() {
        _ if !cost.changed => "unchanged".into(),
        Some(fired) => triggers::name(fired) + format!(" {:+}", causes::rise(fired)),
        None => "changed".into(),
    };
    [
        Text::code(subject(&comparison.kernel, &comparison.params)),
        Text::symbol(&function.name),
        Text::code(
            chief.map(|each| format!("{}:{}", each.source.file, each.source.line)).unwrap_or_default(),
        ),
        figures::percent(cost.share).into(),
        own.into(),
        changes::of_share(mover.of_the_program).into(),
        code,
    ]
}

/// The rows that move their programs most come first.
pub fn explanation(group: &Group<'_>, margin: f64) -> Table {
    let cost = changes::cost_name(group.evidence());
    let header =
        ["program", "function", "mostly in the loop at", "share", cost, "of the program", "its code"];
    let mut rows = Vec::new();
    for comparison in &group.comparisons {
        let movers = causes::movers(&comparison.finding, margin);
        rows.extend(movers.iter().map(|mover| (mover.of_the_program.abs(), row(comparison, mover))));
    }
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut table = Table::new(&header, &[3, 4, 5]);
    for (_, row) in rows {
        table.push(row);
    }
    table
}
