//! All the SQL, in a file for each table or close group of tables.
//!
//! The modules above begin and commit transactions, and pass them here. Nothing here knows of them.

pub mod agents;
pub mod artifacts;
pub mod builds;
pub mod cases;
mod cells;
pub mod changes;
pub mod comparisons;
pub mod database;
pub mod errors;
pub mod gauges;
pub mod history;
pub mod jobs;
pub mod locks;
pub mod machines;
pub mod policies;
pub mod queue;
pub mod regressions;
pub mod resuming;
mod search;
pub mod sweeps;
pub mod tokens;
pub mod tuning;
