//! The agent: takes jobs from a coordinator, builds kernels, and checks, measures and counts them.

pub mod build;
pub mod cache;
pub mod command;
pub mod home;
pub mod machine;
pub mod run;
pub mod sandbox;
pub mod service;
pub mod survey;
pub mod task;
pub mod toolchain;
pub mod trim;
pub mod worker;
