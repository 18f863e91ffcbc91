//! One module for each page.

mod breakdown;
pub mod code;
pub mod comparison;
pub mod fleet;
pub mod history;
mod lists;
pub mod regressions;
pub mod result;
mod rewritten;
pub mod side_by_side;
pub mod sweep;
pub mod sweeps;
mod triggers;
