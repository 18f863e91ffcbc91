//! Where a program's cost moved: the few functions that explain a result, each with its loop.

use payoff_model::breakdown::{Breakdown, Cost, FunctionCost, FunctionKind, LoopCost};
use payoff_model::figures;
use payoff_model::finding::Verdict;
use payoff_model::report::Comparison;

use super::document::{Table, Text};
use super::group::{Group, subject};
use super::{changes, triggers};

const MOST_FOR_A_PROGRAM: usize = 3;
/// A part that moves its program's cost by less than this share of the margin explains nothing.
const LEAST_OF_THE_MARGIN: f64 = 0.25;

fn has_moved(cost: &Cost) -> bool {
    matches!(cost.verdict, Verdict::Faster | Verdict::Slower)
}

/// The loop that holds at least a third of a function's change.
fn chief_loop<'a>(breakdown: &'a Breakdown, function: &FunctionCost) -> Option<&'a LoopCost> {
    let explains = |each: &&LoopCost| {
        each.function == function.name
            && has_moved(&each.cost)
            && each.cost.change() / function.cost.change() >= 1.0 / 3.0
    };
    breakdown.loops.iter().find(explains)
}

fn row(comparison: &Comparison, breakdown: &Breakdown, function: &FunctionCost, whole: f64) -> [Text; 7] {
    let (cost, chief) = (&function.cost, chief_loop(breakdown, function));
    let own = match (cost.baseline_value > 0.0, cost.low.filter(|_| comparison.evidence.is_measured())) {
        (false, _) => "new".to_owned(),
        (true, None) => changes::of_share(cost.change() / cost.baseline_value),
        (true, Some(low)) => format!(
            "{} ({})",
            changes::of_share(cost.change() / cost.baseline_value),
            changes::between_speedups(low, cost.high.unwrap_or(f64::INFINITY))
        ),
    };
    let in_the_loop = chief.and_then(|each| each.fired.as_ref()).filter(|fired| !fired.is_empty());
    let code = match in_the_loop.or(function.fired.as_ref()).and_then(|fired| fired.first()) {
        _ if !cost.changed => "unchanged".into(),
        Some(fired) => triggers::name(fired) + format!(" {:+}", triggers::rise(fired)),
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
        changes::of_share(cost.change() / whole).into(),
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
        let finding = &comparison.finding;
        let Some((breakdown, whole)) = finding.breakdown.as_deref().zip(finding.baseline_value) else {
            continue;
        };
        let weight = |function: &FunctionCost| function.cost.change().abs() / whole;
        let explains = |each: &&FunctionCost| {
            each.kind != FunctionKind::Rest
                && has_moved(&each.cost)
                && weight(each) >= LEAST_OF_THE_MARGIN * margin
        };
        let telling = breakdown.functions.iter().filter(explains).take(MOST_FOR_A_PROGRAM);
        rows.extend(telling.map(|function| (weight(function), row(comparison, breakdown, function, whole))));
    }
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut table = Table::new(&header, &[3, 4, 5]);
    for (_, row) in rows {
        table.push(row);
    }
    table
}
