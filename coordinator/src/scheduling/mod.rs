//! Moves a sweep's work from its plan to the agents, and takes their results.

mod feed;
mod inventories;
mod leases;
mod next_phase;
mod recovery;
pub mod results;
pub mod routing;
mod scheduler;
mod tuning;
