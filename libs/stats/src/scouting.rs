//! Learns from pairs that are not kept how the later ones should be run.

use std::ops::Range;

use payoff_model::sample::{Pair, Samples};
use statrs::statistics::Statistics;

use crate::moments::Estimate;
use crate::speedup::{Reduction, negligible};

/// Below this mean difference among the placements' log speedups, the pairing is good enough.
const WORTH_MENDING: f64 = 0.05;

/// Pairs run at different moments, so they are compared by the blocks that were disturbed least.
fn quiet_log_time(blocks: &[u64]) -> f64 {
    let mut blocks = blocks.to_vec();
    blocks.sort_unstable();
    (blocks[blocks.len() / 20].max(1) as f64).ln()
}

/// The number of placements by which to advance the variant against the baseline.
///
/// The mean over placements is the same however they are paired. But a slow placement and a fast
/// one react differently to a busy machine, so pairing like with like makes the mean far less noisy.
pub fn best_rotation(round: &Samples) -> usize {
    let size = round.design.round_size;
    let (mut baseline, mut variant) = (vec![0.0; size], vec![0.0; size]);
    for pair in &round.pairs {
        baseline[pair.layout % size] = quiet_log_time(&pair.baseline_ns);
        variant[pair.layout % size] = quiet_log_time(&pair.variant_ns);
    }
    let mismatch = |rotation: usize| {
        let speedups: Vec<_> =
            (0..size).map(|place| baseline[place] - variant[(place + rotation) % size]).collect();
        let mean = speedups.iter().mean();
        speedups.iter().map(|speedup| (speedup - mean).abs()).mean()
    };
    let best = (0..size).min_by(|&a, &b| mismatch(a).total_cmp(&mismatch(b))).unwrap_or(0);
    if mismatch(0) > WORTH_MENDING && mismatch(best) < mismatch(0) * 0.7 { best } else { 0 }
}

fn part(pair: &Pair, blocks: Range<usize>) -> Pair {
    Pair::new(pair.layout, [&pair.baseline_ns, &pair.variant_ns].map(|times| times[blocks.clone()].to_vec()))
}

fn shown(pairs: &[Pair], figure: impl Fn(&Pair) -> f64, false_alarms: f64) -> f64 {
    Estimate::of(&Vec::from_iter(pairs.iter().map(figure))).shown_size(false_alarms)
}

/// Whether a process's first `blocks` tell what all the blocks of these `long` pairs do. They do not if the
/// speedup moves as a process goes on, as it does while a branch predictor learns, or if some calls are slow.
pub fn start_shows_whole(long: &[Pair], blocks: usize, margin: f64, false_alarms: f64) -> bool {
    let start = |pair: &Pair| part(pair, 0..blocks);
    let (trimmed, starts) = (Reduction::Trimmed, Vec::from_iter(long.iter().map(start)));
    let drift =
        shown(long, |pair| trimmed.log_speedup(&start(pair)) - trimmed.log_speedup(pair), false_alarms);
    // Slow calls may come in the same blocks of every process, or only in its first ones, or anywhere.
    let anywhere = shown(long, |pair| trimmed.gap(pair), false_alarms);
    let gaps = [trimmed.recurring_gap(long), trimmed.recurring_gap(&starts), anywhere];
    let negligible = negligible(long.iter().map(|pair| trimmed.log_speedup(pair)).mean(), margin);
    drift <= margin / 4.0 && gaps.iter().all(|&gap| gap <= negligible)
}

/// Whether the speedup is the same in both halves of these pairs. Dozens of short pairs show a warm-up that a few
/// long ones cannot. The test is of a difference within each pair, so it does not select pairs by their result.
pub fn halves_agree(pairs: &[Pair], margin: f64) -> bool {
    let difference = |pair: &Pair| {
        let blocks = pair.baseline_ns.len();
        let half = |blocks| Reduction::Trimmed.log_speedup(&part(pair, blocks));
        half(0..blocks / 2) - half(blocks / 2..blocks)
    };
    shown(pairs, difference, 0.01) <= margin / 2.0
}
