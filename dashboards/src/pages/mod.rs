//! One module for each page.

pub mod breakdown;
pub mod code;
pub mod comparison;
pub mod fleet;
pub mod history;
pub mod regressions;
pub mod sweep;
mod sweep_tables;
pub mod sweeps;
