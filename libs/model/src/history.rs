//! Results across compiler revisions.

use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::param::Point;

/// What one series follows: a variant's cost for one kernel, target and point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub id: i64,
    pub series: String,
    pub kernel: String,
    pub target: String,
    pub variant: String,
    pub params: Point,
    pub evidence: Evidence,
    pub metric: String,
}

/// One sweep's figure for a line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub comparison: i64,
    pub revision: String,
    /// Equal where the machine, the sources and the flags are.
    pub segment: String,
    pub value: f64,
    /// The hash of the machine code, if that is known.
    pub code: Option<String>,
    /// The baseline that took turns with it.
    pub anchor: Option<Anchor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub code: String,
    pub value: f64,
    /// The factor by which the speedup's interval reaches to either side.
    pub reach: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    #[serde(flatten)]
    pub line: Line,
    /// By their first revisions.
    pub segments: Vec<Segment>,
    /// In the order of their revisions.
    #[serde(default)]
    pub failures: Vec<FailedRun>,
}

/// A sweep that gave a line no figure, because its code did not build, did not run or was wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedRun {
    pub comparison: i64,
    pub revision: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    /// Every revision was timed against the same baseline code, and the machine's drift is divided out.
    pub anchored: bool,
    pub levels: Vec<Level>,
    pub changes: Vec<Change>,
}

/// A revision's cost: the median, if it was run several times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub revision: String,
    pub value: f64,
    /// Only in an anchored segment.
    pub reach: Option<f64>,
    pub comparison: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The last revision at the old cost, and the first at the new.
    pub from: String,
    pub to: String,
    /// Noise can misplace a step. It lies after the first of these revisions, and no later than the second.
    pub within: [String; 2],
    pub before: f64,
    pub after: f64,
    /// The factor by which noise may have moved `after / before` either way.
    pub reach: f64,
    /// The machine code did not change, so the compiler is not the cause.
    pub same_code: bool,
    /// The revision at which a rise was undone.
    pub recovered: Option<String>,
}

impl Change {
    pub fn is_regression(&self) -> bool {
        self.after > self.before && !self.same_code
    }
}
