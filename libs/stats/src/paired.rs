//! The ratio of two costs that were measured in a fixed number of pairs.

use payoff_model::build::CompileTime;

use crate::moments::Estimate;

pub const ERROR_RATE: f64 = 0.05;

/// The second cost over the first.
#[derive(Clone, Copy, Debug)]
pub struct Ratio {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// The geometric mean of the pairs' ratios, with Student's interval. The order within each pair must be random, so
/// that an advantage in going first is only more noise.
///
/// None with fewer than two pairs, or a cost of nothing.
pub fn ratio(pairs: &[[u64; 2]], error_rate: f64) -> Option<Ratio> {
    let logs = Vec::from_iter(pairs.iter().map(|&[first, second]| (second as f64 / first as f64).ln()));
    let log_ratio = (logs.len() >= 2).then(|| Estimate::of(&logs))?;
    let (mean, half_width) = (log_ratio.mean, log_ratio.half_width(error_rate));
    let [estimate, low, high] = [mean, mean - half_width, mean + half_width].map(f64::exp);
    high.is_finite().then_some(Ratio { estimate, low, high })
}

pub fn compile_time(pairs_ns: Vec<[u64; 2]>) -> Option<CompileTime> {
    let Ratio { estimate, low, high } = ratio(&pairs_ns, ERROR_RATE)?;
    Some(CompileTime { ratio: estimate, low, high, pairs_ns })
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    const TRUTH: f64 = 1.03;
    const TRIALS: usize = 4000;

    #[test]
    fn the_interval_is_students() {
        let found = ratio(&[[100, 110], [200, 200], [100, 121]], ERROR_RATE).unwrap();
        let half_width = 4.302_653 * 1.1f64.ln() / 3f64.sqrt();
        assert!((found.estimate - 1.1).abs() < 1e-9);
        assert!((found.high - 1.1 * half_width.exp()).abs() < 1e-4, "{found:?}");
        assert!((found.low - 1.1 / half_width.exp()).abs() < 1e-4, "{found:?}");
    }

    #[test]
    fn one_pair_or_a_cost_of_nothing_has_no_interval() {
        for pairs in [&[][..], &[[1, 2]], &[[1, 2], [0, 2]], &[[1, 2], [1, 0]]] {
            assert!(ratio(pairs, ERROR_RATE).is_none(), "{pairs:?}");
        }
    }

    #[test]
    fn the_interval_holds_the_truth_under_every_kind_of_noise() {
        // The chance of a spike, the drift from run to run, and the cost of going first.
        for (spikes, drift, first_cost) in
            [(0.0, 0.0, 0.0), (0.1, 0.0, 0.0), (0.0, 0.05, 0.0), (0.0, 0.0, 0.05)]
        {
            for count in [8, 40] {
                let mut random = ChaCha8Rng::seed_from_u64(1);
                let mut holds = || {
                    let mut level = 0.0_f64;
                    let mut pairs = vec![[0; 2]; count];
                    for pair in &mut pairs {
                        let first = random.random_range(0..2);
                        for (side, extra) in [(first, first_cost), (1 - first, 0.0)] {
                            level += drift * random.sample::<f64, _>(StandardNormal);
                            let spike = if random.random_bool(spikes) { 0.4 } else { 0.0 };
                            let noise = 0.02 * random.sample::<f64, _>(StandardNormal) + spike + extra;
                            pair[side] = (1e9 * [1.0, TRUTH][side] * (level + noise).exp()) as u64;
                        }
                    }
                    let found = ratio(&pairs, ERROR_RATE).unwrap();
                    (found.low..=found.high).contains(&TRUTH)
                };
                let share = (0..TRIALS).filter(|_| holds()).count() as f64 / TRIALS as f64;
                assert!(share >= 0.94, "{share} of {count} pairs with {spikes}, {drift}, {first_cost}");
            }
        }
    }
}
