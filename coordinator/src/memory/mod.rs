//! What a coordinator keeps in memory: the types of its fields. A restart loses nothing that matters.

pub mod changes;
pub mod counters;
pub mod fleet;
pub mod offers;
pub mod plans;
pub mod shares;
pub mod tokens;
