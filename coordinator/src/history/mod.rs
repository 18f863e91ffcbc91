//! Series across revisions: their lines, and their regressions.

mod lines;
mod observing;
mod regressions;
mod rises;
mod tracking;

pub use crate::store::history::LineFilter;
pub use crate::store::regressions::RegressionFilter;
