//! Series across revisions: their lines, and their regressions.

mod filing;
mod lines;
mod observing;
mod regressions;
mod tracking;

pub use self::filing::Decision;
pub use crate::store::history::LineFilter;
pub use crate::store::regressions::RegressionFilter;
