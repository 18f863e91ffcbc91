//! Sums up, slices, judges and learns from recorded comparisons. The only crate that uses polars, and it does no I/O.

pub mod frame;
pub mod gate;
pub mod headline;
pub mod policy;
pub mod slice;
