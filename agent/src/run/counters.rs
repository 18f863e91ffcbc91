//! Hardware counters, around a process's calls only.

use std::os::fd::AsRawFd;
use std::{fs, io};

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::event::Event;
use payoff_model::run::Sides;
use perf_event::{Builder, Counter};

use super::process::Process;

/// A count, or why there is none.
pub type Reading = Result<f64, String>;

/// Few enough that any core can hold them at once. No groups: some boards refuse them.
const AT_ONCE: usize = 2;

fn explain(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP) => {
            "this machine offers no such counter (a virtual machine often has no PMU)".into()
        }
        Some(libc::EACCES | libc::EPERM) => {
            let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
            format!("not permitted: kernel.perf_event_paranoid is {}, and must be 2 or less", level.trim())
        }
        Some(libc::ENOSYS) => "this kernel has no perf_event_open".into(),
        _ => format!("perf_event_open failed: {error}"),
    }
}

/// Opens a counter of user-mode events, switched off, on a process (0 is this one).
pub fn open(name: &str, pid: u32) -> Result<Counter, String> {
    let event: Event = name.parse()?;
    let mut builder = Builder::new().observe_pid(pid.cast_signed());
    (builder.attrs_mut().type_, builder.attrs_mut().config) = (event.kind, event.config);
    builder.build().map_err(|error| explain(&error))
}

/// The count since the last reset, unless the counter sat out part of the time.
fn read(counter: &mut Counter) -> Reading {
    let reading = counter.read_count_and_time().map_err(|error| explain(&error))?;
    counter.reset().map_err(|error| explain(&error))?;
    if reading.time_running < reading.time_enabled || reading.time_running == 0 {
        return Err("the counter was not on the core for the whole time, so its count is incomplete".into());
    }
    Ok(reading.count as f64)
}

/// Each event's count for one call, from blocks that are not timed.
pub fn per_call(process: &mut Process<'_>, events: &[String], calls: u64) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for batch in events.chunks(AT_ONCE) {
        let mut counters: Vec<_> = batch.iter().map(|name| open(name, process.id())).collect();
        let descriptors: Vec<_> = counters.iter().flatten().map(AsRawFd::as_raw_fd).collect();
        let mut count = |idle| {
            if !descriptors.is_empty() {
                process.count_events(&descriptors, calls, idle)?;
            }
            let read_one =
                |counter: &mut Result<Counter, String>| read(counter.as_mut().map_err(|why| why.clone())?);
            anyhow::Ok(counters.iter_mut().map(read_one).collect::<Vec<_>>())
        };
        let (totals, overheads) = (count(false)?, count(true)?);
        let net = |(total, overhead): (Reading, Reading)| Ok((total? - overhead?).max(0.0) / calls as f64);
        readings.extend(totals.into_iter().zip(overheads).map(net));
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

    pub fn sample(&mut self, [baseline, variant]: &mut [Process<'_>; 2], calls: u64) -> Result<()> {
        let live: Vec<_> =
            self.events.iter().filter(|(_, tally)| tally.is_ok()).map(|(name, _)| name.clone()).collect();
        let readings = per_call(baseline, &live, calls)?.into_iter().zip(per_call(variant, &live, calls)?);
        for (name, readings) in live.iter().zip(readings) {
            match (readings, &mut self.events[name]) {
                ((Ok(baseline), Ok(variant)), Ok(tally)) => tally.push(Sides { baseline, variant }),
                ((Err(why), _) | (_, Err(why)), tally) => *tally = Err(why),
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
