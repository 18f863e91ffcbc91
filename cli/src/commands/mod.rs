//! One module for each command.

pub mod calibrate;
pub mod doctor;
pub mod init;
pub mod list;
pub mod plugin;
pub mod run;
pub mod show;
pub mod studies;
