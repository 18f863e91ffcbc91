//! Plain data that the store and the modules above it share. Nothing here does I/O.

pub mod abilities;
pub mod agent;
pub mod job;
pub mod rise;
pub mod sweep;
