//! Builds reports, findings and agents for tests, so that most need no database or compiler.

pub mod agents;
pub mod findings;
mod report;

pub use self::report::ReportBuilder;
