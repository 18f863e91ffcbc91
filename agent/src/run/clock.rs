//! How finely this machine tells time.

use std::time::Instant;

use payoff_model::sample::Design;

const READINGS: usize = 2000;

/// A clock that never gives one reading twice steps faster than it can be read.
fn tick_of(readings_ns: &[u64]) -> u64 {
    let steps = || readings_ns.windows(2).map(|two| two[1] - two[0]);
    if steps().all(|step| step > 0) {
        return Design::finest_tick_ns();
    }
    steps().filter(|&step| step > 0).min().unwrap_or(0).max(Design::finest_tick_ns())
}

/// The step of the clock that the harness reads. The kernel claims 1 ns whatever it is.
pub fn tick_ns() -> u64 {
    let start = Instant::now();
    let mut readings = vec![start; READINGS];
    readings.fill_with(Instant::now);
    // A clock that steps with the scheduler has not moved yet.
    let last = readings[READINGS - 1];
    readings.extend(std::iter::repeat_with(Instant::now).find(|&now| now > last));
    tick_of(&Vec::from_iter(readings.iter().map(|reading| (*reading - start).as_nanos() as u64)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tick_is_told_from_the_cost_of_a_reading() {
        let seen = |tick: u64, cost: u64| {
            super::tick_of(&Vec::from_iter((0..100).map(|reading| reading * cost / tick * tick)))
        };
        assert_eq!([seen(1, 25), seen(10, 25), seen(42, 25), seen(1000, 90)], [10, 10, 42, 1000]);
    }
}
