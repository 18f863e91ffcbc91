//! The machine behind a number, and what it can do.

use serde::{Deserialize, Serialize};

use crate::sweep::{Arch, Evidence, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub hostname: String,
    pub arch: Arch,
    /// The core that measurements are pinned to.
    pub core: String,
    pub features: Vec<String>,
    /// The length of SVE or RISC-V V registers.
    pub vector_bits: Option<u32>,
    pub cpus: usize,
    pub kernel: String,
    pub governor: Option<String>,
    /// The processor is itself emulated, so its clock says nothing about any core.
    pub emulated: bool,
}

impl Machine {
    /// The abilities that time on this machine's own cores gives an agent.
    pub fn measuring_abilities(&self) -> Vec<String> {
        if self.emulated {
            return Vec::new();
        }
        let any_length = Target::native(self.arch);
        let own_length = Target { vector_bits: self.vector_bits, ..any_length.clone() };
        vec![any_length.run_ability(), own_length.run_ability()]
    }
}

/// Jobs name the abilities they need, and go only to an agent that has them all.
pub const BUILD_ABILITY: &str = "build";

pub fn emulating_ability(arch: Arch) -> String {
    format!("emulate:{arch}")
}

pub fn modelling_ability(arch: Arch) -> String {
    format!("model:{arch}")
}

impl Target {
    pub fn run_ability(&self) -> String {
        match (self.evidence, self.vector_bits) {
            (Evidence::Measured, None) => format!("measure:{}", self.arch),
            (Evidence::Measured, Some(bits)) => format!("measure:{}:{bits}", self.arch),
            (Evidence::Counted, _) => emulating_ability(self.arch),
            (Evidence::Modelled, _) => modelling_ability(self.arch),
        }
    }
}

/// How payoff's verdicts fared on a machine, on changes whose size is known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub sweep: i64,
    /// The same code, called faster or slower.
    pub false_alarms: Tally,
    /// The same code behind padding, called faster or slower.
    pub padded_false_alarms: Tally,
    /// Intervals that hold the known effect.
    pub coverage: Tally,
    pub detection: Vec<Detection>,
    /// The least change from which every larger one was found at least 95% of the time.
    pub smallest_detectable: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    pub change: f64,
    pub found: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub hits: usize,
    pub of: usize,
}

impl Tally {
    pub fn rate(self) -> f64 {
        self.hits as f64 / self.of as f64
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(trials: I) -> Self {
        trials
            .into_iter()
            .fold(Self::default(), |sum, hit| Self { hits: sum.hits + usize::from(hit), of: sum.of + 1 })
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} ({:.1}%)", self.hits, self.of, self.rate() * 100.0)
    }
}
