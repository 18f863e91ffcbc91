//! Counts instructions with the PMU of an emulated system, whose time means nothing.

use std::fs;

use anyhow::{Result, anyhow, bail};
use nix::unistd::Pid;
use payoff_host::processes;
use payoff_model::failure::{Fault, Side, Stage};
use payoff_model::finding::Finding;
use payoff_stats::verdict;

use super::check::Check;
use super::launchers::Launchers;
use super::process::Process;
use super::settle::{Count, Settled, settle};
use super::{counters, perf};

/// A counter takes in the threads and children that a call starts and waits for, and no others.
fn ensure_alone(side: Side, pid: u32) -> Result<()> {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))?.count();
    if threads > 1 || processes::has_children(Pid::from_raw(pid.cast_signed()))? {
        let why = "the code keeps a second thread or process between calls, so its count would be incomplete";
        bail!(Fault::no_figure(why).of(side, Stage::Evaluate));
    }
    Ok(())
}

fn count_calls(processes: &mut [Process<'_>; 2], calls: u64) -> Result<Count> {
    let reading = counters::per_call(processes, &["instructions".to_owned()], calls)?.remove(0);
    ensure_alone(Side::Baseline, processes[0].id())?;
    ensure_alone(Side::Variant, processes[1].id())?;
    let instructions = reading.map_err(|why| anyhow!("instructions cannot be counted: {why}"))?;
    Ok(Count { calls, instructions, effort: instructions.baseline.midpoint(instructions.variant) })
}

pub fn count(launchers: &Launchers<'_>) -> Result<Finding> {
    let check = Check::begin(launchers)?;
    let mut processes = launchers.start_both()?;
    processes.iter_mut().try_for_each(|process| process.call(1))?;
    let margin = launchers.job.rule.margin;
    let settled = settle(margin, |calls| count_calls(&mut processes, calls));
    let (Settled { figure, note }, mut notes) = check.finish_beside(settled, processes[0].calls)?;
    notes.push(note.into());
    notes.extend(perf::kernel_note(["instructions"], launchers.baseline.core).map(Into::into));
    let emulator = Some("the PMU of an emulated system".to_owned());
    Ok(Finding { emulator, notes, ..verdict::exact(figure.instructions, margin) })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_process_with_a_second_thread_is_not_alone() {
        let mut single = Command::new("sleep").arg("60").spawn().unwrap();
        let alone = ensure_alone(Side::Variant, single.id());
        single.kill().and_then(|()| single.wait()).unwrap();
        alone.unwrap();
        let threaded = std::thread::spawn(|| ensure_alone(Side::Variant, std::process::id()));
        assert!(threaded.join().unwrap().is_err());
    }
}
