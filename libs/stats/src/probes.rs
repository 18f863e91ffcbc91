//! The speedup of a loop, from its cost between probes.
//!
//! Both sides pass the same probes equally often, so the probes' own time cancels in the difference of a pair of runs.
//! An interrupt can double a cold loop's time in one run, so the differences are trimmed, and have Yuen's interval.

use payoff_model::breakdown::Cost;
use payoff_model::finding::Sides;
use payoff_model::rewritten::Sum;

use crate::moments::Estimate;
use crate::verdict::judge_part;

const ERROR_RATE: f64 = 0.05;
/// One pair in this many is dropped at each end.
const TRIMMED: usize = 6;
/// Between probes a loop cannot overlap with the code around it, and a rewrite may change how well it would. In
/// trials, that put a change off by up to this share of an empty span's time, for each span.
const LOST_OVERLAP: f64 = 1.0 / 6.0;
/// No span is taken to cost less than this share of an empty one's time.
const LEAST_SPAN: f64 = 0.01;

/// A loop's times in several pairs of runs.
pub struct Timings {
    /// The baseline's and the variant's, with the probes' own.
    pub pairs_ns: Vec<[u64; 2]>,
    /// The stretches from one probe to the next that make up each of those.
    pub spans: f64,
}

/// What the loops of one comparison share.
#[derive(Clone, Copy)]
pub struct Probing {
    /// The time of a span with nothing in it.
    pub empty_ns: f64,
    pub tick_ns: f64,
    /// The baseline's, without probes.
    pub program_ns: f64,
    pub margin: f64,
}

fn trimmed(values: impl Iterator<Item = f64>) -> Estimate {
    Estimate::trimmed(values, TRIMMED)
}

fn rise(pair: [u64; 2]) -> f64 {
    pair[1] as f64 - pair[0] as f64
}

/// The ends of a speedup's interval. They may be zero and infinity.
type Interval = (f64, f64);

fn cost(values: Sides, interval: Interval, is_shown: bool, whole: f64, margin: f64) -> Cost {
    let (share, baseline_value, value) = (values.baseline / whole, values.baseline, values.variant);
    let mut cost = Cost { changed: true, share, baseline_value, value, ..Cost::of_ticks(Vec::new()) };
    judge_part(&mut cost, speedup(values), interval, is_shown, margin);
    cost
}

fn speedup(Sides { baseline, variant }: Sides) -> f64 {
    if baseline + variant > 0.0 { baseline / variant } else { 1.0 }
}

/// For a loop whose instructions were counted, in a program whose baseline executes `whole`.
pub fn exact(values: Sides, whole: f64, margin: f64) -> Cost {
    cost(values, (speedup(values), speedup(values)), true, whole, margin)
}

impl Probing {
    fn systematic_ns(&self, spans: f64) -> f64 {
        LOST_OVERLAP * self.empty_ns * spans + self.tick_ns
    }

    /// The `family` of loops shares one chance of a false verdict.
    pub fn judge(&self, timings: &Timings, family: usize) -> Cost {
        let (pairs, systematic) = (timings.pairs_ns.iter().copied(), self.systematic_ns(timings.spans));
        let (change, before) = (trimmed(pairs.clone().map(rise)), trimmed(pairs.map(|pair| pair[0] as f64)));
        let [own, for_all] =
            [1, family].map(|loops| change.half_width(ERROR_RATE / loops as f64) + systematic);
        let least = LEAST_SPAN * self.empty_ns * timings.spans;
        let baseline = (before.mean - self.empty_ns * timings.spans).max(least - change.mean.min(0.0));
        // A change is the larger a part of the loop, the less the loop costs.
        let corners =
            [(baseline - systematic).max(least), baseline + systematic].into_iter().flat_map(|base| {
                [change.mean - own, change.mean + own].map(|change| base / (base + change).max(0.0))
            });
        let interval =
            corners.fold((f64::INFINITY, 0.0), |(low, high), each| (each.min(low), each.max(high)));
        let values = Sides { baseline, variant: baseline + change.mean };
        let judged = cost(values, interval, change.mean.abs() > for_all, self.program_ns, self.margin);
        Cost { ticks: timings.pairs_ns.clone(), ..judged }
    }

