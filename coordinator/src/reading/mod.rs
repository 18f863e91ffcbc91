//! Reads sweeps and the farm back, for clients and pages.

pub mod listing;
mod metrics;
mod progress;
pub mod report;
mod runs;
