//! Who has had how much of the farm lately. Whoever has had least goes next.

use std::collections::HashMap;
use std::time::{Duration, Instant};

const HALF_LIFE: Duration = Duration::from_mins(2);

/// A sweep's use of one kind of agent, such as `measure:riscv64`. Use of one kind costs nothing on another.
#[derive(Clone, Debug)]
pub struct ShareKey {
    pub submitter: String,
    pub sweep: i64,
    pub resource: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Consumer {
    Submitter(String, String),
    Sweep(i64, String),
}

impl ShareKey {
    fn consumers(&self) -> [Consumer; 2] {
        [
            Consumer::Submitter(self.submitter.clone(), self.resource.clone()),
            Consumer::Sweep(self.sweep, self.resource.clone()),
        ]
    }
}

#[derive(Default)]
pub struct Shares(HashMap<Consumer, (Duration, Instant)>);

fn faded(&(used, at): &(Duration, Instant), now: Instant) -> Duration {
    used.mul_f64(0.5f64.powf(now.duration_since(at).div_duration_f64(HALF_LIFE)))
}

impl Shares {
    /// The submitter's use, and then the sweep's: many sweeps get a submitter no more than one does.
    pub fn used(&self, key: &ShareKey, now: Instant) -> [Duration; 2] {
        key.consumers().map(|consumer| self.0.get(&consumer).map_or(Duration::ZERO, |use_| faded(use_, now)))
    }

    pub fn charge(&mut self, key: &ShareKey, time: Duration, now: Instant) {
        for (consumer, used) in key.consumers().into_iter().zip(self.used(key, now)) {
            self.0.insert(consumer, (used + time, now));
        }
    }

    pub fn forget_the_faded(&mut self, now: Instant) {
        self.0.retain(|_, use_| faded(use_, now) > Duration::from_millis(1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(submitter: &str, sweep: i64) -> ShareKey {
        ShareKey { submitter: submitter.into(), sweep, resource: "measure:x86_64".into() }
    }

    /// Runs one agent for `seconds`, and returns the seconds that each sweep got.
    fn simulate(shares: &mut Shares, now: &mut Instant, jobs: &[(ShareKey, u64)], seconds: u64) -> Vec<u64> {
        let mut given = vec![0; jobs.len()];
        while given.iter().sum::<u64>() < seconds {
            let next = (0..jobs.len()).min_by_key(|&index| shares.used(&jobs[index].0, *now)).unwrap();
            let (key, length) = &jobs[next];
            *now += Duration::from_secs(*length);
            shares.charge(key, Duration::from_secs(*length), *now);
            given[next] += length;
        }
        given
    }

    #[test]
    fn submitters_get_equal_time_however_many_sweeps_they_send_and_however_long_their_jobs() {
        let jobs = [(key("a", 1), 8), (key("a", 2), 1), (key("a", 3), 1), (key("b", 4), 1)];
        let given = simulate(&mut Shares::default(), &mut Instant::now(), &jobs, 6000);
        assert!((2850..3150).contains(&given[3]), "{given:?}");
        assert!(given[..3].iter().all(|seconds| (850..1200).contains(seconds)), "{given:?}");
    }

    #[test]
    fn a_newcomer_goes_first_but_not_for_long() {
        let (mut shares, mut now) = (Shares::default(), Instant::now());
        let jobs = [(key("a", 1), 1), (key("a", 2), 1)];
        simulate(&mut shares, &mut now, &jobs[..1], 86_400);
        assert_eq!(simulate(&mut shares, &mut now, &jobs, 100), [0, 100]);
        assert!(simulate(&mut shares, &mut now, &jobs, 200)[0] > 80);
    }
}
