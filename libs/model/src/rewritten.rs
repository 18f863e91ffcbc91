//! The loops of a program that the plugin rewrote, each compared by itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::breakdown::Cost;
use crate::build::Executables;
use crate::keyword::keyword_enum;
use crate::param::Point;

/// One copy of a loop, as a transform met it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Site {
    /// Such as `L0123abcd`. The plugin's `-payoff-only-loop` takes it.
    pub id: String,
    pub transform: String,
    /// The function that held it then, after inlining.
    pub function: String,
    /// Null without line tables.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// What a policy could know of it.
    pub features: Point,
}

/// A variant and its baseline once more, with probes around each loop that the variant rewrites.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbedBuilds {
    pub baseline: Executables,
    pub variant: Executables,
    /// Those that have probes on both sides.
    pub sites: Vec<Site>,
    pub unmatched: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rewritten {
    /// Those that ran. The largest change in cost comes first.
    pub loops: Vec<RewrittenLoop>,
    /// What they add to the program's cost together.
    pub sum: Sum,
    /// How many others never ran.
    pub never_ran: usize,
    pub left_out: Vec<LeftOut>,
}

/// Its cost takes in what it calls, and leaves out the rewritten loops within it. Its `ticks` are the nanoseconds between
/// its probes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewrittenLoop {
    #[serde(flatten)]
    pub site: Site,
    /// How often one run comes to it.
    pub entries: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

/// As shares of the baseline's whole cost. A saving is negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sum {
    pub change: f64,
    /// The ends of its 95% interval.
    pub least: f64,
    pub most: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    #[serde(flatten)]
    pub site: Site,
    pub why: Obstacle,
}

keyword_enum!(
    /// Why a loop has no comparison.
    Obstacle, "obstacle", {
    /// A side has no such loop, or no place for its probes.
    Unmatched = "unmatched",
    /// It was left without passing an exit, as by an exception or `longjmp`.
    Escaped = "escaped",
    /// The sides did not come to it, or to the rewritten loops within it, equally often.
    Uneven = "uneven",
});

impl Site {
    /// The number by which its probes know it.
    pub fn number(&self) -> Option<u32> {
        u32::from_str_radix(self.id.strip_prefix('L')?, 16).ok()
    }

    /// Its file and line, or else its function.
    pub fn place(&self) -> String {
        match self.file.as_ref().zip(self.line) {
            Some((file, line)) => format!("{file}:{line}"),
            None => self.function.clone(),
        }
    }
}

impl Rewritten {
    /// Leaves out the samples.
    pub fn drop_details(&mut self) {
        self.loops.iter_mut().for_each(|each| each.cost.ticks.clear());
    }
}
