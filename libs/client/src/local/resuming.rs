//! Decides whether a run may go on from where an interrupted one stopped.
//!
//! It may if the earlier run's machine is this one, and each of its builds comes out the same today. Every result of the
//! sweep then describes today's sources and compilers.

use anyhow::Result;
use payoff_agent::run::model::mca::Mca;
use payoff_agent::run::qemu::Qemu;
use payoff_host::cache::Cache;
use payoff_host::home;
use payoff_host::machine::lock::MachineLock;
use payoff_model::build::{BuildJob, BuildOutcome, Built, CompileTiming};
use payoff_model::machine::Machine;
use payoff_model::plan::Plan;
use payoff_model::report::{Build, Report};
use payoff_model::sweep::Cell;
use payoff_toolchain::build::{self, When};
use rayon::prelude::*;

/// What a run does about an interrupted run of the same sweep.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfInterrupted {
    Resume,
    Restart,
}

fn changed_machine(earlier: &Report, machine: &Machine) -> Option<String> {
    let other = earlier.machines.iter().map(|record| &record.machine).find(|other| *other != machine)?;
    Some(if other.hostname == machine.hostname {
        "this machine's core, kernel or governor has changed".to_owned()
    } else {
        format!("it ran on {}", other.hostname)
    })
}

fn changed_tool(earlier: &Report, plan: &Plan) -> Option<String> {
    plan.sweep.targets.iter().filter(|target| target.method.uses_qemu_user()).find_map(|target| {
        let on_target = earlier.comparisons.iter().filter(|each| each.target == target.name);
        let finding = on_target.map(|each| &each.finding).find(|finding| finding.emulator.is_some())?;
        let emulator = finding.emulator.as_ref()?;
        if !Qemu::find(target.arch).is_ok_and(|qemu| emulator.starts_with(&format!("{} ", qemu.version))) {
            return Some("QEMU has changed".to_owned());
        }
        let model = finding.model.as_ref()?;
        let is_same = Mca::find().is_ok_and(|mca| model.starts_with(&format!("{mca} ")));
        (!is_same).then(|| "llvm-mca has changed".to_owned())
    })
}

fn difference(build: &Build, then: &Built, now: &BuildOutcome) -> Option<String> {
    let (kernel, variant) = (&build.kernel, &build.variant);
    let Some(now) = now.built() else { return Some(format!("`{kernel}` no longer builds")) };
    Some(if then.toolchain.fingerprint != now.toolchain.fingerprint {
        format!("the compiler of `{variant}` has changed")
    } else if then.recipe_hash != now.recipe_hash || then.driver_hash != now.driver_hash {
        format!("the sources or inputs of `{kernel}` have changed")
    } else if let Some(library) = then.replaced_library(now) {
        format!("{} has changed", library.display())
    } else if then.code_hash != now.code_hash {
        format!("`{variant}` now makes other code of `{kernel}`")
    } else {
        return None;
    })
}

fn is_for(build: &Build, cell: Cell, plan: &Plan) -> bool {
    let sweep = &plan.sweep;
    let names = [
        &*sweep.targets[cell.target].name,
        &sweep.workloads[cell.kernel].name,
        &sweep.variants[cell.variant].name,
    ];
    build.identity().0 == names && build.params == sweep.trained_at(cell)
}

/// An unchanged build comes from the cache, and a changed one is left there for the new sweep.
fn changed_build(
    build: &Build,
    plan: &Plan,
    cells: &[Cell],
    machine: &Machine,
    cache: &Cache,
) -> Result<Option<String>> {
    let cell = cells.iter().find(|&&cell| is_for(build, cell, plan));
    let Some((then, &cell)) = build.outcome.built().zip(cell) else { return Ok(None) };
    let job = plan.build_job(cell);
    let job = BuildJob {
        runs_on: job.target.method.hardware().map(|_| machine.clone()),
        own_machine: Some(machine.clone()),
        compile_timing: CompileTiming::None,
        probed_against: None,
        ..job
    };
    let _lock = MachineLock::shared()?;
    Ok(difference(build, then, &build::build(&job, When::OnRequest, cache)?))
}

/// Why the earlier results cannot stand beside new ones, if they cannot.
pub fn obstacle(earlier: &Report, plan: &Plan, machine: &Machine) -> Result<Option<String>> {
    if let Some(why) = changed_machine(earlier, machine).or_else(|| changed_tool(earlier, plan)) {
        return Ok(Some(why));
    }
    let (cache, cells) = (home::cache()?, plan.sweep.cells());
    let changed = |build| changed_build(build, plan, &cells, machine, &cache).transpose();
    earlier.builds.par_iter().find_map_any(changed).transpose()
}
