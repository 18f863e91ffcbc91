//! Sums up, slices, judges and learns from recorded comparisons. It does no I/O.
//!
//! Comparisons are grouped and joined in [`frame`], the only user of polars.

pub mod causes;
pub mod changes;
pub mod compile_ratios;
pub mod faults;
pub mod frame;
pub mod gate;
pub mod group;
pub mod headline;
pub mod line_figures;
pub mod policy;
pub mod ranking;
pub mod reproduce;
pub mod rewritten;
pub mod setup;
pub mod side_by_side;
pub mod slice;
pub mod summary;
pub mod top_ups;
