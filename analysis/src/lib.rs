//! Sums up and slices a sweep's comparisons. The only crate that uses polars, and it does no I/O.

pub mod frame;
pub mod headline;
pub mod slice;
