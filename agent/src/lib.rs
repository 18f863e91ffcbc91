//! The agent: takes jobs from a coordinator, builds workloads, and checks, measures and counts them.

pub mod run;
pub mod sandbox;
pub mod self_test;
pub mod survey;
pub mod task;
pub mod worker;
