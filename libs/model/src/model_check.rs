//! How a core's model fared against the real core, and the error band that follows from that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::machine::Tally;

/// How far a modelled speedup may be from the measured one. A large effect is known less exactly than a small one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Band(pub f64);

impl Band {
    /// In logs, to either side of a modelled speedup.
    pub fn reach(self, speedup: f64) -> f64 {
        self.0 * (1.0 + speedup.ln().abs())
    }

    /// The narrowest band around `modelled` that holds `measured`.
    pub fn holding(modelled: f64, measured: f64) -> Self {
        Self((modelled / measured).ln().abs() / Self(1.0).reach(modelled))
    }
}

/// The studies' kernels or a user's, measured on a machine and modelled for its core.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelCheck {
    /// As a modelled comparison names it.
    pub model: String,
    /// Each study's measured sweep, and then its modelled one.
    pub sweeps: Vec<i64>,
    pub studies: indexmap::IndexMap<String, Score>,
    pub all: Score,
}

/// The signs are those of the comparisons that measured faster or slower by over 10%.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// By the modelled speedup, whether or not it got a verdict.
    pub figure: Signs,
    pub verdict: Signs,
    /// By the number of instructions.
    pub count: Signs,
    /// Of a speedup, as a share, over all the comparisons that have both figures.
    pub median_error: Option<f64>,
    /// It holds nine in ten of those.
    pub band: Option<Band>,
}

/// What is neither right nor wrong showed no change, or had no figure, or got no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Signs {
    pub right: Tally,
    pub wrong: Tally,
}
