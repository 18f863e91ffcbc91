//! Learns policies from recorded sweeps, scores them, checks them against newer data, and writes them as C++.

pub mod cases;
pub mod check;
mod conditions;
pub mod cpp;
pub mod evaluate;
mod ladder;
pub mod learn;
pub mod outcome;
mod search;
pub mod second_opinion;
mod versioning;
