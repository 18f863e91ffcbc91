//! Finds compilers, and builds workloads with them. It knows nothing of farms.

pub mod build;
pub mod bundle;
pub mod compiler;
pub mod hand_over;
pub mod snapshot;
pub mod sources;
pub mod spelled;
pub mod survey;
