//! The coordinator: expands sweeps into jobs, hands them to agents, and records the results.
//!
//! All its state is in Postgres. What it holds in memory only saves queries.

pub mod access;
mod coordinator;
pub mod history;
mod importing;
mod memory;
mod reading;
mod resuming;
mod scheduling;
pub mod server;
mod service;
mod startup;
mod status;
mod store;
mod sweeps;
mod tokens;
mod types;

pub use self::coordinator::{Coordinator, Settings};
pub use self::reading::listing;
pub use self::reading::report::Extent;
pub use self::store::database::{Holdings, database_holdings, is_unused_database};
pub use self::store::errors::is_passing;
pub use self::store::resuming::Interrupted;
pub use self::store::tokens::TokenRecord;
