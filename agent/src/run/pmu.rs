//! Counts instructions with the PMU of an emulated system, whose time means nothing.

use anyhow::{Result, anyhow};
use payoff_model::run::{Finding, Sides};
use payoff_stats::verdict;

use super::count::calls_to_count;
use super::process::Process;
use super::{Contest, counters};

fn instructions(processes: &mut [Process<'_>; 2], calls: u64) -> Result<Sides> {
    let reading = counters::per_call(processes, &["instructions".to_owned()], calls)?.remove(0);
    reading.map_err(|why| anyhow!("instructions cannot be counted: {why}"))
}

/// Over the same calls as QEMU's plugin counts.
pub fn count(contest: &Contest<'_>) -> Result<Finding> {
    let notes = match contest.check()? {
        Ok(checked) => checked.notes,
        Err(wrong) => return Ok(wrong),
    };
    let mut processes = [contest.baseline.start(0, 0)?, contest.variant.start(0, 0)?];
    processes.iter_mut().try_for_each(|process| process.call(1))?;
    let one = instructions(&mut processes, 1)?;
    let counts = instructions(&mut processes, calls_to_count(one.baseline.max(one.variant)))?;
    if let Some(wrong) = contest.recheck(&mut processes)? {
        return Ok(wrong);
    }
    let emulator = Some("the PMU of an emulated system".to_owned());
    Ok(Finding { emulator, notes, ..verdict::exact(counts, contest.job.rule.margin) })
}
