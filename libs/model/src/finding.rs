//! What one comparison found.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::breakdown::Breakdown;
use crate::failure::Failure;
use crate::note::Note;
use crate::rewritten::Rewritten;
pub use crate::verdict::{Sides, Verdict};

/// A comparison's result. A figure that was not obtained is null, never zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub baseline_value: Option<f64>,
    pub value: Option<f64>,
    pub speedup: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncertainty: Option<Uncertainty>,
    /// Present when the verdict is `wrong` or `failed`.
    #[serde(flatten)]
    pub failure: Option<Failure>,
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
    /// Where a program's cost lies.
    #[serde(flatten)]
    pub breakdown: Option<Box<Breakdown>>,
    /// Under `--loops`, the program's loops that the plugin rewrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewritten: Option<Box<Rewritten>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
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
            uncertainty: None,
            failure: None,
            difference: None,
            placement: None,
            effort: None,
            counters: IndexMap::new(),
            missing_counters: IndexMap::new(),
            emulator: None,
            model: None,
            mix: IndexMap::new(),
            breakdown: None,
            rewritten: None,
            notes: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// The variant gave other outputs, or did not run to its end.
    pub fn shows_a_miscompile(&self) -> bool {
        self.verdict == Verdict::Wrong || self.failure.as_ref().is_some_and(Failure::is_a_miscompile)
    }

    pub fn sign_depends_on_placement(&self) -> bool {
        self.placement.is_some_and(|spread| spread.sign_depends)
    }

    /// The interval as it was estimated. `low` or `high` may have been drawn out to 1, to agree with the verdict.
    pub fn estimated_interval(&self) -> Option<(f64, f64)> {
        match self.speedup.zip(self.uncertainty) {
            Some((speedup, own)) => Some(own.around(speedup)),
            None => self.low.zip(self.high),
        }
    }

    /// The speedup in executed instructions, which a modelled finding has beside its own.
    pub fn counted_speedup(&self) -> Option<f64> {
        self.mix.get("instructions").map(|sides| sides.baseline / sides.variant)
    }

    /// A measured interval or a model's error band. A count has neither.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high).filter(|(low, high)| low < high)
    }

    pub fn identical() -> Self {
        Self { speedup: Some(1.0), low: Some(1.0), high: Some(1.0), ..Self::bare(Verdict::Identical) }
    }

    pub fn failed(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::bare(Verdict::Failed) }
    }

    pub fn wrong(failure: Failure, difference: Option<Difference>) -> Self {
        Self { failure: Some(failure), difference, ..Self::bare(Verdict::Wrong) }
    }

    /// The failure's whole message, or nothing.
    pub fn error(&self) -> &str {
        self.failure.as_ref().map_or("", |failure| &failure.fault.message)
    }
}

/// How far the logarithm of a measured speedup may be from the truth. The parts add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Uncertainty {
    /// Noise, which more samples or a mean over comparisons would shrink.
    pub random: f64,
    /// The most that the method itself may be off.
    pub systematic: f64,
    /// How much further from 1 the speedup may be, because sharing a core slowed both sides.
    #[serde(default)]
    pub dilution: f64,
}

impl Uncertainty {
    /// What may lie to either side.
    pub fn total(self) -> f64 {
        self.random + self.systematic
    }

    pub fn around(self, speedup: f64) -> (f64, f64) {
        let (near, far) = (self.total().exp(), (self.total() + self.dilution).exp());
        if speedup < 1.0 { (speedup / far, speedup * near) } else { (speedup / near, speedup * far) }
    }
}

/// The first element in which the outputs differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub call: u64,
    /// Outputs are numbered in the order that the driver asked for them.
    pub output: usize,
    pub index: usize,
    pub expected: String,
    pub actual: String,
}

/// The speedup when each side lands on its best or its worst placement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    pub least: f64,
    pub most: f64,
    pub sign_depends: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Effort {
    pub cpu: usize,
    pub rounds: usize,
    pub pairs: usize,
    /// Time inside the timed blocks.
    pub measured_ns: u64,
    /// All the time for which the comparison held the machine.
    pub machine_ns: u64,
    /// The part of that which came after a program's verdict, to find the costs of its functions and loops.
    #[serde(default)]
    pub explaining_ns: u64,
}

impl Effort {
    /// With the time that an earlier job spent on the same comparison.
    #[must_use]
    pub fn after(self, earlier: Option<Self>) -> Self {
        earlier.map_or(self, |earlier| Self {
            machine_ns: earlier.machine_ns + self.machine_ns,
            explaining_ns: earlier.explaining_ns + self.explaining_ns,
            ..self
        })
    }

    pub fn add_explaining(&mut self, ns: u64) {
        self.machine_ns += ns;
        self.explaining_ns += ns;
    }
}
