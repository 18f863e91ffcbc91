//! The agent: takes jobs from a coordinator, builds kernels, and checks, measures and counts them.

pub mod build;
pub mod cache;
pub mod command;
pub mod machine;
mod machine_lock;
pub mod run;
pub mod toolchain;
pub mod worker;
