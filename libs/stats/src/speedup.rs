//! The mean log speedup over placements.

use payoff_model::sample::{Pair, Samples};
use statrs::statistics::{Data, Median, Statistics};

use crate::moments::{Estimate, trimmed_mean};

/// How to reduce a process's blocks to one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The middle half of the blocks, which leaves out those that something interrupted.
    Trimmed,
    /// Total time, for a kernel whose own calls are uneven.
    Total,
}

fn log(ns: u64) -> f64 {
    (ns.max(1) as f64).ln()
}

fn full_length_pairs(samples: &Samples) -> Vec<&Pair> {
    samples.pairs.iter().filter(|pair| pair.baseline_ns.len() == samples.pairs[0].baseline_ns.len()).collect()
}

/// Whether a process's first `blocks` give the speedup that all of them give.
pub fn start_agrees_with_whole(samples: &Samples, blocks: usize, margin: f64) -> bool {
    let gap = |pair: &Pair| {
        let (baseline_ns, variant_ns) =
            (pair.baseline_ns[..blocks].to_vec(), pair.variant_ns[..blocks].to_vec());
        Reduction::Trimmed.log_speedup(&Pair { layout: 0, baseline_ns, variant_ns })
            - Reduction::Trimmed.log_speedup(pair)
    };
    trimmed_mean(full_length_pairs(samples).into_iter().map(gap)).abs() <= margin / 4.0
}

/// Each block's median over the pairs, relative to its process's usual block. Every process makes
/// the same calls in the same blocks, so this is the kernel's own profile, without the noise.
fn median_pair(samples: &Samples) -> Pair {
    let whole = full_length_pairs(samples);
    let blocks = whole[0].baseline_ns.len();
    let profile = |side: fn(&Pair) -> &Vec<u64>| {
        let usual = |pair| trimmed_mean(side(pair).iter().map(|&ns| ns.max(1) as f64));
        let usuals: Vec<_> = whole.iter().copied().map(usual).collect();
        let median_at = |block: usize| {
            let shares = whole.iter().zip(&usuals).map(|(pair, usual)| side(pair)[block] as f64 / usual);
            (Data::new(shares.collect::<Vec<_>>()).median() * 1e6) as u64
        };
        (0..blocks).map(median_at).collect()
    };
    Pair {
        layout: 0,
        baseline_ns: profile(|pair| &pair.baseline_ns),
        variant_ns: profile(|pair| &pair.variant_ns),
    }
}

impl Reduction {
    fn reduce(self, pair: &Pair, figure: fn(f64, f64) -> f64) -> f64 {
        match self {
            Self::Trimmed => trimmed_mean(
                pair.baseline_ns
                    .iter()
                    .zip(&pair.variant_ns)
                    .map(|(&baseline, &variant)| figure(log(baseline), log(variant))),
            ),
            Self::Total => {
                let mean = |blocks: &[u64]| log(blocks.iter().sum()) - (blocks.len() as f64).ln();
                figure(mean(&pair.baseline_ns), mean(&pair.variant_ns))
            }
        }
    }

    pub fn log_speedup(self, pair: &Pair) -> f64 {
        self.reduce(pair, |baseline, variant| baseline - variant)
    }

    /// The log time of a block, halfway between the sides.
    pub fn log_level(self, pair: &Pair) -> f64 {
        self.reduce(pair, f64::midpoint)
    }

    /// Trimming would hide a rare slow call. Noise strikes both sides alike and at random, so a gap
    /// between the two reductions belongs to the kernel if it recurs in the same blocks or keeps its sign.
    pub fn choose(samples: &Samples, margin: f64) -> Self {
        // Beside a large effect, the cost of a cold start to a turn is not worth the noise.
        let negligible = margin / 2.0 + Self::Trimmed.estimate(samples).mean.abs() / 50.0;
        let gap = |pair: &Pair| Self::Total.log_speedup(pair) - Self::Trimmed.log_speedup(pair);
        let gaps: Vec<_> = samples.pairs.iter().map(gap).collect();
        let (typical, mean) = (trimmed_mean(gaps.iter().copied()), Estimate::of(&gaps));
        let agreeing = gaps.iter().filter(|gap| gap.signum() == typical.signum()).count() as f64;
        let count = gaps.len() as f64;
        // Three standard deviations above an even split of signs.
        let consistent = agreeing >= count / 2.0 + 1.5 * count.sqrt() && typical.abs() > negligible;
        let significant = mean.mean.abs() - mean.half_width(0.001) > negligible;
        let recurring = Self::Trimmed.known_bias(samples) > negligible;
        if consistent || significant || recurring { Self::Total } else { Self::Trimmed }
    }

    /// What trimming leaves out of the kernel's own profile.
    pub fn known_bias(self, samples: &Samples) -> f64 {
        let profile = median_pair(samples);
        (Self::Total.log_speedup(&profile) - self.log_speedup(&profile)).abs()
    }

    pub fn estimate(self, samples: &Samples) -> Estimate {
        let mut strata = vec![Vec::new(); samples.design.round_size];
        for pair in &samples.pairs {
            strata[pair.layout % samples.design.round_size].push(self.log_speedup(pair));
        }
        Estimate::stratified(&strata)
    }

    /// The geometric mean of both sides' time for one call.
    pub fn call_ns(self, samples: &Samples) -> f64 {
        samples.pairs.iter().map(|pair| self.log_level(pair)).mean().exp() / samples.design.calls as f64
    }
}
