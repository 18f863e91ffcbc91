//! What was counted or sampled in one run.

use std::collections::HashMap;

use indexmap::IndexMap;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// An address of the side's first layout.
    Code(u64),
    /// A shared library or another program, by its file's name.
    Elsewhere(String),
    System,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Instructions, or ticks of the sampling clock.
    pub cost: HashMap<Place, u64>,
    pub events: IndexMap<String, HashMap<Place, u64>>,
}
