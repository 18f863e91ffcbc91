//! A run job, which settles one comparison, and what it yields.

use serde::{Deserialize, Serialize};

use crate::build::Executables;
use crate::finding::Finding;
use crate::param::Point;
use crate::program::Script;
use crate::rewritten::ProbedBuilds;
use crate::sample::Samples;
use crate::target::Target;
use crate::tolerance::Tolerance;

/// When to stop sampling, and how to judge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoppingRule {
    pub margin: f64,
    pub precision: Option<f64>,
    /// The comparisons that share the sweep's 5% chance of a false discovery.
    pub family: usize,
}

/// How a workload's executables are run.
#[derive(Clone, Debug, PartialEq)]
pub enum Launch {
    /// Through the harness that is linked into them.
    Kernel,
    Program(Script),
    GoogleBenchmark(Script),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunJob {
    pub target: Target,
    pub params: Point,
    pub baseline: Executables,
    pub variant: Executables,
    pub probed: Option<ProbedBuilds>,
    pub launch: Launch,
    pub tolerance: Tolerance,
    pub timeout_seconds: f64,
    pub memory_mb: u32,
    pub events: Vec<String>,
    pub rule: StoppingRule,
    /// Machine time that this job may use. The first look is taken whatever it costs.
    pub allowance_ns: u64,
    /// What an earlier job found, when an undecided comparison gets more time.
    pub earlier: Option<RunOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunOutcome {
    pub finding: Finding,
    pub samples: Option<Samples>,
    /// What one more look would cost, if the rule wants one.
    pub next_look_ns: Option<u64>,
}

impl From<Finding> for RunOutcome {
    fn from(finding: Finding) -> Self {
        Self { finding, samples: None, next_look_ns: None }
    }
}
