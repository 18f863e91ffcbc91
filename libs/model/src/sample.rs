//! Raw timings, from which a verdict can be computed again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Fixed before the first sample, and kept when a comparison is taken up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Design {
    /// Pairs in a round: one for each placement.
    pub round_size: usize,
    /// The placements that each side's alignment allows. Both divide `round_size`.
    pub baseline_placements: usize,
    pub variant_placements: usize,
    /// Calls in a timed block, the same on both sides.
    pub calls: u64,
    /// Blocks that a process runs before the other gets the core.
    pub blocks_per_turn: usize,
    /// The variant runs in the layout this far after the baseline's.
    pub rotation: usize,
    /// Turns that each process takes before the first look. Later pairs may take fewer.
    pub turns: usize,
    /// Calls between the driver's resets, which are timed apart from the rest of their block. 0 with no reset.
    #[serde(default)]
    pub reset_every: u64,
}

/// One fresh process for each side, taking turns. This is the unit of inference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    /// The baseline's. Its placement is `layout % round_size`.
    pub layout: usize,
    pub baseline_ns: Vec<u64>,
    pub variant_ns: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Samples {
    pub design: Design,
    /// Whole rounds, in the order they ran.
    pub pairs: Vec<Pair>,
}

impl Samples {
    pub fn rounds(&self) -> usize {
        self.pairs.len() / self.design.round_size
    }

    /// Time inside the timed blocks.
    pub fn measured_ns(&self) -> u64 {
        self.pairs.iter().flat_map(|pair| pair.baseline_ns.iter().chain(&pair.variant_ns)).sum()
    }
}
