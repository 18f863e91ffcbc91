//! Decides how many calls to count, since a rare slow call can outweigh all the others.
//!
//! The number of calls doubles until a budget is spent, and then for as long as the speedup still moves.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use payoff_model::failure::Fault;
use payoff_model::finding::Sides;
use payoff_stats::verdict;

/// How far to count: to the first of these that the next doubling would pass.
#[derive(Clone, Copy)]
struct Bound {
    calls: u64,
    effort: f64,
}

/// The calls that give the figure, if later ones bear it out.
const FIRST: Bound = Bound { calls: 1024, effort: 2e6 };
/// The search for rare calls, which every comparison pays for.
const SEARCH: Bound = Bound { calls: 1 << 14, effort: 24e6 };
/// Long calls may differ too.
const SEARCH_OF_LONG_CALLS: Bound = Bound { calls: 4, effort: 128e6 };
/// For a kernel that sleeps, or waits for the system.
const SEARCH_TIME: Duration = Duration::from_secs(5);
/// A count that still moves here has no verdict.
const LAST: Bound = Bound { calls: 1 << 18, effort: 1e9 };
/// One request, which must stay far from the kernel's timeout.
const REQUEST: Bound = Bound { calls: 1024, effort: 64e6 };

/// The speedup must hold still over so many counts, each of twice the calls.
const STEADY_COUNTS: usize = 3;
/// It may move by this share of its distance from 1, or else by half the margin.
const MOST_MOVEMENT: f64 = 0.1;
const SMALLEST_MARGIN: f64 = 0.001;

impl Bound {
    fn calls_of(self, effort: f64) -> u64 {
        ((self.effort / effort.max(1.0)) as u64).clamp(1, self.calls)
    }
}

/// The mean of some calls.
#[derive(Clone, Copy)]
pub struct Count {
    pub calls: u64,
    pub instructions: Sides,
    /// What counting a call costs one side, in plain instructions.
    pub effort: f64,
}

impl Count {
    fn and(self, more: Self) -> Self {
        let calls = self.calls + more.calls;
        let mean = |figure: fn(&Self) -> f64| {
            (figure(&self) * self.calls as f64 + figure(&more) * more.calls as f64) / calls as f64
        };
        let instructions = Sides {
            baseline: mean(|count| count.instructions.baseline),
            variant: mean(|count| count.instructions.variant),
        };
        Self { calls, instructions, effort: mean(|count| count.effort) }
    }

    fn speedup(&self) -> f64 {
        self.instructions.baseline / self.instructions.variant
    }

    fn distance(&self, other: &Self) -> f64 {
        (self.speedup() / other.speedup()).ln().abs()
    }
}

pub struct Settled {
    /// Of the first calls that were counted, or of all.
    pub figure: Count,
    pub note: String,
}

/// `count` counts so many more calls on both sides. The first that it is asked for only sizes the rest.
pub fn settle(margin: f64, mut count: impl FnMut(u64) -> Result<Count>) -> Result<Settled> {
    let (started, one) = (Instant::now(), count(1)?.instructions);
    let first = count(FIRST.calls_of(one.baseline.max(one.variant)))?;
    let (mut all, mut history) = (first, vec![first]);
    let slack = margin.max(SMALLEST_MARGIN) / 2.0;
    loop {
        let next = (all.calls * 3 / 2 + 1).next_power_of_two();
        let allows = |bound: Bound| next <= bound.calls_of(all.effort);
        let searches = (allows(SEARCH) || allows(SEARCH_OF_LONG_CALLS)) && started.elapsed() < SEARCH_TIME;
        let movement = slack.max(MOST_MOVEMENT * all.speedup().ln().abs());
        match history.iter().rev().take(STEADY_COUNTS).find(|earlier| all.distance(earlier) > movement) {
            None if !searches => break,
            Some(earlier) if !allows(LAST) => bail!(Fault::no_figure(format!(
                "the count does not settle: the speedup is {:.3} over {} calls, and {:.3} over {}",
                earlier.speedup(),
                earlier.calls,
                all.speedup(),
                all.calls
            ))),
            _ => {}
        }
        while all.calls < next {
            all = all.and(count(REQUEST.calls_of(all.effort).min(next - all.calls))?);
        }
        history.push(all);
    }
    let verdict = |count: Count| verdict::exact(count.instructions, margin).verdict;
    let first_holds = all.distance(&first) <= SMALLEST_MARGIN / 2.0 && verdict(first) == verdict(all);
    let note = format!("counted over {} call{}", all.calls, if all.calls == 1 { "" } else { "s" });
    Ok(Settled { figure: if first_holds { first } else { all }, note })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Against a baseline of `baseline` instructions in every call.
    fn settled(baseline: f64, variant: impl Fn(u64) -> f64) -> Result<Settled> {
        let mut next = 1;
        settle(0.01, |calls| {
            let variant = (next..next + calls).map(&variant).sum::<f64>() / calls as f64;
            next += calls;
            Ok(Count { calls, instructions: Sides { baseline, variant }, effort: baseline.midpoint(variant) })
        })
    }

    #[test]
    fn calls_that_are_alike_keep_the_first_figure() {
        let Settled { figure, note } = settled(100.0, |call| 50.0 + (call % 3) as f64).unwrap();
        assert_eq!((figure.calls, &*note), (1024, "counted over 16384 calls"));
        assert_eq!(settled(1e9, |_| 1e9).unwrap().note, "counted over 1 call");
    }

    #[test]
    fn a_small_later_cost_is_in_the_figure() {
        let Settled { figure, .. } =
            settled(996.0, |call| if call > 1100 { 1018.0 } else { 1014.0 }).unwrap();
        assert!(figure.instructions.variant > 1017.5);
    }

    #[test]
    fn a_rare_slow_call_gets_its_weight() {
        for (baseline, period) in [(800.0, 2000), (800.0, 7001), (16_000.0, 1000), (1e7, 3)] {
            let rare = 1.5 * baseline * period as f64;
            let variant = |call| baseline / 2.0 + if call % period == period - 1 { rare } else { 0.0 };
            match settled(baseline, variant) {
                Ok(Settled { figure, .. }) => assert!((0.4..0.6).contains(&figure.speedup()), "{period}"),
                Err(error) => assert!(baseline > 1e6, "{period}: {error}"),
            }
        }
    }

    #[test]
    fn a_cost_that_keeps_growing_has_no_figure() {
        let error = settled(1000.0, |call| call as f64).err().unwrap();
        assert!(error.to_string().starts_with("the count does not settle"), "{error}");
    }
}
