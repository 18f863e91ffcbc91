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

/// The machine time that a job may use. The first look and a program's first sampled round are taken whatever they cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    pub ns: u64,
    pub budget: Budget,
}

/// What an allowance is a part of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    /// It grows with what the comparisons turn out to cost, so it limits only the search for a verdict.
    #[default]
    Automatic,
    /// The user's, which also limits the runs that explain a verdict.
    Fixed,
}

impl Allowance {
    #[must_use]
    pub fn after(self, spent_ns: u64) -> Self {
        Self { ns: self.ns.saturating_sub(spent_ns), ..self }
    }

    pub fn for_explaining_ns(self) -> f64 {
        match self.budget {
            Budget::Automatic => f64::INFINITY,
            Budget::Fixed => self.ns as f64,
        }
    }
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
    pub allowance: Allowance,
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
