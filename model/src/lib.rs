//! Sweeps, jobs and results. Nothing here does I/O.
//!
//! These types are also the JSON documents that cross gRPC and sit in Postgres,
//! so a field added later needs a default.

pub mod build;
pub mod cores;
pub mod event;
pub mod figures;
pub mod fleet;
pub mod history;
pub mod import;
pub mod lit_test;
pub mod machine;
mod narrow;
pub mod native;
pub mod param;
pub mod plan;
pub mod policy;
pub mod program;
pub mod report;
pub mod revision;
pub mod run;
pub mod sample;
pub mod sweep;
pub mod sweep_file;
pub mod text;
mod validate;
