//! This machine: its cores, its cache, and the processes that payoff starts on it.

pub mod cache;
pub mod command;
pub mod descendants;
pub mod home;
pub mod machine;
pub mod orphans;
pub mod processes;
pub mod scheduling;
pub mod signals;
pub mod spawn;
pub mod trim;
pub mod user_file;
pub mod whole_file;
