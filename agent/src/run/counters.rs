//! Hardware counters, around a process's calls only.

use std::os::fd::AsRawFd;

use anyhow::Result;
use indexmap::IndexMap;

use super::perf::{self, Opened, Reading};
use super::process::Process;
use payoff_host::machine::Core;
use payoff_model::finding::Sides;

/// Few enough that nearly any core can hold them at once. No groups: some boards refuse them.
const AT_ONCE: usize = 2;

fn count_together(process: &mut Process<'_>, events: &[String], calls: u64) -> Result<Vec<Reading>> {
    let mut counters: Vec<_> =
        events.iter().map(|name| perf::open(name, process.id(), process.core())).collect();
    let descriptors: Vec<_> = counters.iter().flatten().map(|opened| opened.counter.as_raw_fd()).collect();
    let mut count = |idle| {
        if !descriptors.is_empty() {
            process.count_events(&descriptors, calls, idle)?;
        }
        let read = |opened: &mut Result<Opened, String>| opened.as_mut().map_err(|why| why.clone())?.take();
        anyhow::Ok(counters.iter_mut().map(read).collect::<Vec<_>>())
    };
    let (totals, overheads) = (count(false)?, count(true)?);
    let net = |(total, overhead): (Reading, Reading)| Ok((total? - overhead?).max(0.0) / calls as f64);
    Ok(totals.into_iter().zip(overheads).map(net).collect())
}

/// Each event's count for one call, from blocks that are not timed. Both sides make the same calls.
pub fn per_call(
    processes: &mut [Process<'_>; 2],
    events: &[String],
    calls: u64,
) -> Result<Vec<Result<Sides, String>>> {
    on_both_sides(events, |side, batch| count_together(&mut processes[side], batch, calls))
}

/// `count` takes 0 for the baseline or 1 for the variant, and the events to count at once.
pub fn on_both_sides(
    events: &[String],
    mut count: impl FnMut(usize, &[String]) -> Result<Vec<Reading>>,
) -> Result<Vec<Result<Sides, String>>> {
    in_batches(events, |batch| {
        let [baseline, variant] = [0, 1].map(|side| count(side, batch));
        let both =
            |(baseline, variant): (Reading, Reading)| Ok(Sides { baseline: baseline?, variant: variant? });
        Ok(baseline?.into_iter().zip(variant?).map(both).collect())
    })
}

/// Events that had to share a hardware counter are counted again, one at a time.
fn in_batches<T>(
    events: &[String],
    mut count: impl FnMut(&[String]) -> Result<Vec<Result<T, String>>>,
) -> Result<Vec<Result<T, String>>> {
    let mut readings = Vec::new();
    for batch in events.chunks(AT_ONCE) {
        for (event, reading) in batch.chunks(1).zip(count(batch)?) {
            match reading {
                Err(why) if why == perf::MULTIPLEXED && batch.len() > 1 => readings.extend(count(event)?),
                reading => readings.push(reading),
            }
        }
    }
    Ok(readings)
}

/// The readings of several pairs. One missing reading leaves its event missing.
pub struct Tallies {
    events: IndexMap<String, Result<Vec<Sides>, String>>,
}

impl Tallies {
    pub fn new(events: &[String]) -> Self {
        Self { events: events.iter().map(|name| (name.clone(), Ok(Vec::new()))).collect() }
    }

    pub fn sample(
        &mut self,
        count: impl FnOnce(&[String]) -> Result<Vec<Result<Sides, String>>>,
    ) -> Result<()> {
        let live: Vec<_> =
            self.events.iter().filter(|(_, tally)| tally.is_ok()).map(|(name, _)| name.clone()).collect();
        for (name, reading) in live.iter().zip(count(&live)?) {
            match (reading, &mut self.events[name]) {
                (Ok(sides), Ok(tally)) => tally.push(sides),
                (Err(why), tally) => *tally = Err(why),
                _ => {}
            }
        }
        Ok(())
    }

    /// The mean of each event that was counted, and the reason for each that was not.
    pub fn finish(self) -> (IndexMap<String, Sides>, IndexMap<String, String>) {
        let (mut counted, mut missing) = (IndexMap::new(), IndexMap::new());
        for (name, tally) in self.events {
            match tally {
                Ok(pairs) => {
                    let mean =
                        |side: fn(&Sides) -> f64| pairs.iter().map(side).sum::<f64>() / pairs.len() as f64;
                    counted.insert(
                        name,
                        Sides { baseline: mean(|pair| pair.baseline), variant: mean(|pair| pair.variant) },
                    );
                }
                Err(why) => drop(missing.insert(name, why)),
            }
        }
        (counted, missing)
    }
}

/// What a reader of these counters must know.
pub fn caveat(counted: &IndexMap<String, Sides>, core: Core) -> Option<String> {
    perf::kernel_note(counted.keys().map(String::as_str), core)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_core_with_one_free_counter_still_counts_every_event() {
        let events = ["a", "bb", "ccc"].map(str::to_owned);
        let one_counter = |batch: &[String]| {
            let read = |name: &String| {
                if batch.len() > 1 { Err(perf::MULTIPLEXED.to_owned()) } else { Ok(name.len()) }
            };
            Ok(batch.iter().map(read).collect())
        };
        assert_eq!(in_batches(&events, one_counter).unwrap(), [Ok(1), Ok(2), Ok(3)]);
    }
}