    /// The loops' changes, added up. Their noise is that of their sum in each pair, and their systematic errors add.
    pub fn sum(&self, loops: &[&Timings]) -> Sum {
        let Some(first) = loops.first() else { return Sum { change: 0.0, least: 0.0, most: 0.0 } };
        let alone = |each: &&Timings| trimmed(each.pairs_ns.iter().copied().map(rise)).mean;
        let change: f64 = loops.iter().map(alone).sum();
        let together = |pair: usize| loops.iter().map(|each| rise(each.pairs_ns[pair])).sum();
        let reach = trimmed((0..first.pairs_ns.len()).map(together)).half_width(ERROR_RATE)
            + loops.iter().map(|each| self.systematic_ns(each.spans)).sum::<f64>();
        let [change, least, most] = [change, change - reach, change + reach].map(|ns| ns / self.program_ns);
        Sum { change, least, most }
    }
}

#[cfg(test)]
mod tests {
    use payoff_model::finding::Verdict;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    const PROBING: Probing = Probing { empty_ns: 36.0, tick_ns: 10.0, program_ns: 2e8, margin: 0.01 };
    const LOOPS: usize = 20;
    const TRIALS: usize = 300;

    /// Twelve pairs. The machine's speed moves both sides, and an interrupt strikes a run of a loop now and then.
    fn timings(random: &mut ChaCha8Rng, [before, after]: [f64; 2], spans: f64) -> Timings {
        let mut pair = || {
            let speed = (0.1 * random.sample::<f64, _>(StandardNormal)).exp();
            [before, after].map(|ns| {
                let luck = (0.02 * random.sample::<f64, _>(StandardNormal)).exp();
                let interrupt = if random.random_bool(0.05) { 20e3 } else { 0.0 };
                ((ns + PROBING.empty_ns) * spans * speed * luck + interrupt) as u64
            })
        };
        Timings { pairs_ns: (0..12).map(|_| pair()).collect(), spans }
    }

    #[test]
    fn a_planted_change_is_found_in_a_cold_loop_and_false_verdicts_are_rare() {
        let (mut random, mut found, mut alarms, mut misses) = (ChaCha8Rng::seed_from_u64(1), 0, 0, 0);
        for _ in 0..TRIALS {
            let mut judged = |costs| PROBING.judge(&timings(&mut random, costs, 1.0), LOOPS);
            let planted = judged([10e3, 12e3]);
            found += usize::from(planted.verdict == Verdict::Slower);
            misses +=
                usize::from(!(planted.low.unwrap()..planted.high.unwrap_or(f64::MAX)).contains(&(1.0 / 1.2)));
            let others =
                Vec::from_iter((1..LOOPS).map(|index| judged([1e3 * (index * index) as f64; 2]).verdict));
            alarms += usize::from(others.contains(&Verdict::Faster) || others.contains(&Verdict::Slower));
        }
        assert!(found > TRIALS * 8 / 10, "{found} found");
        assert!(alarms <= TRIALS / 20 && misses <= TRIALS / 20, "{alarms} alarms and {misses} misses");
    }

    #[test]
    fn a_change_that_lost_overlap_could_explain_gets_no_verdict_however_often_the_loop_runs() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut verdict = |costs| PROBING.judge(&timings(&mut random, costs, 1e6), 1).verdict;
        assert_eq!([verdict([8.0, 12.0]), verdict([8.0, 20.0])], [Verdict::Inconclusive, Verdict::Slower]);
    }

    #[test]
    fn the_probes_time_is_taken_out_and_the_changes_add_up() {
        let steady = |pair, spans| Timings { pairs_ns: vec![pair; 12], spans };
        let loops = [steady([1_036_000, 2_036_000], 1e3), steady([4_000_036, 1_000_036], 1.0)];
        let speedups = loops.each_ref().map(|each| PROBING.judge(each, 2).speedup);
        assert_eq!(speedups, [Some(0.5), Some(4.0)]);
        let sum = PROBING.sum(&loops.each_ref());
        assert!(sum.least < -0.01 && (sum.change + 0.01).abs() < 1e-12 && sum.most < -0.0099, "{sum:?}");
    }
}
