//! A run job: check a variant's outputs against the baseline's, then measure, count or model both.

mod check;
mod count;
pub mod counters;
mod cycles;
pub mod disassembly;
pub mod emulator;
pub mod mca;
mod measure;
mod mix;
mod outputs;
mod process;
mod profile;
pub mod unpack;

use anyhow::Result;
use payoff_model::build::Failure;
use payoff_model::run::{Finding, RunJob, RunOutcome};

use self::emulator::Emulator;
use self::process::Side;
use self::unpack::Unpacked;
use crate::cache::Cache;
use crate::machine::Core;

/// The two sides of a comparison, ready to start.
struct Contest<'a> {
    job: &'a RunJob,
    baseline: Side<'a>,
    variant: Side<'a>,
}

/// An error here is the machine's; a kernel that misbehaves is an outcome.
pub fn run(
    job: &RunJob,
    [baseline, variant]: [&Unpacked; 2],
    core: Core,
    cache: &Cache,
) -> Result<RunOutcome> {
    let emulator = job.target.evidence.is_emulated().then(|| Emulator::find(&job.target)).transpose()?;
    let side = |role, executables| Side { role, job, executables, emulator: emulator.as_ref(), cache };
    let contest = Contest { job, baseline: side("baseline", baseline), variant: side("variant", variant) };
    let outcome = match &emulator {
        Some(emulator) => count::count(&contest, emulator, cache).map(RunOutcome::from),
        None => core.run(|| measure::measure(&contest, core)),
    };
    outcome.or_else(|error| error.downcast::<Failure>().map(|failure| Finding::failed(failure).into()))
}
