//! Gives a breakdown's rows their figures, verdicts and order, and says what they show.

use std::cmp::Ordering;

use payoff_model::breakdown::{Breakdown, Cost};
use payoff_model::finding::{Finding, Sides, Verdict};
use payoff_model::model_check::Band;
use payoff_model::note::{BreakdownNote, Note};
use payoff_stats::shares::{Sampling, Whole};

/// The event by which a model tallies the cycles of instructions whose cost is known to be off.
pub const DOUBTED_CYCLES: &str = "doubted-cycles";
/// A row with more of those than this share gets no verdict.
const MOST_DOUBTED: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum Precision {
    Exact,
    Sampled,
    Modelled(Band),
}

fn largest_change_first(first: &Cost, second: &Cost) -> Ordering {
    second.change().abs().total_cmp(&first.change().abs()).then(second.share.total_cmp(&first.share))
}

fn notes(breakdown: &Breakdown, verdict: Verdict, never_ran: BreakdownNote) -> impl Iterator<Item = Note> {
    let Breakdown { changed_code: changed, unchanged_code: unchanged, .. } = breakdown;
    let is_idle = changed.changed && changed.baseline_value + changed.value == 0.0;
    let moved_elsewhere = verdict.is_change()
        && unchanged.verdict == verdict
        && unchanged.change().abs() > changed.change().abs();
    let notes =
        [is_idle.then_some(never_ran), moved_elsewhere.then_some(BreakdownNote::MovedInUnchangedCode)];
    notes.into_iter().flatten().map(Note::Breakdown)
}

fn withhold_if_doubted(cost: &mut Cost) {
    let Some(doubted) = cost.counters.get(DOUBTED_CYCLES) else { return };
    if doubted.baseline > MOST_DOUBTED * cost.baseline_value || doubted.variant > MOST_DOUBTED * cost.value {
        cost.verdict = Verdict::Inconclusive;
        (cost.low, cost.high) = (cost.low.map(|low| low.min(1.0)), cost.high.map(|high| high.max(1.0)));
    }
}

/// Each row gets its share of the finding's own values. So a sampled breakdown is judged again when those change.
pub fn judge(finding: &mut Finding, precision: Precision, margin: f64) {
    let (Some(breakdown), Some(baseline), Some(variant)) =
        (&mut finding.breakdown, finding.baseline_value, finding.value)
    else {
        return;
    };
    let halves = breakdown.changed_code.ticks.iter().zip(&breakdown.unchanged_code.ticks);
    let ticks = Vec::from_iter(halves.map(|(one, other)| [one[0] + other[0], one[1] + other[1]]));
    let whole = Whole { ticks: &ticks, values: Sides { baseline, variant }, margin };
    let never_ran = match precision {
        Precision::Exact => {
            for cost in breakdown.costs_mut() {
                whole.judge_exactly(cost);
                cost.ticks.clear();
            }
            BreakdownNote::ChangedCodeNeverRan
        }
        Precision::Modelled(band) => {
            for cost in breakdown.costs_mut() {
                whole.judge_within(band, cost);
                withhold_if_doubted(cost);
                cost.ticks.clear();
            }
            BreakdownNote::ChangedCodeNeverRan
        }
        Precision::Sampled => {
            let uncertainty = finding.uncertainty.unwrap_or_default();
            let rows = breakdown.functions.iter().map(|row| &row.cost);
            let rows = Vec::from_iter(rows.chain(breakdown.loops.iter().map(|row| &row.cost)));
            let sums = [&breakdown.outside_loops, &breakdown.changed_code, &breakdown.unchanged_code];
            let sampling = Sampling::new(whole, uncertainty, &rows, &sums);
            breakdown.costs_mut().for_each(|cost| sampling.judge(cost));
            let [baseline, variant] = [0, 1].map(|side| ticks.iter().map(|pair| pair[side]).sum::<u64>());
            BreakdownNote::ChangedCodeNeverSeen { samples: baseline.min(variant) }
        }
    };
    breakdown.functions.sort_by(|first, second| largest_change_first(&first.cost, &second.cost));
    breakdown.loops.sort_by(|first, second| largest_change_first(&first.cost, &second.cost));
    finding.notes.retain(|note| !matches!(note, Note::Breakdown(_)));
    finding.notes.extend(notes(breakdown, finding.verdict, never_ran));
}
