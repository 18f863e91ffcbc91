//! The speedup of a part of a program, from its share of each side's cost.
//!
//! A sampled share is judged by its square root, whose noise hardly depends on its size, so a part may have no tick
//! at all on one side. The ratio of two roots has Fieller's interval.

use payoff_model::breakdown::Cost;
use payoff_model::finding::{Sides, Uncertainty};
use payoff_model::model_check::Band;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::verdict;

const ERROR_RATE: f64 = 0.05;
/// A few runs say little of one part's spread. What all parts show counts as this many degrees of freedom for each.
const BORROWED_FREEDOM: f64 = 4.0;
/// A part's cost is taken to differ from run to run by at least this much, whatever the few runs show.
const LEAST_SPREAD: f64 = 0.02;
/// Code that changed is the likelier to have moved, so each of its ticks gets this much more of the error rate.
const WEIGHT_OF_CHANGE: f64 = 8.0;

/// The program that the parts add up to.
#[derive(Clone, Copy)]
pub struct Whole<'a> {
    /// The baseline's and the variant's, in each pair of runs.
    pub ticks: &'a [[u64; 2]],
    pub values: Sides,
    pub margin: f64,
}

/// The ends of a speedup's interval. They may be zero and infinity.
type Interval = (f64, f64);

fn total(ticks: &[[u64; 2]], side: usize) -> f64 {
    ticks.iter().map(|pair| pair[side]).sum::<u64>() as f64
}

impl Whole<'_> {
    fn share(&self, part: &Cost, side: usize) -> f64 {
        total(&part.ticks, side) / total(self.ticks, side)
    }

    /// In this order, an exact count stays a whole number.
    fn values(&self, part: &Cost) -> [f64; 2] {
        let values = [self.values.baseline, self.values.variant];
        [0, 1].map(|side| total(&part.ticks, side) * (values[side] / total(self.ticks, side)))
    }

    /// `for_all` is the interval that holds for all parts at once.
    fn fill(&self, part: &mut Cost, interval: Interval, for_all: Interval) {
        let [baseline, variant] = self.values(part);
        let is_shown = if baseline > variant { for_all.0 > 1.0 } else { for_all.1 < 1.0 };
        verdict::judge_part(part, baseline / variant, interval, is_shown, self.margin);
        (part.share, part.baseline_value, part.value) = (self.share(part, 0), baseline, variant);
    }

    /// For ticks that have no noise, such as instructions.
    pub fn judge_exactly(&self, part: &mut Cost) {
        self.judge_within(Band(0.0), part);
    }

    /// For a model's cycles. That a part runs on only one side, or on neither, is known exactly.
    pub fn judge_within(&self, band: Band, part: &mut Cost) {
        let interval = match self.values(part) {
            [0.0, 0.0] => (1.0, 1.0),
            [baseline, variant] => {
                let speedup = baseline / variant;
                let reach = if speedup.is_normal() { band.reach(speedup).exp() } else { 1.0 };
                (speedup / reach, speedup * reach)
            }
        };
        self.fill(part, interval, interval);
    }

    /// How the root of a part's share varies from one run of a side to the next.
    fn variances(&self, part: &Cost, side: usize) -> Variances {
        let runs = part.ticks.iter().zip(self.ticks);
        let seen = runs.map(|(part, whole)| (part[side] as f64 / whole[side] as f64).sqrt()).variance();
        let (share, ticks) = (self.share(part, side), total(self.ticks, side) / self.ticks.len() as f64);
        Variances {
            seen,
            of_sampling: (1.0 - share + 1.0 / ticks) / (4.0 * ticks),
            // Its share moves when it does, and when the others do.
            per_spread: share * (1.0 - share).powi(2) / 2.0,
        }
    }
}

struct Variances {
    seen: f64,
    /// Had the ticks fallen at random. A regular clock does no worse.
    of_sampling: f64,
    /// What is added if the cost of every part has a relative variance of 1.
    per_spread: f64,
}

/// Judges the parts of a program that was sampled in two or more pairs of runs.
pub struct Sampling<'a> {
    whole: Whole<'a>,
    uncertainty: Uncertainty,
    /// The relative variance of a typical part's cost from run to run.
    spread: f64,
    student: StudentsT,
    /// Of all that share one chance of a false verdict.
    weight: f64,
}

/// A part's claim on the error rate. It takes both sides together, so it says nothing of which is the slower.
fn weight(part: &Cost) -> f64 {
    (total(&part.ticks, 0) + total(&part.ticks, 1) + 1.0) * if part.changed { WEIGHT_OF_CHANGE } else { 1.0 }
}

