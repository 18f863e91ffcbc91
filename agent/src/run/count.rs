//! Counts the instructions in a call, exactly, under QEMU. Time there means nothing and is never read.

use std::fs::{self, File};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSymbol};
use payoff_model::run::RunJob;
use payoff_stats::verdict;

use super::check::Check;
use super::cycles::Modeller;
use super::disassembly::{self, Listing};
use super::emulator::Emulator;
use super::execution::Execution;
use super::launchers::Launchers;
use super::mca::Mca;
use super::mix;
use super::process::{Launcher, Process};
use payoff_host::command::{memory_file, path_for_children, read_back};
use payoff_model::finding::{Finding, Sides};

/// Calls may differ by their data, so the count is a mean over as many as fit in these two bounds.
const MOST_CALLS: u64 = 1024;
const MOST_INSTRUCTIONS: u64 = 2_000_000;

pub fn calls_to_count(instructions_in_one: f64) -> u64 {
    (MOST_INSTRUCTIONS / (instructions_in_one as u64).max(1)).clamp(1, MOST_CALLS)
}

fn addresses(executable: &object::File<'_>, function: &str) -> Result<Range<u64>> {
    let symbol =
        executable.symbol_by_name(function).with_context(|| format!("the executable has no {function}"))?;
    Ok(symbol.address()..symbol.address() + symbol.size())
}

/// A process under the plugin.
struct Counted<'a> {
    process: Process<'a>,
    counts: File,
    calling_loop: Range<u64>,
}

impl<'a> Counted<'a> {
    fn start(side: &'a Launcher<'a>, plugin: &Path) -> Result<Self> {
        let bytes = fs::read(side.executables.path(0))?;
        let executable = object::File::parse(&*bytes)?;
        let counts = memory_file()?;
        let mut arguments =
            vec![format!("file={}", plugin.display()), format!("out={}", path_for_children(&counts))];
        for marker in ["start", "stop", "report"] {
            let Range { start, end } = addresses(&executable, &format!("payoff_marker_{marker}"))?;
            arguments.push(format!("{marker}={start:x},skip={start:x}-{end:x}"));
        }
        let Range { start, end } = addresses(&executable, "payoff_count_instructions")?;
        arguments.push(format!("skip={start:x}-{end:x}"));
        let target = &side.job.target;
        arguments.extend(target.method.modelled_core().is_some().then(|| format!("paths={}", target.arch)));
        let process = side.start_with(&["-plugin".into(), arguments.join(",")], 0, 0)?;
        Ok(Self { process, counts, calling_loop: addresses(&executable, "payoff_repeat")? })
    }

    fn execution(&mut self, calls: u64) -> Result<Execution> {
        self.process.count_instructions(calls)?;
        Execution::parse(&String::from_utf8(read_back(&self.counts)?)?, calls, &self.calling_loop)
    }
}

/// The count stands without the mix, so a disassembler that is missing or too old costs only a note.
pub fn counted(job: &RunJob, executions: &[Execution; 2]) -> Finding {
    let [baseline, variant] = executions.each_ref().map(Execution::instructions_per_call);
    let mut finding = verdict::exact(Sides { baseline, variant }, job.rule.margin);
    let arch = job.target.arch;
    match disassembly::locate().map(|llvm_mc| Listing::new(&llvm_mc, arch, executions)) {
        Some(Ok(listing)) => finding.mix = mix::per_call(arch, executions, &listing),
        Some(Err(_)) => {
            finding.notes.push("no instruction mix: llvm-mc cannot read the code that ran".into());
        }
        None => finding.notes.push("no instruction mix: no llvm-mc is on PATH".into()),
    }
    finding
}

fn modelled(job: &RunJob, model: &str, executions: &[Execution; 2]) -> Result<Finding> {
    let (mca, target) = (Mca::find()?, &job.target);
    let listing = Listing::new(&mca.disassembler, target.arch, executions)?;
    let (cycles, notes) = Modeller { mca, target, model, listing: &listing }.cycles(executions)?;
    Ok(Finding {
        model: Some(format!("{mca} -mcpu={model}")),
        mix: mix::per_call(target.arch, executions, &listing),
        notes: notes.into_iter().collect(),
        ..verdict::exact(cycles, job.rule.margin)
    })
}

pub fn count(launchers: &Launchers<'_>, emulator: &Emulator, plugin: &Path) -> Result<Finding> {
    let check = Check::begin(launchers)?;
    let mut sides =
        [Counted::start(&launchers.baseline, plugin)?, Counted::start(&launchers.variant, plugin)?];
    // The first call may initialise something, so the second sizes the count.
    sides.iter_mut().try_for_each(|side| side.process.call(1))?;
    let longest =
        sides[0].execution(1)?.instructions_per_call().max(sides[1].execution(1)?.instructions_per_call());
    let calls = calls_to_count(longest);
    let executions = [sides[0].execution(calls)?, sides[1].execution(calls)?];
    let notes = check.finish(sides[0].process.calls)?.notes;
    let mut finding = match launchers.job.target.method.modelled_core() {
        Some(model) => modelled(launchers.job, model, &executions)?,
        None => counted(launchers.job, &executions),
    };
    finding.notes.extend(notes);
    Ok(Finding { emulator: Some(emulator.describe()), ..finding })
}
