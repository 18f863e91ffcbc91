//! Pairs each baseline placement with the variant placement most like it.
//!
//! The mean over placements is the same however they are paired. But a slow placement and a fast
//! one react differently to a busy machine, so pairing like with like makes the mean far less noisy.

use payoff_model::sample::Samples;
use statrs::statistics::Statistics;

/// Below this mean difference among the placements' log speedups, the pairing is good enough.
const WORTH_MENDING: f64 = 0.05;

/// Pairs run at different moments, so they are compared by the blocks that were disturbed least.
fn quiet_log_time(blocks: &[u64]) -> f64 {
    let mut blocks = blocks.to_vec();
    blocks.sort_unstable();
    (blocks[blocks.len() / 20].max(1) as f64).ln()
}

/// From one round, the number of placements by which to advance the variant against the baseline.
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
    // Mending costs a round, which an effect that dwarfs the mismatch can spare.
    let effect = (baseline.iter().mean() - variant.iter().mean()).abs();
    if mismatch(0) > WORTH_MENDING.max(effect / 2.0) && mismatch(best) < mismatch(0) * 0.7 { best } else { 0 }
}
