//! The mean log speedup over placements.

use payoff_model::sample::{Design, Pair, Samples};
use statrs::statistics::Statistics;

use crate::moments::{Estimate, trimmed_mean};

/// A pair that takes this long outlasts a kernel's whole round several times over.
pub(crate) const LONG_PAIR_NS: u64 = 100_000_000;

/// How to reduce a process's blocks to one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The middle half of the blocks, which leaves out those that something interrupted.
    Trimmed,
    /// Total time, for a kernel whose own calls are uneven.
    Total,
}

/// The share of a kernel's time that a reduction leaves out.
pub struct Bias {
    pub likely: f64,
    /// The rest may be interrupts that chanced to fall on one side, which more samples would show.
    pub certain: f64,
}

pub(crate) fn has_long_pairs(samples: &Samples) -> bool {
    samples.measured_ns() >= LONG_PAIR_NS * samples.pairs.len() as u64
}

fn log(ns: u64) -> f64 {
    (ns.max(1) as f64).ln()
}

/// A bias that is not worth more noise to remove. Beside a large effect, the cost of a cold start to a turn is one.
pub fn negligible(log_speedup: f64, margin: f64) -> f64 {
    margin / 2.0 + log_speedup.abs() / 50.0
}

/// Each block's median over the pairs, relative to its process's usual block. Every process makes
/// the same calls in the same blocks, so this is the kernel's own profile, without the noise.
fn median_pair(pairs: &[Pair]) -> Pair {
    let blocks = pairs[0].baseline_ns.len();
    // Samples from 0.1.0 end with shorter pairs.
    let whole: Vec<_> = pairs.iter().filter(|pair| pair.baseline_ns.len() == blocks).collect();
    let profile = |side: fn(&Pair) -> &Vec<u64>| {
        let usual = |pair| trimmed_mean(side(pair).iter().map(|&ns| ns.max(1) as f64));
        let usuals: Vec<_> = whole.iter().copied().map(usual).collect();
        let median_at = |block: usize| {
            let shares = whole.iter().zip(&usuals).map(|(pair, usual)| side(pair)[block] as f64 / usual);
            // The lower of two middle values, since noise only ever adds time.
            let mut shares = Vec::from_iter(shares);
            (*shares.select_nth_unstable_by((whole.len() - 1) / 2, f64::total_cmp).1 * 1e6) as u64
        };
        (0..blocks).map(median_at).collect()
    };
    Pair::new(0, [profile(|pair| &pair.baseline_ns), profile(|pair| &pair.variant_ns)])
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
        let negligible = negligible(Self::Trimmed.estimate(samples).mean, margin);
        let gaps: Vec<_> = samples.pairs.iter().map(|pair| Self::Trimmed.gap(pair)).collect();
        let (typical, mean) = (trimmed_mean(gaps.iter().copied()), Estimate::of(&gaps));
        let agreeing = gaps.iter().filter(|gap| gap.signum() == typical.signum()).count() as f64;
        let count = gaps.len() as f64;
        // Three standard deviations above an even split of signs.
        let consistent = agreeing >= count / 2.0 + 1.5 * count.sqrt() && typical.abs() > negligible;
        let significant = mean.shown_size(0.001) > negligible;
        let recurring = Self::Trimmed.recurring_gap(&samples.pairs) > negligible;
        if consistent || significant || recurring { Self::Total } else { Self::Trimmed }
    }

    /// What this reduction leaves out of a pair's total time.
    pub fn gap(self, pair: &Pair) -> f64 {
        Self::Total.log_speedup(pair) - self.log_speedup(pair)
    }

    /// What it leaves out of the kernel's own profile.
    pub fn recurring_gap(self, pairs: &[Pair]) -> f64 {
        self.gap(&median_pair(pairs)).abs()
    }

    /// What it is seen to leave out, whether in the same blocks of every pair or in other ones.
    pub fn known_bias(self, samples: &Samples) -> Bias {
        let steady = Estimate::trimmed(samples.pairs.iter().map(|pair| self.gap(pair)), 4);
        let recurring = self.recurring_gap(&samples.pairs);
        Bias {
            likely: recurring.max(steady.shown_size(0.2)),
            certain: recurring.max(steady.shown_size(0.001)),
        }
    }

    pub fn estimate(self, samples: &Samples) -> Estimate {
        let strata = |count: usize| {
            let mut strata = vec![Vec::new(); count];
            for pair in &samples.pairs {
                strata[pair.layout % count].push(self.log_speedup(pair));
            }
            strata
        };
        if !has_long_pairs(samples) {
            return Estimate::stratified(&strata(samples.design.round_size));
        }
        let series = |count: usize| {
            Estimate::stratified_series(
                &strata(count),
                samples.pairs.iter().map(|pair| (pair.layout % count, pair.lane)),
            )
        };
        // Two pairs say too little of one placement's noise, so at first what differs between placements counts as noise.
        if samples.rounds() < Design::earliest_look() {
            return series(1);
        }
        // One stray pair leaves its placement, and with it the whole, almost no degrees of freedom.
        series(samples.design.round_size).or_much_narrower(series(1))
    }

    /// The geometric mean of both sides' time for one call.
    pub fn call_ns(self, samples: &Samples) -> f64 {
        samples.pairs.iter().map(|pair| self.log_level(pair)).mean().exp() / samples.design.calls as f64
    }
}
