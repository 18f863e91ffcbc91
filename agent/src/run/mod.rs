//! A run job: check a variant's outputs against the baseline's, then measure, count or model both.

mod check;
pub mod clock;
mod count;
mod counters;
pub mod disassembly;
mod effort;
mod emulator;
mod execution;
mod illegal;
mod launcher;
mod launchers;
mod measure;
mod mix;
pub mod model;
mod negotiation;
mod outputs;
pub mod perf;
mod pmu;
mod process;
mod processors;
mod program;
pub mod qemu;
mod sampling;
mod settle;
mod turns;
mod wrong;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use payoff_model::run::{Launch, RunJob, RunOutcome};

use self::emulator::Emulator;
use self::launcher::Launcher;
use self::launchers::Launchers;
use self::model::Modeller;
use self::program::{Clock, ProgramRunner};
use self::qemu::Qemu;
use self::turns::KernelSampler;
use self::wrong::{Withheld, WrongOutput};

use payoff_host::cache::Cache;
use payoff_host::descendants::Descendants;
use payoff_host::machine::Core;
use payoff_model::evidence::Method;
use payoff_model::failure::{Failure, Fault, Side, Stage};
use payoff_model::finding::Finding;
use payoff_model::target::Target;
use payoff_toolchain::bundle::Unpacked;

/// What a run needs beside its job.
pub struct RunResources<'a> {
    /// The baseline's and the variant's.
    pub executables: [&'a Unpacked; 2],
    /// The same, with probes around the loops that the variant rewrites.
    pub probed: Option<[&'a Unpacked; 2]>,
    pub qemu_plugin: Option<&'a Path>,
    /// For a modelled target.
    pub mca_replay: Option<&'a Path>,
    pub core: Core,
    /// Where reproducers are kept, if the user is on this machine.
    pub cache: Option<&'a Cache>,
}

fn obtain(
    launchers: &Launchers<'_>,
    emulator: Option<&Emulator>,
    resources: &RunResources<'_>,
) -> Result<RunOutcome> {
    let (job, core) = (launchers.job, resources.core);
    let qemu = || emulator.zip(resources.qemu_plugin).context("QEMU's plugin is missing");
    let modeller = |name| Modeller::new(job, name, resources.mca_replay.context("mca-replay is missing")?);
    let time =
        |script, clock| core.run(|| program::measure(&ProgramRunner::new(launchers, script, clock)?, core));
    let finding = match (&job.target.method, &job.launch) {
        (Method::Timed(_), Launch::Kernel) => {
            return core.run(|| measure::measure(job, &KernelSampler::new(launchers), core));
        }
        (Method::Timed(_), Launch::Program(script)) => return time(script, Clock::CpuTime),
        (Method::Timed(_), Launch::GoogleBenchmark(script)) => return time(script, Clock::GoogleBenchmark),
        (Method::Modelled { core }, Launch::Kernel) => {
            let (emulator, plugin) = qemu()?;
            count::model(launchers, emulator, plugin, &modeller(core)?)?
        }
        (Method::Modelled { core }, Launch::Program(script)) => {
            let (emulator, plugin) = qemu()?;
            ProgramRunner::new(launchers, script, Clock::QemuPlugin(plugin))?.model(
                emulator,
                plugin,
                &modeller(core)?,
            )?
        }
        (Method::PluginCount, Launch::Kernel) => {
            let (emulator, plugin) = qemu()?;
            count::count(launchers, emulator, plugin)?
        }
        (Method::PluginCount, Launch::Program(script)) => {
            let (emulator, plugin) = qemu()?;
            ProgramRunner::new(launchers, script, Clock::QemuPlugin(plugin))?.count(emulator)?
        }
        (Method::PmuCount(_), Launch::Kernel) => core.run(|| pmu::count(launchers))?,
        (Method::PmuCount(_), Launch::Program(_) | Launch::GoogleBenchmark(_))
        | (Method::PluginCount | Method::Modelled { .. }, Launch::GoogleBenchmark(_))
        | (Method::Imported, _) => bail!(Fault::unsupported("this target cannot run this kind of workload")),
    };
    Ok(finding.into())
}

fn run_under(emulator: Option<&Emulator>, job: &RunJob, resources: &RunResources<'_>) -> Result<RunOutcome> {
    let &RunResources { executables: [baseline, variant], core, cache, .. } = resources;
    let descendants = Descendants::watch();
    let mark = descendants.mark;
    let launcher = |role, executables| Launcher { role, job, executables, emulator, core, mark, cache };
    let launchers = Launchers {
        job,
        baseline: launcher(Side::Baseline, baseline),
        variant: launcher(Side::Variant, variant),
    };
    let mut obtained = obtain(&launchers, emulator, resources);
    if let Ok(outcome) = &mut obtained {
        program::add_rewritten(outcome, &launchers, resources);
    }
    obtained.or_else(|error| {
        let finding = error
            .downcast::<WrongOutput>()
            .map(Finding::from)
            .or_else(|error| error.downcast::<Withheld>().map(Finding::from))
            .or_else(|error| error.downcast::<Failure>().map(Finding::failed))
            // The tools that a run uses are those that make a figure of it.
            .or_else(|error| {
                error.downcast::<Fault>().map(|fault| Finding::failed(fault.of_neither_side(Stage::Evaluate)))
            })?;
        Ok(finding.into())
    })
}

/// The command that runs an executable on the widest processor that QEMU has for a target.
pub fn emulator_words(target: &Target) -> Result<Vec<String>> {
    let qemu = Qemu::find(target.arch)?;
    let widest =
        processors::for_target(target, qemu.version, &[]).pop().context("no processor to emulate")?;
    Ok(Emulator::new(qemu, widest).words())
}

/// On the target's own processor. If that lacks an instruction, both sides start again on a wider one.
fn run_emulated(job: &RunJob, resources: &RunResources<'_>) -> Result<RunOutcome> {
    let qemu = Qemu::find(job.target.arch)?;
    let mut declared = Vec::new();
    for executables in resources.executables {
        declared.extend(processors::declared_extensions(&fs::read(executables.path(0))?)?);
    }
    let mut processors = processors::for_target(&job.target, qemu.version, &declared).into_iter().peekable();
    let mut lack = None;
    loop {
        let emulator = Emulator::new(qemu.clone(), processors.next().context("no processor to emulate")?);
        let mut outcome = run_under(Some(&emulator), job, resources)?;
        match emulator.refused.get() {
            Some(illegal) if processors.peek().is_some() => {
                let own = emulator.processor.split(',').next().unwrap_or_default();
                lack.get_or_insert(format!(
                    "both sides ran on a wider processor, since QEMU's {own} lacks {illegal}"
                ));
            }
            Some(_) => return Ok(outcome),
            None => {
                outcome.finding.notes.extend(lack.map(Into::into));
                return Ok(outcome);
            }
        }
    }
}

/// An error here is the machine's; a workload that misbehaves is an outcome.
pub fn run(job: &RunJob, resources: &RunResources<'_>) -> Result<RunOutcome> {
    if job.target.method.uses_qemu_user() {
        run_emulated(job, resources)
    } else {
        run_under(None, job, resources)
    }
}
