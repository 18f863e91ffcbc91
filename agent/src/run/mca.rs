//! Asks llvm-mca what a lap of a loop costs once the pipeline has settled.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use payoff_model::text::nearest;
use serde::Deserialize;

use super::disassembly::without_reproducer;
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::failure::Fault;
use payoff_toolchain::compiler;

/// The first that can be told a call's latency, and can pass over an instruction.
const OLDEST_MAJOR: u32 = 19;
const ITERATIONS: usize = 4;

#[derive(Clone)]
pub struct Mca {
    program: PathBuf,
    /// Of the same LLVM, so that what one prints the other reads.
    pub(super) disassembler: PathBuf,
    version: String,
    major: u32,
}

pub(super) struct Loop {
    /// One lap: an instruction or an instrument's comment on each line.
    pub text: String,
    /// Laps in each of llvm-mca's iterations. Totals are whole cycles, so more laps give more digits.
    pub copies: usize,
}

pub(super) struct Lap {
    pub cycles: f64,
    /// Instructions that the model says nothing about.
    pub skipped: usize,
}

pub(super) struct Simulation {
    pub laps: Vec<Lap>,
    pub skipped_mnemonics: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct McaOutput {
    code_regions: Vec<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Region {
    name: String,
    summary_view: Summary,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    instructions: usize,
    total_cycles: u64,
}

impl fmt::Display for Mca {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llvm-mca {}", self.version)
    }
}

impl Mca {
    fn at(program: &Path) -> Option<Self> {
        let banner = Tool::new(program).arg("--version").stdout_text().ok()?;
        let version = banner.split_once("LLVM version ")?.1.split_whitespace().next()?.to_owned();
        let major = version.split('.').next()?.parse().ok()?;
        let disassembler = program.canonicalize().ok()?.with_file_name("llvm-mc");
        Some(Self { program: program.to_owned(), disassembler, version, major })
    }

    fn newest() -> Result<Self, Fault> {
        let runner = compiler::installed("llvm-mca");
        // The newest with a number in its name, and the plain one, which wins a tie.
        let candidates = runner.first().into_iter().chain(runner.last());
        let mca = candidates.filter_map(|program| Self::at(program)).max_by_key(|mca| mca.major);
        let mca = mca.ok_or_else(|| Fault::tool("no llvm-mca is on PATH"))?;
        if mca.major < OLDEST_MAJOR {
            Err(Fault::tool(format!("{mca} is too old; {OLDEST_MAJOR} or later is needed")))
        } else if !mca.disassembler.is_file() {
            Err(Fault::tool(format!("there is no llvm-mc beside {}", mca.program.display())))
        } else {
            Ok(mca)
        }
    }

    pub fn find() -> Result<&'static Self, Fault> {
        static FOUND: OnceLock<Result<Mca, Fault>> = OnceLock::new();
        FOUND.get_or_init(Self::newest).as_ref().map_err(Clone::clone)
    }

    fn tool(&self, arch: Arch, model: &str) -> Tool {
        Tool::new(&self.program).args([format!("-mtriple={arch}"), format!("-mcpu={model}")])
    }

    fn run(&self, arch: Arch, model: &str, assembly: &str) -> Result<payoff_host::command::Output> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(assembly.as_bytes())?;
        let tool = self.tool(arch, model).arg(file.path()).arg(format!("-iterations={ITERATIONS}"));
        // The callee's instructions follow each call, which would otherwise stand for them at 100 cycles.
        let tool = tool.args(["-call-latency=1", "-skip-unsupported-instructions=lack-sched"]);
        tool.args(["-json", "-all-views=false", "-summary-view"]).run().map_err(without_reproducer)
    }

    /// The cores that this LLVM knows by name, with a scheduling model or without.
    fn cores(&self, arch: Arch) -> Vec<String> {
        let help = self.tool(arch, "help").run().map(|output| output.stderr).unwrap_or_default();
        let help = String::from_utf8_lossy(&help);
        let lines = help.lines().filter(|line| line.contains("- Select the"));
        lines.filter_map(|line| line.split_whitespace().next().map(str::to_owned)).collect()
    }

    pub fn check_model(&self, arch: Arch, model: &str) -> Result<()> {
        let Err(error) = self.run(arch, model, "nop\n") else { return Ok(()) };
        error.downcast::<Fault>()?;
        let cores = self.cores(arch);
        let others = cores.iter().map(String::as_str);
        let hint = match nearest(model, others) {
            Some(core) if core != model => format!("; did you mean `{core}`?"),
            _ => String::new(),
        };
        Err(Fault::tool(format!("{self} has no scheduling model for a {arch} core `{model}`{hint}")).into())
    }

    /// A failure in the terms of the sweep, where its cause is known.
    fn explain(&self, arch: Arch, model: &str, error: anyhow::Error) -> anyhow::Error {
        if let Err(unknown) = self.check_model(arch, model) {
            return unknown;
        }
        let message = error.to_string();
        let mut lines = message.lines().skip_while(|line| !line.contains("error: instruction requires"));
        let (Some(complaint), Some(instruction)) = (lines.next(), lines.next()) else { return error };
        let complaint = complaint.split_once("error: ").map_or(complaint, |(_, complaint)| complaint);
        Fault::no_figure(format!("the code runs `{instruction}`, which {model} lacks ({complaint})")).into()
    }

    /// Each loop runs for some laps and for twice as many. The difference leaves out filling and
    /// draining the pipeline, and keeps the dependencies from one lap to the next.
    pub(super) fn simulate(&self, arch: Arch, model: &str, loops: &[&Loop]) -> Result<Simulation> {
        let name = |index: usize, length: usize| format!("{index}x{length}");
        let region = |index: usize, length: usize| {
            let body = loops[index].text.repeat(loops[index].copies * length);
            format!("# LLVM-MCA-BEGIN {}\n{body}# LLVM-MCA-END\n", name(index, length))
        };
        let assembly: String =
            (0..loops.len()).flat_map(|index| [region(index, 1), region(index, 2)]).collect();
        let output = self.run(arch, model, &assembly).map_err(|error| self.explain(arch, model, error))?;
        let regions = serde_json::from_slice::<McaOutput>(&output.stdout)?.code_regions;
        let summaries: HashMap<_, _> =
            regions.into_iter().map(|each| (each.name, each.summary_view)).collect();
        let lap = |(index, each): (usize, &&Loop)| {
            // A region is left out if all of it was skipped.
            let [short, long] =
                [1, 2].map(|length| summaries.get(&name(index, length)).copied().unwrap_or_default());
            let laps = each.copies * ITERATIONS;
            let written = each.text.lines().filter(|line| !line.starts_with('#')).count();
            Lap {
                cycles: long.total_cycles.saturating_sub(short.total_cycles) as f64 / laps as f64,
                skipped: written.saturating_sub(short.instructions / laps),
            }
        };
        let complaints = String::from_utf8_lossy(&output.stderr);
        let skipped = complaints
            .lines()
            .filter_map(|line| line.split_once("instruction: ")?.1.split_whitespace().next());
        Ok(Simulation {
            laps: loops.iter().enumerate().map(lap).collect(),
            skipped_mnemonics: skipped.map(str::to_owned).collect(),
        })
    }
}
