//! Results across compiler revisions, and the regressions among them.

use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::keyword::keyword_enum;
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
    pub before: f64,
    pub after: f64,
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

keyword_enum!(
    /// `closed` follows from the data, and the others are set by people.
    Triage, "state", {
    Open = "open",
    Acknowledged = "acknowledged",
    Muted = "muted",
    Closed = "closed",
});

/// Every line of a series that got worse in one range of revisions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    pub id: i64,
    pub series: String,
    pub from: String,
    pub to: String,
    pub state: Triage,
    pub bug: Option<String>,
    pub kernels: Vec<String>,
    pub lines: usize,
    /// The worst of them, those that have not recovered first.
    pub affected: Vec<Affected>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Affected {
    #[serde(flatten)]
    pub line: Line,
    /// The new cost over the old.
    pub ratio: f64,
    pub recovered: Option<String>,
}
