//! Counts instructions with the PMU of an emulated system, whose time means nothing.

use anyhow::{Result, anyhow};
use payoff_model::finding::{Finding, Sides};
use payoff_stats::verdict;

use super::check::Check;
use super::count::calls_to_count;
use super::counters;
use super::launchers::Launchers;
use super::process::Process;

fn instructions(processes: &mut [Process<'_>; 2], calls: u64) -> Result<Sides> {
    let reading = counters::per_call(processes, &["instructions".to_owned()], calls)?.remove(0);
    reading.map_err(|why| anyhow!("instructions cannot be counted: {why}"))
}

/// Over the same calls as QEMU's plugin counts.
pub fn count(launchers: &Launchers<'_>) -> Result<Finding> {
    let check = Check::begin(launchers)?;
    let mut processes = [launchers.baseline.start(0, 0)?, launchers.variant.start(0, 0)?];
    processes.iter_mut().try_for_each(|process| process.call(1))?;
    let one = instructions(&mut processes, 1)?;
    let counts = instructions(&mut processes, calls_to_count(one.baseline.max(one.variant)))?;
    let notes = check.finish(processes[0].calls)?.notes;
    let emulator = Some("the PMU of an emulated system".to_owned());
    Ok(Finding { emulator, notes, ..verdict::exact(counts, launchers.job.rule.margin) })
}
