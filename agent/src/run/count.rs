//! Counts the instructions in a call, exactly, under QEMU. Time there means nothing and is never read.

use std::fs::{self, File};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use object::{Object, ObjectSymbol};
use payoff_model::run::RunJob;
use payoff_stats::verdict;

use super::check::Check;
use super::disassembly::{self, Listing};
use super::effort;
use super::emulator::Emulator;
use super::execution::{Execution, Site, refusal};
use super::launcher::Launcher;
use super::launchers::Launchers;
use super::mix;
use super::model::{Modeller, Stretches, Trace};
use super::process::Process;
use super::settle::{Count, Settled, settle};
use payoff_host::command::{memory_file, path_for_children, read_back};
use payoff_model::arch::Arch;
use payoff_model::failure::{Fault, Side, Stage};
use payoff_model::finding::{Finding, Sides};
use payoff_model::note::Note;

/// What is spent on a kernel's trace, in plain instructions, and the fewest instructions that fill its stretches.
const TRACE_EFFORT: f64 = 4e6;
const SHORTEST_TRACE: f64 = 40e3;

fn addresses(executable: &object::File<'_>, function: &str) -> Result<Range<u64>> {
    let symbol =
        executable.symbol_by_name(function).with_context(|| format!("the executable has no {function}"))?;
    Ok(symbol.address()..symbol.address() + symbol.size())
}

/// A process under the plugin.
struct Counted<'a> {
    process: Process<'a>,
    role: Side,
    counts: File,
    calling_loop: Range<u64>,
}

impl<'a> Counted<'a> {
    /// Makes the first call too, uncounted, since it may initialise something.
    fn start(side: &'a Launcher<'a>, plugin: &Path, trace: Option<&Trace>) -> Result<Self> {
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
        arguments.extend(trace.map(Trace::plugin_arguments));
        let mut process = side.start_with(&["-plugin".into(), arguments.join(",")], 0, 0)?;
        process.call(1)?;
        Ok(Self { process, role: side.role, counts, calling_loop: addresses(&executable, "payoff_repeat")? })
    }

    fn execution(&mut self, calls: u64) -> Result<Execution> {
        let ran = self.process.count_instructions(calls);
        let report = String::from_utf8(read_back(&self.counts)?)?;
        if let Some(why) = refusal(&report) {
            bail!(Fault::no_figure(why).of(self.role, Stage::Evaluate));
        }
        ran?;
        Execution::parse(&report, calls, &self.calling_loop)
    }
}

/// Arm's MOPS copies or sets any number of bytes in three instructions, so only sides that use it alike can be compared.
pub fn ensure_alike_in_mops(arch: Arch, executions: &[Execution; 2]) -> Result<(), Fault> {
    let is_mops = |site: &Site| {
        site.bytes.as_array().is_some_and(|&word| u32::from_le_bytes(word) & 0x3b20_0c00 == 0x1900_0400)
    };
    let [baseline, variant] = executions.each_ref().map(|execution| execution.per_call(is_mops));
    if arch == Arch::Aarch64 && baseline.total_cmp(&variant).is_ne() {
        return Err(Fault::no_figure(
            "one side runs more MOPS instructions than the other, and each copies or sets any number of bytes, \
             so their counts cannot be compared; add `+nomops` to -march or -mcpu",
        ));
    }
    Ok(())
}

/// The count stands without the mix, so a disassembler that is missing or too old costs only a note.
pub fn counted(job: &RunJob, executions: &[Execution; 2]) -> Result<Finding> {
    ensure_alike_in_mops(job.target.arch, executions)?;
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
    Ok(finding)
}

