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
    /// Turns that each process takes. In samples from 0.1.0, later pairs may take fewer.
    pub turns: usize,
    /// Calls between the driver's resets, which are timed apart from the rest of their block. 0 with no reset.
    #[serde(default)]
    pub reset_every: u64,
    /// The rounds after which the samples are first judged.
    #[serde(default = "Design::earliest_look")]
    pub first_look: usize,
    /// The step of the clock that timed the blocks.
    #[serde(default = "Design::finest_tick_ns")]
    pub tick_ns: u64,
    #[serde(default)]
    pub pairing: Pairing,
}

impl Design {
    /// Fewer rounds say too little about the noise at each placement.
    pub const fn earliest_look() -> usize {
        3
    }

    /// Reading a clock blurs it by this much, however fine its steps.
    pub const fn finest_tick_ns() -> u64 {
        10
    }

    /// One call of each side, then one in the other order, at each placement.
    pub fn plain(baseline_placements: usize, variant_placements: usize) -> Self {
        /// Aligned code has one placement, but a look still needs pairs to learn the noise from.
        const SMALLEST_ROUND: usize = 4;
        Self {
            round_size: baseline_placements.max(variant_placements).max(SMALLEST_ROUND),
            baseline_placements,
            variant_placements,
            calls: 1,
            blocks_per_turn: 1,
            rotation: 0,
            turns: 2,
            reset_every: 0,
            first_look: Self::earliest_look(),
            tick_ns: Self::finest_tick_ns(),
            pairing: Pairing::InTurn,
        }
    }
}

/// How the two processes of a pair share their core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    /// Each makes whole calls, and then the other does.
    #[default]
    InTurn,
    /// Two programs run at once, and each is stopped after a slice of this length.
    SideBySide {
        slice_ns: u64,
        /// What slices were seen to add to the time of a run.
        #[serde(default)]
        slowing_percent: u32,
    },
}

impl Pairing {
    /// Slices slow the code that uses the caches and the branch predictor. A change in other code keeps its
    /// size, and so is a smaller share of the run. This is the most that it loses, in logs.
    pub fn dilution(self, log_speedup: f64) -> f64 {
        match self {
            Self::InTurn => 0.0,
            Self::SideBySide { slowing_percent, .. } => {
                log_speedup.abs() * f64::from(slowing_percent) / 100.0
            }
        }
    }
}

/// The core on which a pair ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// The one that the effort names.
    #[default]
    First,
    /// Another of the same type, which runs some of a program's pairs at the same time.
    Second,
}

impl Lane {
    #[allow(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    fn is_first(&self) -> bool {
        *self == Self::First
    }
}

/// One fresh process for each side, taking turns. This is the unit of inference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    /// The baseline's. Its placement is `layout % round_size`.
    pub layout: usize,
    pub baseline_ns: Vec<u64>,
    pub variant_ns: Vec<u64>,
    #[serde(default, skip_serializing_if = "Lane::is_first")]
    pub lane: Lane,
}

impl Pair {
    pub fn new(layout: usize, [baseline_ns, variant_ns]: [Vec<u64>; 2]) -> Self {
        Self { layout, baseline_ns, variant_ns, lane: Lane::First }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Samples {
    pub design: Design,
    /// Whole rounds, in the order that their pairs began.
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
