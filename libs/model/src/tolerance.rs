//! How far two floats may differ and still agree.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