/// The values of `first / second` that leave `first - ratio * second` within `quantile` deviations of zero.
fn fieller([(first, first_variance), (second, second_variance)]: [(f64, f64); 2], quantile: f64) -> Interval {
    let clear = |mean: f64, variance: f64| mean * mean - quantile * quantile * variance;
    let (first_clear, second_clear) = (clear(first, first_variance), clear(second, second_variance));
    let reach = first * second + ((first * second).powi(2) - first_clear * second_clear).max(0.0).sqrt();
    let low = if first_clear > 0.0 { first_clear / reach } else { 0.0 };
    (low, if second_clear > 0.0 { reach / second_clear } else { f64::INFINITY })
}

impl<'a> Sampling<'a> {
    /// `uncertainty` is that of the program's own speedup. The `parts` and some `sums` of parts are to be judged.
    pub fn new(whole: Whole<'a>, uncertainty: Uncertainty, parts: &[&Cost], sums: &[&Cost]) -> Self {
        let all =
            Vec::from_iter(parts.iter().flat_map(|part| [0, 1].map(|side| whole.variances(part, side))));
        let excess: f64 =
            all.iter().map(|each| (each.seen - each.of_sampling).max(0.0) * each.per_spread).sum();
        let squares: f64 = all.iter().map(|each| each.per_spread.powi(2)).sum();
        let freedom = BORROWED_FREEDOM + (whole.ticks.len() - 1) as f64;
        Self {
            whole,
            uncertainty,
            spread: (excess / squares).max(LEAST_SPREAD.powi(2)),
            student: StudentsT::new(0.0, 1.0, freedom).expect("degrees of freedom are positive"),
            weight: parts.iter().chain(sums).copied().map(weight).sum(),
        }
    }

    /// The root of a part's share, and the variance of that estimate.
    fn root(&self, part: &Cost, side: usize) -> (f64, f64) {
        let Variances { seen, of_sampling, per_spread } = self.whole.variances(part, side);
        let (typical, runs) = (of_sampling + self.spread * per_spread, self.whole.ticks.len() as f64);
        let blend = (BORROWED_FREEDOM * typical + (runs - 1.0) * seen) / (BORROWED_FREEDOM + runs - 1.0);
        // A part that is seen to vary more than most is believed.
        (self.whole.share(part, side).sqrt(), blend.max(seen).max(of_sampling) / runs)
    }

    pub fn judge(&self, part: &mut Cost) {
        let roots = [0, 1].map(|side| self.root(part, side));
        let speedup = self.whole.values.baseline / self.whole.values.variant;
        let (least, most) = self.uncertainty.around(speedup);
        let [own, for_all] = [1.0, weight(part) / self.weight].map(|share| {
            let (low, high) = fieller(roots, -self.student.inverse_cdf(ERROR_RATE / 2.0 * share));
            (low * low * least, high * high * most)
        });
        self.whole.fill(part, own, for_all);
    }
}

#[cfg(test)]
mod tests {
    use payoff_model::finding::Verdict;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::{Poisson, StandardNormal};

    use super::*;

    const TRIALS: usize = 1000;
    const PARTS: usize = 30;
    const PAIRS: usize = 4;
    /// The deviation of the program's own log speedup.
    const PROGRAM_NOISE: f64 = 0.002;

    fn judged(mut parts: Vec<Cost>, values: Sides) -> Vec<Cost> {
        let sum = |pair: usize| [0, 1].map(|side| parts.iter().map(|part| part.ticks[pair][side]).sum());
        let ticks = Vec::from_iter((0..parts[0].ticks.len()).map(sum));
        let uncertainty = Uncertainty { random: 2.0 * PROGRAM_NOISE, ..Uncertainty::default() };
        let whole = Whole { ticks: &ticks, values, margin: 0.01 };
        let sampling = Sampling::new(whole, uncertainty, &Vec::from_iter(&parts), &[]);
        for part in &mut parts {
            sampling.judge(part);
        }
        parts
    }

