//! Finds compilers, and builds workloads with them. It knows nothing of farms.

pub mod build;
pub mod bundle;
pub mod compiler;
pub mod survey;
