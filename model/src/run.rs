//! A run job, which settles one comparison, and what it yields.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::build::{Executables, Failure};
use crate::param::Point;
use crate::program::Script;
use crate::sample::Samples;
use crate::sweep::{Target, keyword_enum};

keyword_enum!(Verdict, "verdict", {
    Faster = "faster",
    Slower = "slower",
    Same = "same",
    Inconclusive = "inconclusive",
    Identical = "identical",
    Wrong = "wrong",
    Failed = "failed",
    Unpaired = "unpaired",
});

impl Verdict {
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Wrong | Self::Failed)
    }
}

/// When to stop sampling, and how to judge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub margin: f64,
    pub precision: Option<f64>,
    /// The comparisons that share the sweep's 5% chance of a false discovery.
    pub family: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    pub fn is_exact(self) -> bool {
        self.relative <= 0.0 && self.absolute <= 0.0
    }

    /// For two numbers that are not the same bits.
    pub fn excuses(self, expected: f64, actual: f64) -> bool {
        let allowed = self.absolute.max(self.relative * expected.abs().max(actual.abs()));
        !self.is_exact() && expected.is_finite() && actual.is_finite() && (expected - actual).abs() <= allowed
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunJob {
    pub target: Target,
    pub params: Point,
    pub baseline: Executables,
    pub variant: Executables,
    /// For a whole program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<Script>,
    pub tolerance: Tolerance,
    pub timeout_seconds: f64,
    pub memory_mb: u32,
    pub events: Vec<String>,
    pub rule: Rule,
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

/// A comparison's result. A figure that was not obtained is null, never zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub baseline_value: Option<f64>,
    pub value: Option<f64>,
    pub speedup: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placement: Option<Spread>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    /// Events per call.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub counters: IndexMap<String, Sides>,
    /// Why each event that is not in `counters` is missing.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub missing_counters: IndexMap<String, String>,
    /// The emulator's version and processor, for evidence that is not measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulator: Option<String>,
    /// llvm-mca's version and the core, for modelled evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Instructions of each class executed per call, for evidence that is not measured.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub mix: IndexMap<String, Sides>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Each run's figure, for imported evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<f64>,
}

impl Finding {
    /// A verdict with no figures.
    pub fn bare(verdict: Verdict) -> Self {
        Self {
            baseline_value: None,
            value: None,
            speedup: None,
            low: None,
            high: None,
            verdict,
            error: None,
            reproduce: None,
            difference: None,
            placement: None,
            effort: None,
            counters: IndexMap::new(),
            missing_counters: IndexMap::new(),
            emulator: None,
            model: None,
            mix: IndexMap::new(),
            notes: Vec::new(),
            runs: Vec::new(),
        }
    }

    fn headline(&self) -> &str {
        self.error.as_deref().and_then(|error| error.lines().next()).unwrap_or_default()
    }

    /// A failure opens with "the SIDE ...", after a few words on when it struck.
    fn ran_badly(&self, side: &str) -> bool {
        let subject = format!("the {side} ");
        self.verdict == Verdict::Failed
            && self.headline().splitn(2, ", ").any(|clause| clause.starts_with(&subject))
    }

    pub fn blames_the_baseline(&self) -> bool {
        self.ran_badly("baseline") || self.headline().starts_with("building the baseline")
    }

    /// The variant gave other outputs, or did not run to its end.
    pub fn shows_a_miscompile(&self) -> bool {
        self.verdict == Verdict::Wrong || self.ran_badly("variant")
    }

    pub fn identical() -> Self {
        Self { speedup: Some(1.0), low: Some(1.0), high: Some(1.0), ..Self::bare(Verdict::Identical) }
    }

    pub fn failed(failure: Failure) -> Self {
        Self { error: Some(failure.error), reproduce: failure.reproduce, ..Self::bare(Verdict::Failed) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sides {
    pub baseline: f64,
    pub variant: f64,
}

/// The first element in which the outputs differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub call: u64,
    /// Outputs are numbered in the order that the driver asked for them.
    pub output: usize,
    pub index: usize,
    pub expected: String,
    pub actual: String,
}

/// The speedup when each side lands on its best or its worst placement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub least: f64,
    pub most: f64,
    pub sign_depends: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    pub cpu: usize,
    pub rounds: usize,
    pub pairs: usize,
    /// Time inside the timed blocks.
    pub measured_ns: u64,
    /// All the time for which the comparison held the machine.
    pub machine_ns: u64,
}
