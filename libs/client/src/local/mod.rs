//! A farm of one, on this machine: its coordinator, its agent and its database.

pub mod agent;
pub mod backup;
pub mod coordinator;
pub mod database;
mod disk;
pub mod keeper;
pub mod postgres;
pub mod resuming;
mod watchdog;
