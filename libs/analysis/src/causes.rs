//! What explains a result: the triggers that fired, and the functions and loops whose cost moved.

use std::cmp::Reverse;

use indexmap::IndexMap;
use payoff_model::breakdown::{Breakdown, Cost, FunctionCost, FunctionKind, LoopCost};
use payoff_model::change::{CodeChange, Fired, OfBuild, Trigger, TriggerKind};
use payoff_model::finding::Finding;

const MOST_MOVERS: usize = 3;
/// A part that moves its program's cost by less than this share of the margin explains nothing.
const LEAST_OF_THE_MARGIN: f64 = 0.25;

pub fn rise(fired: &Fired) -> i64 {
    fired.count.cast_signed() - fired.baseline_count.cast_signed()
}

/// Each trigger's share in each build. Those that lead the most builds come first.
pub fn by_trigger<'a>(triggers: &[&'a OfBuild<Trigger>]) -> Vec<Vec<&'a OfBuild<Trigger>>> {
    let mut ranked: IndexMap<_, (f64, Vec<_>)> = IndexMap::new();
    for build in triggers.chunk_by(|a, b| a.build == b.build) {
        for (rank, &each) in (1..).zip(build) {
            let Fired { pass, name, kind, .. } = &each.what.fired;
            let (weight, builds) = ranked.entry((pass, name, *kind)).or_default();
            *weight += 1.0 / f64::from(rank * rank);
            builds.push(each);
        }
    }
    ranked.sort_by(|_, a, _, b| b.0.total_cmp(&a.0));
    ranked.into_values().map(|(_, builds)| builds).collect()
}

/// One trigger over the builds in which its count differs.
pub struct Total<'a> {
    /// With the sums of their counts.
    pub fired: Fired,
    /// The largest change comes first.
    pub builds: Vec<&'a OfBuild<Trigger>>,
}

/// In the order of [`by_trigger`].
pub fn totals<'a>(triggers: &[&'a OfBuild<Trigger>]) -> Vec<Total<'a>> {
    let total = |mut builds: Vec<&'a OfBuild<Trigger>>| {
        builds.sort_by_key(|each| Reverse(rise(&each.what.fired).abs()));
        let sum = |count: fn(&Fired) -> u64| builds.iter().map(|each| count(&each.what.fired)).sum();
        let (baseline_count, count) = (sum(|fired| fired.baseline_count), sum(|fired| fired.count));
        Total { fired: Fired { baseline_count, count, ..builds[0].what.fired.clone() }, builds }
    };
    by_trigger(triggers).into_iter().map(total).collect()
}

pub fn growth(change: &CodeChange) -> f64 {
    change.bytes.max(1) as f64 / change.baseline_bytes.max(1) as f64
}

pub fn changes_code(change: &CodeChange) -> bool {
    !change.functions.is_empty() || change.bytes != change.baseline_bytes
}

fn has_moved(cost: &Cost) -> bool {
    cost.verdict.is_change()
}

/// A function whose cost is shown to have moved, by enough to matter to its program.
pub struct Mover<'a> {
    pub function: &'a FunctionCost,
    /// The loop that holds at least a third of its change.
    pub chief_loop: Option<&'a LoopCost>,
    /// What it adds to the program's cost, as a share of that.
    pub of_the_program: f64,
}

impl<'a> Mover<'a> {
    fn of(breakdown: &'a Breakdown, function: &'a FunctionCost, whole: f64) -> Self {
        let explains = |each: &&LoopCost| {
            each.function == function.name
                && has_moved(&each.cost)
                && each.cost.change() / function.cost.change() >= 1.0 / 3.0
        };
        let chief_loop = breakdown.loops.iter().find(explains);
        Self { function, chief_loop, of_the_program: function.cost.change() / whole }
    }

    /// The most telling of those that fired in its chief loop, or else in it. A rewrite tells more than a miss.
    pub fn trigger(&self) -> Option<&'a Fired> {
        let in_the_loop = self.chief_loop.and_then(|each| each.fired.as_ref()?.first());
        let leading = in_the_loop.into_iter().chain(self.function.fired.iter().flatten().next());
        leading.min_by_key(|fired| fired.kind != TriggerKind::Passed)
    }
}

/// The few that explain a program's result. The largest change comes first.
pub fn movers(finding: &Finding, margin: f64) -> Vec<Mover<'_>> {
    let Some((breakdown, whole)) = finding.breakdown.as_deref().zip(finding.baseline_value) else {
        return Vec::new();
    };
    let moved =
        breakdown.functions.iter().filter(|each| each.kind != FunctionKind::Rest && has_moved(&each.cost));
    moved
        .map(|function| Mover::of(breakdown, function, whole))
        .filter(|mover| mover.of_the_program.abs() >= LEAST_OF_THE_MARGIN * margin)
        .take(MOST_MOVERS)
        .collect()
}
