//! The code that a sweep compares. Sweep files and JSON call every workload a `kernel`.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::keyword::keyword_enum;
use crate::param::{Axis, Range};
use crate::program::Program;
use crate::tolerance::Tolerance;

pub const KERNEL_TIMEOUT_SECONDS: f64 = 10.0;
pub const PROGRAM_TIMEOUT_SECONDS: f64 = 120.0;
pub const MEMORY_MB: u32 = 2048;

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub name: String,
    pub kind: WorkloadKind,
    pub params: IndexMap<String, Axis>,
    /// How a point gives its `trip_count` and `branch_probability`, for learning a policy.
    pub features: IndexMap<String, String>,
    /// For all of its sources, a kernel's driver included.
    pub flags: Vec<String>,
    pub outputs: Outputs,
    pub tolerance: Tolerance,
    /// For a kernel's set-up and for each block of its calls, or for one run of a program.
    pub timeout_seconds: f64,
    pub memory_mb: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WorkloadKind {
    /// A function, which its driver calls under payoff's harness.
    Kernel { source: PathBuf, driver: PathBuf },
    /// Timed or counted from its start to its exit.
    Program(Program),
    /// A program that times itself.
    GoogleBenchmark(Program),
}

keyword_enum!(
    /// Whether a workload is meant to have something to check.
    Outputs, "kind of outputs", {
    /// A result that nothing checked is no evidence for the gate.
    Checked = "checked",
    /// It has none, and is judged by its cost alone.
    None = "none",
});

impl WorkloadKind {
    pub fn program(&self) -> Option<&Program> {
        match self {
            Self::Kernel { .. } => None,
            Self::Program(program) | Self::GoogleBenchmark(program) => Some(program),
        }
    }

    /// A kernel's source, or a program's first.
    pub fn first_source(&self) -> &Path {
        match self {
            Self::Kernel { source, .. } => source,
            Self::Program(program) | Self::GoogleBenchmark(program) => {
                program.units.first().map_or(Path::new(""), |unit| &unit.source)
            }
        }
    }
}

impl Workload {
    pub fn new(name: &str, kind: WorkloadKind) -> Self {
        Self {
            name: name.to_owned(),
            params: IndexMap::new(),
            features: IndexMap::new(),
            flags: Vec::new(),
            outputs: Outputs::Checked,
            tolerance: Tolerance::default(),
            timeout_seconds: kind.program().map_or(KERNEL_TIMEOUT_SECONDS, |_| PROGRAM_TIMEOUT_SECONDS),
            memory_mb: MEMORY_MB,
            kind,
        }
    }

    /// The parameter given as a range, if there is one.
    pub fn searched(&self) -> Option<(&str, &Range)> {
        self.params.iter().find_map(|(name, axis)| match axis {
            Axis::Search(range) => Some((name.as_str(), range)),
            _ => None,
        })
    }

    pub fn most_points(&self) -> usize {
        self.params.values().map(Axis::most_values).fold(1, usize::saturating_mul)
    }

    /// The same, with a variant's replacement source, and with a program's files of every point.
    pub(crate) fn for_building(&self, replacement: Option<&PathBuf>) -> WorkloadKind {
        let changed = |program: &Program| program.for_building(replacement, &self.params);
        match &self.kind {
            WorkloadKind::Kernel { source, driver } => {
                WorkloadKind::Kernel { source: replacement.unwrap_or(source).clone(), driver: driver.clone() }
            }
            WorkloadKind::Program(program) => WorkloadKind::Program(changed(program)),
            WorkloadKind::GoogleBenchmark(program) => WorkloadKind::GoogleBenchmark(changed(program)),
        }
    }
}
