//! Whole programs: how one is built, run and checked.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::param::{Axis, Point};
use crate::tolerance::Tolerance;

/// The parameter that names one benchmark of a Google Benchmark program.
pub const BENCHMARK_PARAM: &str = "benchmark";

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub units: Vec<Unit>,
    pub script: Script,
}

/// One source file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unit {
    pub source: PathBuf,
    /// Come before the workload's and the variant's.
    pub flags: Vec<String>,
    /// It is linked only if something needs it.
    pub in_library: bool,
}

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Script {
    /// Its `argv[0]`.
    pub name: String,
    /// The working folder, which each run gets a copy of. The paths below are relative to it.
    pub folder: PathBuf,
    /// What that copy holds.
    pub files: Vec<PathBuf>,
    pub steps: Vec<Step>,
    pub checks: Vec<OutputCheck>,
    pub exit_status: u8,
    /// As llvm-test-suite records a run: both streams, and then `exit STATUS`.
    pub transcript: bool,
}

/// One process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    pub stdout: Option<PathBuf>,
    pub stderr: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutputCheck {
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
}
