//! One module for each page.

mod breakdown;
pub mod code;
pub mod comparison;
pub mod fleet;
pub mod history;
pub mod regressions;
pub mod result;
pub mod sweep;
pub mod sweeps;
mod triggers;
