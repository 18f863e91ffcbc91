//! Whole programs: what a sweep file says of them, and how one is built, run and checked.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::param::{Axis, Point};
use crate::run::Tolerance;
use crate::sweep::Kernel;

/// The parameter that names one benchmark of a Google Benchmark program.
pub const BENCHMARK_PARAM: &str = "benchmark";

fn default_timeout() -> f64 {
    120.0
}

/// A `[[program]]` section.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramSection {
    pub name: String,
    /// Files, or patterns such as `src/*.c`.
    pub sources: Vec<String>,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub params: IndexMap<String, Axis>,
    #[serde(default)]
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    #[serde(default)]
    pub inputs: Vec<PathBuf>,
    pub expected: Option<PathBuf>,
    #[serde(default)]
    pub outputs: Vec<PathBuf>,
    #[serde(default)]
    pub ignore_stdout: bool,
    #[serde(default)]
    pub exit_status: u8,
    #[serde(default)]
    pub google_benchmark: bool,
    #[serde(default)]
    pub tolerance: f64,
    #[serde(default)]
    pub absolute_tolerance: f64,
    #[serde(default = "default_timeout")]
    pub timeout_seconds: f64,
    #[serde(default = "Kernel::default_memory")]
    pub memory_mb: u32,
}

/// A `[[suite]]` section: a `CMake` project whose build holds lit `.test` files.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteSection {
    pub cmake: PathBuf,
    #[serde(default)]
    pub options: Vec<String>,
    /// Patterns of test names.
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    #[serde(default = "default_timeout")]
    pub timeout_seconds: f64,
    #[serde(default = "Kernel::default_memory")]
    pub memory_mb: u32,
}

/// What a kernel has in place of a driver, when it is a whole program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub units: Vec<Unit>,
    pub script: Script,
}

/// One source file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub source: PathBuf,
    /// Come before the kernel's and the variant's.
    pub flags: Vec<String>,
    /// It is linked only if something needs it.
    pub in_library: bool,
}

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// Its `argv[0]`.
    pub name: String,
    /// The working folder, which each run gets a copy of. The paths below are relative to it.
    pub folder: PathBuf,
    /// What that copy holds.
    pub files: Vec<PathBuf>,
    pub steps: Vec<Step>,
    pub checks: Vec<Check>,
    pub exit_status: u8,
    /// As llvm-test-suite records a run: both streams, and then `exit STATUS`.
    pub transcript: bool,
    /// The program times itself.
    pub google_benchmark: bool,
}

/// One process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    pub stdout: Option<PathBuf>,
    pub stderr: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// A file that the program writes; otherwise what it prints.
    pub output: Option<PathBuf>,
    /// A reference file; otherwise the baseline's output.
    pub expected: Option<PathBuf>,
    pub tolerance: Tolerance,
    /// The reference holds the output's MD5.
    pub hashed: bool,
    pub ignores_spaces: bool,
}

/// `a/b/../c` as `a/c`, without asking the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}

/// Replaces each `{param}` with its value.
pub fn filled(text: &str, point: &Point) -> String {
    point
        .iter()
        .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("{{{name}}}"), &value.to_string()))
}

impl Script {
    /// Every path that a run reads or writes.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let streams = self.steps.iter().flat_map(|step| [&step.stdin, &step.stdout, &step.stderr]);
        let checked = self.checks.iter().flat_map(|check| [&check.output, &check.expected]);
        self.files.iter().chain(streams.chain(checked).flatten())
    }

    /// Where the working folder's copy lies in a scratch folder: so deep that no `..` leads out.
    pub fn nest(&self) -> PathBuf {
        let climbs = |path: &PathBuf| path.components().filter(|part| *part == Component::ParentDir).count();
        std::iter::repeat_n(".payoff", self.paths().map(climbs).max().unwrap_or(0) + 1).collect()
    }
}

impl Program {
    /// The unit that a variant's source stands in for: the only one, or else its namesake.
    pub fn unit_replaced_by(&self, source: &Path) -> Option<usize> {
        let matches = |unit: &Unit| self.units.len() == 1 || unit.source.file_name() == source.file_name();
        let first = self.units.iter().position(matches)?;
        (!self.units[first + 1..].iter().any(matches)).then_some(first)
    }

    /// With a variant's replacement source, and the files of every point.
    #[must_use]
    pub fn for_building(&self, source: Option<&PathBuf>, params: &IndexMap<String, Axis>) -> Self {
        let (mut program, points) = (self.clone(), crate::param::cross(params));
        let files = self
            .script
            .files
            .iter()
            .flat_map(|file| points.iter().map(|point| filled(&file.to_string_lossy(), point).into()));
        program.script.files = indexmap::IndexSet::<PathBuf>::from_iter(files).into_iter().collect();
        if let Some((index, source)) =
            source.and_then(|source| self.unit_replaced_by(source).zip(Some(source)))
        {
            program.units[index].source.clone_from(source);
        }
        program
    }

    pub fn into_kernel(self, name: &str) -> Kernel {
        let source = self.units.first().map(|unit| unit.source.clone()).unwrap_or_default();
        Kernel { program: Some(self), ..Kernel::new(name, source, PathBuf::new()) }
    }
}

impl ProgramSection {
    /// `sources` are the files that its patterns match.
    pub fn kernel(&self, sources: Vec<PathBuf>) -> Kernel {
        let tolerance = Tolerance { relative: self.tolerance, absolute: self.absolute_tolerance };
        let printed = Check { expected: self.expected.clone(), tolerance, ..Check::default() };
        let written = self.outputs.iter().map(|file| Check {
            output: Some(file.clone()),
            tolerance,
            ..Check::default()
        });
        let script = Script {
            name: self.name.clone(),
            files: self.inputs.iter().chain(&self.stdin).chain(&self.expected).cloned().collect(),
            steps: vec![Step { args: self.args.clone(), stdin: self.stdin.clone(), ..Step::default() }],
            checks: (!self.ignore_stdout && !self.google_benchmark)
                .then_some(printed)
                .into_iter()
                .chain(written)
                .collect(),
            exit_status: self.exit_status,
            google_benchmark: self.google_benchmark,
            ..Script::default()
        };
        let units = sources.into_iter().map(|source| Unit { source, flags: Vec::new(), in_library: false });
        Kernel {
            params: self.params.clone(),
            flags: self.flags.clone(),
            tolerance: self.tolerance,
            absolute_tolerance: self.absolute_tolerance,
            timeout_seconds: self.timeout_seconds,
            memory_mb: self.memory_mb,
            ..Program { units: units.collect(), script }.into_kernel(&self.name)
        }
    }
}
