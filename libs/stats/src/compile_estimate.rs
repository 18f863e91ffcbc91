//! Estimates the ratio of two builds' compile times by timing some of their steps again.
//!
//! Large steps are always timed, and so are those whose first runs differ unusually. The other sources are sampled.

use std::collections::BTreeMap;

use payoff_model::build::CompileEstimate;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, Median, Statistics};

use crate::paired::ERROR_RATE;

/// Sources are sampled until both sides together have taken this, and half of what one build takes.
const FIXED_ALLOWANCE_NS: f64 = 5e9;
/// Fewer sources, or fewer repeats of them, say too little of the noise.
const FEWEST_SOURCES: usize = 6;
const FEWEST_REPEATS: f64 = 4.0;
/// A program with fewer sources is timed several times over.
const WANTED_SOURCES: usize = 12;
const LARGE_SHARE: f64 = 0.1;
/// A source whose first runs differ by this share of the whole build is timed. So one that is not may hide as much.
const HIDDEN_SHARE: f64 = 0.01;
/// The machine's speed changes from step to step, and with it the weight that each seems to have.
const WEIGHT_NOISE: f64 = 0.1;
/// The slower side ends with the core's caches to itself, which may hide this part of a difference.
const DILUTION: f64 = 0.2;

/// The compilation of a source, or the link-time optimizer's run.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// What it took in the baseline's build and in the variant's. Those did not run side by side.
    pub first_ns: [u64; 2],
    pub is_source: bool,
}

impl Step {
    fn baseline(&self) -> f64 {
        self.first_ns[0] as f64
    }

    fn both(&self) -> f64 {
        self.baseline() + self.first_ns[1] as f64
    }

    fn ratio(&self) -> f64 {
        self.first_ns[1] as f64 / self.baseline()
    }
}

#[derive(Clone, Copy, Debug)]
struct Draw {
    step: usize,
    is_source: bool,
    /// What its times are multiplied by. Above 1, it also stands for sources that are not timed.
    weight: f64,
}

/// Which steps to time. It is fixed before any is, or the interval would not be true.
#[derive(Debug)]
pub struct Design {
    draws: Vec<Draw>,
    share: f64,
}

/// The standard deviation of one step's log ratio, and its degrees of freedom, from each source's log ratios.
fn noise(sources: &[Vec<f64>]) -> (f64, f64) {
    let freedom = |logs: &[f64]| logs.len() as f64 - 1.0;
    let repeats: f64 = sources.iter().map(|logs| freedom(logs)).sum();
    if repeats >= FEWEST_REPEATS {
        let squares: f64 = sources.iter().map(|logs| logs.population_variance() * logs.len() as f64).sum();
        return ((squares / repeats).sqrt(), repeats);
    }
    // The sources truly differ too, so their scatter is more than the noise.
    let all = sources.concat();
    ((&all).std_dev(), freedom(&all))
}

impl Design {
    /// `steps` must be in a random order. None if there is no source to time.
    pub fn new(steps: &[Step]) -> Option<Self> {
        let sum =
            |places: &[usize], cost: fn(&Step) -> f64| places.iter().map(|&at| cost(&steps[at])).sum::<f64>();
        let draws = |places: &[usize], weight: f64| {
            Vec::from_iter(places.iter().map(|&step| Draw { step, is_source: steps[step].is_source, weight }))
        };
        let all = Vec::from_iter(0..steps.len());
        let (both, baseline) = (sum(&all, Step::both), sum(&all, Step::baseline));
        let allowance = FIXED_ALLOWANCE_NS + both / 4.0;
        let ratios = Vec::from_iter(steps.iter().filter(|step| step.is_source).map(Step::ratio));
        if steps.iter().any(|step| step.first_ns.contains(&0)) || ratios.is_empty() {
            return None;
        }
        if both <= allowance {
            let rounds = WANTED_SOURCES.div_ceil(ratios.len()).min((allowance / both) as usize);
            return Self { draws: draws(&all, 1.0 / rounds as f64).repeat(rounds), share: 1.0 }.filled(steps);
        }

        let typical = Data::new(ratios).median();
        let (certain, rest): (Vec<_>, Vec<_>) = all.iter().partition(|&&at| {
            let (step, share) = (&steps[at], steps[at].baseline() / baseline);
            !step.is_source
                || share >= LARGE_SHARE
                || share * (step.ratio() / typical - 1.0).abs() >= HIDDEN_SHARE
        });
        let mut left = allowance - sum(&certain, Step::both);
        let fits = |at: &&usize| {
            left -= steps[**at].both();
            left >= 0.0
        };
        let sample = &rest[..rest.iter().take_while(fits).count().max(WANTED_SOURCES).min(rest.len())];
        let (sampled, others) = (sum(sample, Step::baseline), sum(&rest, Step::baseline));
        let draws = [draws(&certain, 1.0), draws(sample, others / sampled)].concat();
        Self { draws, share: 1.0 - (others - sampled) / baseline }.filled(steps)
    }

    /// Repeats the cheapest source until there are enough times to show the noise.
    fn filled(mut self, steps: &[Step]) -> Option<Self> {
        let sources = || self.draws.iter().filter(|draw| draw.is_source);
        let cheapest = *sources().min_by_key(|draw| steps[draw.step].first_ns)?;
        let repeats = sources().filter(|draw| draw.step == cheapest.step).count();
        let more = FEWEST_SOURCES.saturating_sub(sources().count());
        self.draws.extend(std::iter::repeat_n(cheapest, more));
        for draw in self.draws.iter_mut().filter(|draw| draw.step == cheapest.step) {
            draw.weight *= repeats as f64 / (repeats + more) as f64;
        }
        Some(self)
    }