/// Counts both sides until they settle, and gives what ran in each request that makes up the figure.
fn settled_requests(job: &RunJob, sides: &mut [Counted<'_>; 2]) -> Result<(Vec<[Execution; 2]>, String)> {
    let mut requests = Vec::new();
    let Settled { figure, note } = settle(job.rule.margin, |calls| {
        let executions = [sides[0].execution(calls)?, sides[1].execution(calls)?];
        let [baseline, variant] = executions.each_ref().map(Execution::instructions_per_call);
        let efforts = executions.each_ref().map(|execution| effort::per_call(job.target.arch, execution));
        requests.push(executions);
        Ok(Count {
            calls,
            instructions: Sides { baseline, variant },
            effort: efforts[0].midpoint(efforts[1]),
        })
    })?;
    let mut calls = 0;
    let in_figure = requests.into_iter().skip(1).take_while(|[baseline, _]| {
        calls += baseline.calls;
        calls <= figure.calls
    });
    Ok((in_figure.collect(), note))
}

/// Both sides, counted and checked.
struct Counts {
    /// What ran in the calls that make up the figure.
    executions: [Execution; 2],
    /// How many of those each request made.
    requests: Vec<u64>,
    /// All that were checked.
    calls: u64,
    notes: Vec<Note>,
}

impl Counts {
    fn of(launchers: &Launchers<'_>, plugin: &Path) -> Result<Self> {
        let Launchers { job, baseline, variant } = launchers;
        let check = Check::begin(launchers)?;
        let mut sides = [Counted::start(baseline, plugin, None)?, Counted::start(variant, plugin, None)?];
        let settled = settled_requests(job, &mut sides);
        let calls = sides.map(|side| side.process.calls)[0];
        let ((requests, note), mut notes) = check.finish_beside(settled, calls)?;
        notes.push(note.into());
        let add = |[baseline, variant]: [Execution; 2], [more_baseline, more_variant]: [Execution; 2]| {
            [baseline.and(more_baseline), variant.and(more_variant)]
        };
        Ok(Self {
            requests: requests.iter().map(|[baseline, _]| baseline.calls).collect(),
            executions: requests.into_iter().fold(Default::default(), add),
            calls,
            notes,
        })
    }

    /// The calls to make in each request of a trace. If the first request gave the figure, then later calls are
    /// alike, and any of them will do.
    fn requests_to_trace(&self, arch: Arch) -> Vec<u64> {
        let [first] = self.requests[..] else { return self.requests.clone() };
        let [baseline, variant] = self.executions.each_ref().map(|each| effort::per_call(arch, each));
        let shorter =
            self.executions[0].instructions_per_call().min(self.executions[1].instructions_per_call());
        let calls = (TRACE_EFFORT / baseline.max(variant)).max(SHORTEST_TRACE / shorter);
        // Two calls come before those that count.
        let calls = (calls.ceil() as u64).min(self.calls - 2);
        (0..calls).step_by(first as usize).map(|made| first.min(calls - made)).collect()
    }

    fn finish(self, mut finding: Finding, emulator: &Emulator) -> Finding {
        finding.notes.extend(self.notes);
        Finding { emulator: Some(emulator.describe()), ..finding }
    }
}

pub fn count(launchers: &Launchers<'_>, emulator: &Emulator, plugin: &Path) -> Result<Finding> {
    let counts = Counts::of(launchers, plugin)?;
    let finding = counted(launchers.job, &counts.executions)?;
    Ok(counts.finish(finding, emulator))
}

/// Counts, and then makes calls again with a trace, which is too slow to follow while the count settles.
pub fn model(
    launchers: &Launchers<'_>,
    emulator: &Emulator,
    plugin: &Path,
    modeller: &Modeller<'_>,
) -> Result<Finding> {
    let (counts, arch) = (Counts::of(launchers, plugin)?, launchers.job.target.arch);
    ensure_alike_in_mops(arch, &counts.executions)?;
    let requests = counts.requests_to_trace(arch);
    let traced = |side: &Launcher<'_>, execution: &Execution| {
        let calls = 1 + requests.iter().sum::<u64>();
        let trace = modeller.trace(Stretches::OfKernel, execution.instructions_per_call() * calls as f64)?;
        let mut counted = Counted::start(side, plugin, Some(&trace))?;
        [1].iter().chain(&requests).try_for_each(|&calls| counted.execution(calls).map(drop))?;
        anyhow::Ok(trace)
    };
    let [baseline, variant] = &counts.executions;
    let traces = [traced(&launchers.baseline, baseline)?, traced(&launchers.variant, variant)?];
    let (finding, _) = modeller.finding(&counts.executions, &traces)?;
    Ok(counts.finish(finding, emulator))
}
