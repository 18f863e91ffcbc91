//! A run job: check a variant's outputs against the baseline's, then measure, count or model both.

mod check;
mod count;
mod counters;
mod cycles;
pub mod disassembly;
pub mod emulator;
pub mod mca;
mod measure;
mod mix;
mod outputs;
pub mod perf;
mod pmu;
mod process;
mod profile;
pub mod program;
mod turns;
pub mod unpack;

use std::path::Path;

use anyhow::{Context, Result};
use payoff_model::build::Failure;
use payoff_model::run::{Finding, RunJob, RunOutcome};

use self::emulator::Emulator;
use self::process::Side;
use self::program::Programs;
use self::unpack::Unpacked;
use crate::cache::Cache;
use crate::machine::Core;

/// The two sides of a comparison, ready to start.
struct Contest<'a> {
    job: &'a RunJob,
    baseline: Side<'a>,
    variant: Side<'a>,
}

/// What a run needs beside its job.
pub struct Means<'a> {
    /// The baseline's and the variant's.
    pub executables: [&'a Unpacked; 2],
    pub qemu_plugin: Option<&'a Path>,
    pub core: Core,
    /// Where reproducers are kept, if the user is on this machine.
    pub cache: Option<&'a Cache>,
}

/// An error here is the machine's; a kernel that misbehaves is an outcome.
pub fn run(job: &RunJob, means: &Means<'_>) -> Result<RunOutcome> {
    let &Means { executables: [baseline, variant], qemu_plugin, core, cache } = means;
    let emulator = job.target.uses_qemu_user().then(|| Emulator::find(&job.target)).transpose()?;
    let side = |role, executables| Side { role, job, executables, emulator: emulator.as_ref(), core, cache };
    let contest = Contest { job, baseline: side("baseline", baseline), variant: side("variant", variant) };
    let plugin = || qemu_plugin.context("QEMU's plugin is missing");
    let outcome = match (&job.script, &emulator) {
        (Some(script), Some(emulator)) => {
            Programs::new(&contest, script)?.count(emulator, plugin()?).map(RunOutcome::from)
        }
        (Some(script), None) => {
            core.run(|| measure::measure(&contest, &Programs::new(&contest, script)?, core))
        }
        (None, Some(emulator)) => count::count(&contest, emulator, plugin()?).map(RunOutcome::from),
        (None, None) if job.target.evidence.is_emulated() => {
            core.run(|| pmu::count(&contest)).map(RunOutcome::from)
        }
        (None, None) => core.run(|| measure::measure(&contest, &contest, core)),
    };
    outcome.or_else(|error| error.downcast::<Failure>().map(|failure| Finding::failed(failure).into()))
}
