//! Pairs each baseline placement with the variant placement most like it.
//!
//! The mean over placements is the same however they are paired. But a slow placement and a fast
//! one react differently to a busy machine, so pairing like with like makes the mean far less noisy.

use payoff_model::sample::Samples;
use statrs::statistics::Statistics;

use crate::speedup::Reduction;

/// Below this mean difference among the placements' log speedups, the pairing is good enough.
const WORTH_MENDING: f64 = 0.05;

/// From one round, the number of placements by which to advance the variant against the baseline.
pub fn best_rotation(round: &Samples) -> usize {
    let size = round.design.round_size;
    let (mut baseline, mut variant) = (vec![0.0; size], vec![0.0; size]);
    for pair in &round.pairs {
        let (level, speedup) = (Reduction::Trimmed.log_level(pair), Reduction::Trimmed.log_speedup(pair));
        baseline[pair.layout % size] = level + speedup / 2.0;
        variant[pair.layout % size] = level - speedup / 2.0;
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
