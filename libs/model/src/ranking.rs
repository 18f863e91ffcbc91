//! How the values of a variant's parameters fare on a target.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::keyword::keyword_enum;
use crate::param::Point;

/// The value that had the best mean on a target. If that was measured, it was then measured afresh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pick {
    pub target: String,
    pub variant: String,
    /// The mean for which it was picked. The best of many noisy means is too good.
    pub first_speedup: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ranking {
    /// Of the variant that has the parameters.
    pub name: String,
    pub target: String,
    pub evidence: Evidence,
    /// The best mean comes first, and those that are miscompiled come last.
    pub values: Vec<RankedValue>,
    /// Null until the sweep has made its pick, or if no value works.
    pub best: Option<BestValue>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RankedValue {
    pub variant: String,
    pub variant_params: Point,
    /// The geometric mean. Null if it is miscompiled on any target, or has no figure.
    pub speedup: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Among the comparisons that are `slower`.
    pub worst_loss: Option<Loss>,
    /// The geometric mean of its code's size over the baseline's.
    pub size: Option<f64>,
    /// The same for compile time, if that is known of every build whose code changed.
    pub compile_time: Option<f64>,
    /// Its comparisons that are `wrong` or `failed`.
    pub broken: usize,
    /// An earlier value that gives the same machine code for every workload.
    pub same_code_as: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loss {
    pub comparison: i64,
    pub kernel: String,
    pub params: Point,
    pub speedup: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BestValue {
    pub variant: String,
    pub variant_params: Point,
    pub first_speedup: f64,
    /// The mean when each workload gets the value that is best for all the others. Null with under three workloads.
    pub speedup_elsewhere: Option<f64>,
    pub advice: Advice,
}

keyword_enum!(Advice, "advice", {
    Recommended = "recommended",
    /// Its mean is not shown to be a gain, or no comparison gains by more than the margin.
    NoGain = "no_gain",
    /// Values that are picked on some workloads do not gain on the others.
    DoesNotCarryOver = "does_not_carry_over",
    Miscompiled = "miscompiled",
});

impl Ranking {
    pub fn value(&self, variant: &str) -> Option<&RankedValue> {
        self.values.iter().find(|value| value.variant == variant)
    }
}