    /// A program whose parts cost 1, 1/2, 1/3 and so on, with the third `slowed`. Each varies from run to run by its
    /// `spread`.
    fn simulate(random: &mut ChaCha8Rng, ticks: f64, spread: fn(usize) -> f64, slowed: f64) -> Vec<Cost> {
        let cost =
            |index: usize, side| if (index, side) == (2, 1) { slowed } else { 1.0 } / (index + 1) as f64;
        let [baseline, variant] = [0, 1].map(|side| (0..PARTS).map(|index| cost(index, side)).sum::<f64>());
        let mut run = |index, side| {
            let luck = (spread(index) * random.sample::<f64, _>(StandardNormal)).exp();
            random.sample(Poisson::new(ticks * luck * cost(index, side) / baseline).unwrap()) as u64
        };
        let parts = (0..PARTS).map(|index| Cost {
            changed: index % 4 == 2,
            ..Cost::of_ticks((0..PAIRS).map(|_| [run(index, 0), run(index, 1)]).collect())
        });
        let parts = Vec::from_iter(parts);
        let error = (PROGRAM_NOISE * random.sample::<f64, _>(StandardNormal)).exp();
        judged(parts, Sides { baseline, variant: variant * error })
    }

    #[test]
    fn intervals_hold_and_false_verdicts_are_rare_under_every_kind_of_noise() {
        let spreads: [fn(usize) -> f64; 5] = [
            |_| 0.0,
            |_| 0.03,
            |_| 0.15,
            |index| if index == 0 { 0.15 } else { 0.01 },
            |index| if index % 5 == 4 { 0.2 } else { 0.01 },
        ];
        for (kind, spread) in spreads.into_iter().enumerate() {
            for (ticks, slowed) in [(100.0, 1.0), (2500.0, 1.0), (2500.0, 2.0), (8000.0, 1.0)] {
                let (mut random, mut misses, mut alarms) = (ChaCha8Rng::seed_from_u64(1), [0; PARTS], 0);
                for _ in 0..TRIALS {
                    let mut is_false = false;
                    for (index, part) in simulate(&mut random, ticks, spread, slowed).iter().enumerate() {
                        let truth = if index == 2 { 1.0 / slowed } else { 1.0 };
                        let holds = part.low.unwrap() <= truth && part.high.is_none_or(|high| truth <= high);
                        misses[index] += usize::from(!holds);
                        is_false |= part.verdict == Verdict::Faster
                            || (part.verdict == Verdict::Slower && truth >= 1.0);
                    }
                    alarms += usize::from(is_false);
                }
                let worst = misses.into_iter().max().unwrap();
                println!("noise {kind}, {ticks} ticks, slowed {slowed}: {alarms} alarms, {worst} misses");
                assert!(
                    alarms <= TRIALS / 20 && worst <= TRIALS / 20,
                    "{alarms} and {worst}, of noise {kind}"
                );
            }
        }
    }

    #[test]
    fn a_part_of_a_twelfth_that_is_slowed_by_a_third_is_found() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let is_found =
            |_: &usize| simulate(&mut random, 2500.0, |_| 0.03, 1.33)[2].verdict == Verdict::Slower;
        let found = (0..TRIALS).filter(is_found).count();
        assert!(found >= TRIALS * 8 / 10, "{found}");
    }

    #[test]
    fn an_unchanged_part_gains_nothing_from_a_loss_that_slices_dilute() {
        // The second part adds a fifth to the program, and slices make that read as a tenth.
        let mut parts = [[10_000, 10_000], [100, 2_120]].map(|ticks| Cost::of_ticks(vec![ticks; 16]));
        let values = Sides { baseline: 1.0, variant: 1.1 };
        let whole = Whole { ticks: &[[10_100, 12_120]; 16], values, margin: 0.01 };
        let uncertainty = Uncertainty { random: 0.004, systematic: 0.0, dilution: 1.1f64.ln() };
        let sampling = Sampling::new(whole, uncertainty, &parts.each_ref(), &[]);
        for part in &mut parts {
            sampling.judge(part);
        }
        assert_eq!(parts.map(|part| part.verdict), [Verdict::Inconclusive, Verdict::Slower]);
    }

    #[test]
    fn a_part_on_one_side_only_has_a_verdict_unless_it_is_tiny() {
        let parts =
            [[900, 900], [0, 100], [100, 0], [0, 1], [0, 0]].map(|ticks| Cost::of_ticks(vec![ticks; PAIRS]));
        let parts = judged(parts.to_vec(), Sides { baseline: 1.0, variant: 1.0 });
        let verdicts = Vec::from_iter(parts[1..].iter().map(|part| part.verdict));
        assert_eq!(
            verdicts,
            [Verdict::Slower, Verdict::Faster, Verdict::Inconclusive, Verdict::Inconclusive]
        );
        assert_eq!((parts[1].speedup, parts[2].speedup, parts[2].high), (Some(0.0), None, None));
    }
}