    /// The place of each step that is to be timed. One may come several times.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.draws.iter().map(|draw| draw.step)
    }

    /// From the baseline's and the variant's time for each of [`Self::steps`].
    pub fn estimate(&self, pairs_ns: &[[u64; 2]]) -> Option<CompileEstimate> {
        let timed = || self.draws.iter().zip(pairs_ns);
        let total = |side: usize| timed().map(|(draw, pair)| draw.weight * pair[side] as f64).sum::<f64>();
        let ratio_of = |pair: &[u64; 2]| pair[1] as f64 / pair[0] as f64;
        let (baseline, ratio) = (total(0), total(1) / total(0));
        let mut logs = BTreeMap::<_, Vec<_>>::new();
        for (draw, pair) in timed().filter(|(draw, _)| draw.is_source) {
            logs.entry(draw.step).or_default().push(ratio_of(pair).ln());
        }
        let (noise, freedom) = noise(&Vec::from_iter(logs.into_values()));
        let variance = timed().map(|(draw, pair)| {
            let (share, gap) = (draw.weight * pair[0] as f64 / baseline, ratio_of(pair) - ratio);
            let error = (noise * ratio_of(pair)).max(if draw.weight > 1.0 { gap.abs() } else { 0.0 });
            (share * error.hypot(WEIGHT_NOISE * gap)).powi(2)
        });
        let student = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - ERROR_RATE / 2.0);
        let hidden = if self.share < 1.0 { HIDDEN_SHARE } else { 0.0 };
        let reach = (student * variance.sum::<f64>().sqrt() / ratio + hidden).exp();
        let undiluted = ratio.powf(1.0 + DILUTION);
        let (low, high) = (ratio.min(undiluted) / reach, ratio.max(undiluted) * reach);
        high.is_finite().then_some(CompileEstimate { ratio, low, high, share: self.share })
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    const TRIALS: usize = 1000;

    fn source(seconds: f64) -> Step {
        Step { first_ns: [(seconds * 1e9) as u64; 2], is_source: true }
    }

    #[test]
    fn large_steps_are_timed_once_and_small_ones_fill_the_allowance() {
        let timed = |steps: &[Step]| Vec::from_iter(Design::new(steps).unwrap().steps());
        let link = Step { is_source: false, ..source(20.0) };
        assert!(Design::new(&[link]).is_none());
        assert_eq!(timed(&[source(0.1)]).len(), WANTED_SOURCES);
        assert_eq!(timed(&[source(60.0), source(0.2), link]), [0, 2, 1, 1, 1, 1, 1]);
        // Of 40 s, it may take 5 and 10.
        assert_eq!(timed(&vec![source(0.4); 50]).len(), 18);
    }

    /// One program's steps, each with its true seconds on the baseline and its true ratio.
    type Truth = Vec<(f64, f64, bool)>;

    /// Whether the interval holds the truth, and how wide it is.
    fn trial(mut truth: Truth, random: &mut ChaCha8Rng) -> Option<(bool, f64)> {
        truth.shuffle(random);
        let mut noise = |size: f64| (size * random.sample::<f64, _>(StandardNormal)).exp();
        let mut time = |&(seconds, ratio, _): &(f64, f64, bool), shared: f64, own: f64| {
            let speed = noise(shared);
            [1.0, ratio].map(|factor| (1e9 * seconds * factor * speed * noise(own)) as u64)
        };
        let steps = Vec::from_iter(
            truth.iter().map(|step| Step { first_ns: time(step, 0.0, 0.08), is_source: step.2 }),
        );
        let design = Design::new(&steps)?;
        let found = design.estimate(&Vec::from_iter(design.steps().map(|at| time(&truth[at], 0.1, 0.01))))?;
        let whole = truth.iter().map(|step| step.0 * step.1).sum::<f64>()
            / truth.iter().map(|step| step.0).sum::<f64>();
        Some(((found.low..=found.high).contains(&whole), found.high / found.low - 1.0))
    }

    #[test]
    fn the_interval_holds_the_truth_however_a_patch_falls_on_the_sources() {
        // Each gives the ratio of a source by its place and its size against the mean, and the link's if there is one.
        type Patch = (fn(usize, f64) -> f64, Option<f64>);
        let patches: [Patch; 6] = [
            (|_, _| 1.0, None),
            (|_, _| 1.05, None),
            (|place, _| if place == 0 { 1.5 } else { 1.0 }, None),
            (|place, _| if place % 10 == 0 { 1.2 } else { 1.0 }, None),
            (|_, size| 1.0 + 0.03 * size, None),
            (|_, _| 1.0, Some(1.3)),
        ];
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        for (number, (ratio, link)) in patches.into_iter().enumerate() {
            for (count, seconds) in [(2, 0.3), (2, 40.0), (8, 1.4), (30, 2.5), (30, 8.0), (100, 30.0)] {
                let mut run = || {
                    let sizes =
                        Vec::from_iter((0..count).map(|_| random.sample::<f64, _>(StandardNormal).exp()));
                    let mean = (&sizes).mean();
                    let step = |(at, size): (usize, &f64)| {
                        (seconds * size / mean / f64::from(count), ratio(at, size / mean), true)
                    };
                    let truth =
                        sizes.iter().enumerate().map(step).chain(link.map(|ratio| (seconds, ratio, false)));
                    trial(truth.collect(), random)
                };
                let found = Vec::from_iter((0..TRIALS).filter_map(|_| run()));
                let held = found.iter().filter(|(holds, _)| *holds).count() as f64 / found.len() as f64;
                let width = found.iter().map(|(_, width)| width).mean();
                let case =
                    format!("patch {number}, {count} sources: {} held {held}, width {width}", found.len());
                assert!(found.len() == TRIALS && held >= 0.94 && width < 0.3, "{case}");
            }
        }
    }
}
