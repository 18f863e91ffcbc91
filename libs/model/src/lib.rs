//! Plans, jobs and results. Nothing here does I/O.
//!
//! Released JSON never changes its meaning. A plain record is its own JSON, so a field added to one needs a default.
//! A type whose shape differs from its JSON has that form in `wire`, which nothing else sees.

pub mod arch;
pub mod artifact;
pub mod breakdown;
pub mod build;
pub mod change;
pub mod cores;
pub mod event;
pub mod evidence;
mod extensions;
pub mod failure;
pub mod figures;
pub mod finding;
pub mod fleet;
pub mod history;
pub mod import;
pub mod job_feature;
mod keyword;
pub mod language;
pub mod machine;
pub mod model_check;
mod narrow;
pub mod native;
pub mod needs;
pub mod note;
pub mod origin;
pub mod param;
pub mod plan;
pub mod policy;
pub mod problem;
pub mod program;
pub mod ranking;
pub mod regression;
pub mod report;
pub mod revision;
pub mod rewritten;
pub mod run;
pub mod sample;
pub mod sweep;
pub mod target;
pub mod text;
pub mod tolerance;
pub mod tuning;
mod validate;
mod verdict;
mod wire;
pub mod workload;
