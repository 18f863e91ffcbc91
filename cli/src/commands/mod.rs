//! One module for each command, or for a few that belong together.

pub mod agents;
pub mod bisect;
pub mod calibrate;
pub mod compare;
pub mod corpus;
pub mod doctor;
pub mod executable;
pub mod export;
pub mod gate;
pub mod gc;
pub mod import;
pub mod install_qemu;
pub mod list;
pub mod plugin;
pub mod policy;
pub mod regressions;
pub mod report;
pub mod run;
pub mod schema;
pub mod serve;
pub mod show;
pub mod studies;
pub mod submit;
pub mod token;
pub mod watch;
