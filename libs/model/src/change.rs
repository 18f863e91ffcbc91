//! What a variant changed in a build: where the compiler's passes fired, and which functions' machine code differs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyword::keyword_enum;
use crate::param::Point;

/// The most that a report keeps for one variant's build.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub triggers: usize,
    /// Of all its triggers together.
    pub sites: usize,
    pub functions: usize,
}

impl Bounds {
    /// For a sweep with this many builds of variants.
    pub fn for_builds(count: usize) -> Self {
        match count {
            ..=100 => Self { triggers: 100, sites: 300, functions: 200 },
            _ => Self { triggers: 20, sites: 30, functions: 20 },
        }
    }
}

/// A variant's build, by the names in its sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BuildName {
    pub kernel: String,
    pub target: String,
    pub variant: String,
    /// Under `pgo`, the one point that it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub params: Option<Point>,
}

keyword_enum!(TriggerKind, "kind of trigger", {
    /// A remark that a pass changed the code.
    Passed = "passed",
    /// A remark that a pass did not.
    Missed = "missed",
    /// A remark that gives a reason or a figure.
    Analysis = "analysis",
    /// One of LLVM's counters. It has no sites.
    Statistic = "statistic",
});

/// How often a pass said or counted one thing, on each side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fired {
    pub pass: String,
    pub name: String,
    pub kind: TriggerKind,
    pub baseline_count: u64,
    pub count: u64,
}

/// A place where a trigger's count differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Site {
    /// The function that held the code when the pass ran. The line may be one that was inlined into it.
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub baseline_count: u64,
    pub count: u64,
    /// What the pass chose on each side, such as `width 4, interleave 2`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_choice: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
}

/// A remark or statistic whose count differs between two builds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trigger {
    #[serde(flatten)]
    pub fired: Fired,
    /// The largest change comes first.
    pub sites: Vec<Site>,
    pub sites_left_out: usize,
}

/// A function whose machine code differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFunction {
    pub name: String,
    /// Null if only the variant has it.
    pub baseline_bytes: Option<u64>,
    /// Null if only the baseline has it.
    pub bytes: Option<u64>,
}

impl ChangedFunction {
    pub fn added_bytes(&self) -> i64 {
        self.bytes.unwrap_or(0).cast_signed() - self.baseline_bytes.unwrap_or(0).cast_signed()
    }
}

/// How many functions fared each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionCounts {
    pub changed: usize,
    pub appeared: usize,
    pub vanished: usize,
    /// They have the same instructions, with other padding or other lengths of jump.
    pub resized: usize,
    pub same: usize,
}

/// All that differs between a variant's build and its baseline's, but for the triggers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CodeChange {
    /// The size of all the machine code.
    pub baseline_bytes: u64,
    pub bytes: u64,
    pub function_counts: FunctionCounts,
    /// Those that changed, appeared or vanished. The largest change in size comes first.
    pub functions: Vec<ChangedFunction>,
    pub functions_left_out: usize,
    pub triggers_left_out: usize,
    /// Whether both sides gave remarks. If not, the lack of triggers says nothing.
    pub remarks_compared: bool,
    /// Whether both compilers keep statistics, as those that are built with assertions do.
    pub statistics_compared: bool,
}

/// Something that is known of one variant's build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}OfBuild")]
pub struct OfBuild<T> {
    #[serde(flatten)]
    pub build: BuildName,
    #[serde(flatten)]
    pub what: T,
}

/// A variant's build, set against its baseline's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub code: CodeChange,
    /// The most telling comes first.
    pub triggers: Vec<Trigger>,
}
