//! A figure on both sides, and what comparing the two can conclude.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyword::keyword_enum;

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
    pub fn is_change(self) -> bool {
        matches!(self, Self::Faster | Self::Slower)
    }

    pub fn is_broken(self) -> bool {
        matches!(self, Self::Wrong | Self::Failed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sides {
    pub baseline: f64,
    pub variant: f64,
}
