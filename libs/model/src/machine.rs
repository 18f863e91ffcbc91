//! The machine behind a number, and what it can do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::extensions;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    pub hostname: String,
    /// Tells apart boards that share a host name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    pub arch: Arch,
    /// The core that measurements are pinned to.
    pub core: String,
    /// The core as `-mtune` names it, if payoff knows it.
    pub llvm_name: Option<String>,
    /// The board's model, from its device tree or firmware.
    pub board: Option<String>,
    pub features: Vec<String>,
    /// The length of SVE or RISC-V V registers.
    pub vector_bits: Option<u32>,
    pub cpus: usize,
    pub kernel: String,
    pub governor: Option<String>,
    /// The processor is itself emulated, so its clock says nothing about any core.
    pub emulated: bool,
}

/// `cortex-a72` is no part of `cortex-a720`.
fn has_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + words.len()..].starts_with(char::is_alphanumeric)
    })
}

impl Machine {
    /// By clang's names.
    pub fn extensions(&self) -> Vec<&'static str> {
        extensions::by_clangs_names(self.arch, &self.features)
    }

    /// LLVM's name for its core, or else its own.
    pub fn core_name(&self) -> &str {
        self.llvm_name.as_ref().unwrap_or(&self.core)
    }

    /// Equal on machines whose results may share a table. One core on two boards has other caches.
    pub fn core_kind(&self) -> String {
        let identity = (self.arch, &self.core, &self.board, self.extensions(), self.vector_bits);
        let identity = serde_json::to_vec(&identity).expect("an identity is plain data");
        blake3::hash(&identity).to_hex()[..16].to_owned()
    }

    /// Whether a target's `core` means this one: LLVM's name for it, or words of its own or its board's.
    pub fn is_core(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.llvm_name.as_ref() == Some(&name)
            || [&self.core].into_iter().chain(&self.board).any(|own| has_words(&own.to_lowercase(), &name))
    }

    /// By Linux's name for the extension, or clang's.
    pub fn has_feature(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.features.contains(&name) || self.extensions().contains(&name.as_str())
    }
}

/// How payoff's verdicts fared on a machine, on changes whose size is known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Detection {
    pub change: f64,
    pub found: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

#[cfg(test)]
mod tests {
    use super::has_words;

    #[test]
    fn a_core_is_named_by_whole_words() {
        assert!(has_words("cortex-a72 (implementer 0x41)", "cortex-a72"));
        assert!(has_words("raspberry pi 4 model b", "pi 4"));
        assert!(!has_words("cortex-a720 (implementer 0x41)", "cortex-a72"));
        assert!(!has_words("raspberry pi 400", "pi 4"));
    }
}
