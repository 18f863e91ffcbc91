//! Says which triggers fired in each function and loop of a program's profile.

use payoff_model::breakdown::{Breakdown, FunctionCost, FunctionKind, LoopCost, SourceLines};
use payoff_model::change::Fired;

use crate::inventory::Inventory;
use crate::tally::{Counted, Row, Tally};
use crate::triggers;

/// The place of the shortest of these ranges that holds a row's line.
fn innermost<'a>(row: &Row, ranges: impl Iterator<Item = Option<&'a SourceLines>>) -> Option<usize> {
    let (file, line) = (row.file?, row.line?);
    let holding = ranges.enumerate().filter_map(|(place, range)| {
        let range =
            range.filter(|range| (range.line..=range.last_line).contains(&line) && range.file == file)?;
        Some((range.last_line - range.line, place))
    });
    Some(holding.min()?.1)
}

/// A remark names the function that the code was inlined into, so its line is the better guide.
fn function_of(row: &Row, functions: &[FunctionCost]) -> Option<usize> {
    // A clone such as `f.cold` is counted with its original.
    let is_named = |function: &FunctionCost| {
        let suffix = row.function.strip_prefix(&function.name);
        function.kind == FunctionKind::Own
            && suffix.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let by_line = || innermost(row, functions.iter().map(|function| function.source.as_ref()));
    match row.counted {
        Counted::AmountInLoop => None,
        Counted::Remarks | Counted::AmountInFunction => {
            by_line().or_else(|| functions.iter().position(is_named))
        }
    }
}

fn loop_of(row: &Row, side: usize, loops: &[LoopCost]) -> Option<usize> {
    let range =
        |at: usize| loops[at].baseline_source.as_ref().filter(|_| side == 0).unwrap_or(&loops[at].source);
    let place = innermost(row, (0..loops.len()).map(|at| Some(range(at))))?;
    match row.counted {
        Counted::Remarks => Some(place),
        // A loop's own amount has those of the loops inside it already.
        Counted::AmountInLoop => (row.line == Some(range(place).line)).then_some(place),
        Counted::AmountInFunction => None,
    }
}

fn by_owner(
    tallies: [&Tally; 2],
    count: usize,
    owner: impl Fn(&Row, usize) -> Option<usize>,
) -> Vec<Vec<Fired>> {
    let mut owned = vec![[Vec::new(), Vec::new()]; count];
    for (side, tally) in tallies.into_iter().enumerate() {
        for (place, row) in tally.rows().filter_map(|row| Some((owner(&row, side)?, row))) {
            owned[place][side].push(row);
        }
    }
    owned.iter().map(triggers::of_rows).collect()
}

/// Leaves it unknown if either side has no remarks.
pub fn mark_fired(baseline: &Inventory, variant: &Inventory, breakdown: &mut Breakdown) {
    let (Some(baseline), Some(variant)) = (&baseline.tally, &variant.tally) else { return };
    let Breakdown { functions, loops, .. } = breakdown;
    let found = by_owner([baseline, variant], functions.len(), |row, _| function_of(row, functions));
    for (function, fired) in functions.iter_mut().zip(found) {
        function.fired = (function.kind != FunctionKind::Rest).then_some(fired);
    }
    let found = by_owner([baseline, variant], loops.len(), |row, side| loop_of(row, side, loops));
    for (each, fired) in loops.iter_mut().zip(found) {
        each.fired = Some(fired);
    }
}
