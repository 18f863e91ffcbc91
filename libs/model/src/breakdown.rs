//! Where a program's cost lies on each side: in which functions, loops and instructions.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::change::Fired;
use crate::keyword::keyword_enum;
use crate::verdict::{Sides, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breakdown {
    /// The largest change in cost comes first. They add up to the program.
    pub functions: Vec<FunctionCost>,
    /// The largest change in cost comes first. With `outside_loops`, they add up to the program.
    pub loops: Vec<LoopCost>,
    /// All that no row of `loops` holds.
    pub outside_loops: Cost,
    /// All the code that differs. With `unchanged_code`, it adds up to the program.
    pub changed_code: Cost,
    pub unchanged_code: Cost,
    /// The busiest instructions of the first rows. A report has them only if it has samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hot_code: Vec<HotCode>,
}

/// What a part of a program costs in one run, in the comparison's own unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    /// Its instructions differ between the sides, in more than their addresses.
    pub changed: bool,
    /// Of the baseline's cost, from 0 to 1.
    pub share: f64,
    pub baseline_value: f64,
    pub value: f64,
    /// Null if it costs the variant nothing.
    pub speedup: Option<f64>,
    pub low: Option<f64>,
    /// Null if it may cost the variant nothing.
    pub high: Option<f64>,
    pub verdict: Verdict,
    /// Events in one run, estimated by sampling on a core that has a PMU.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub counters: IndexMap<String, Sides>,
    /// The baseline's and the variant's ticks of the sampling clock, in each pair of runs. A report has them only if
    /// it has samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ticks: Vec<[u64; 2]>,
}

keyword_enum!(FunctionKind, "kind of function", {
    /// It was compiled from the program's sources.
    Own = "own",
    /// A function of a static library, or a whole shared library or other program.
    Library = "library",
    /// The time that the operating system spent for the program.
    System = "system",
    /// The sum of the functions that have no row.
    Rest = "rest",
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionCost {
    pub name: String,
    pub kind: FunctionKind,
    /// Present if its line tables say where it is.
    #[serde(flatten)]
    pub source: Option<SourceLines>,
    /// The other functions in whose machine code it ran, on either side.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inlined_into: Vec<String>,
    #[serde(flatten)]
    pub cost: Cost,
    /// The triggers whose counts differ in it, if they are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fired: Option<Vec<Fired>>,
}

/// A loop of the source, without the loops inside it and without the functions that have their own rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoopCost {
    pub function: String,
    #[serde(flatten)]
    pub source: SourceLines,
    /// Where the baseline has it, if that is elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_source: Option<SourceLines>,
    #[serde(flatten)]
    pub cost: Cost,
    /// The triggers whose counts differ in it, if they are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fired: Option<Vec<Fired>>,
}

/// They are the variant's, unless only the baseline has that code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SourceLines {
    pub file: String,
    pub line: u32,
    pub last_line: u32,
}

/// The busiest basic blocks of one loop, or of a function outside its loops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HotCode {
    pub function: String,
    #[serde(rename = "loop", default, skip_serializing_if = "Option::is_none")]
    pub source_loop: Option<SourceLines>,
    pub baseline: Vec<Block>,
    pub variant: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    /// Its symbol, and its offset in that.
    pub label: String,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Instruction {
    pub text: String,
    /// Of its own side's cost, from 0 to 1.
    pub share: f64,
}

impl Cost {
    /// Its figures are filled in when it is judged.
    pub fn of_ticks(ticks: Vec<[u64; 2]>) -> Self {
        Self {
            changed: false,
            share: 0.0,
            baseline_value: 0.0,
            value: 0.0,
            speedup: None,
            low: None,
            high: None,
            verdict: Verdict::Inconclusive,
            counters: IndexMap::new(),
            ticks,
        }
    }

    /// What the variant adds to the program's cost here. A saving is negative.
    pub fn change(&self) -> f64 {
        self.value - self.baseline_value
    }
}

impl Breakdown {
    pub fn costs_mut(&mut self) -> impl Iterator<Item = &mut Cost> {
        let functions = self.functions.iter_mut().map(|row| &mut row.cost);
        let sums = [&mut self.outside_loops, &mut self.changed_code, &mut self.unchanged_code];
        functions.chain(self.loops.iter_mut().map(|row| &mut row.cost)).chain(sums)
    }

    /// Leaves out what is as bulky as samples are.
    pub fn drop_details(&mut self) {
        self.hot_code.clear();
        self.costs_mut().for_each(|cost| cost.ticks.clear());
    }
}
