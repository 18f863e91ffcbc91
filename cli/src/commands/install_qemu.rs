use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use payoff_agent::run::qemu::INSTALLER;

/// Becomes the script, which may ask for sudo's password.
pub fn install_qemu() -> Result<ExitCode> {
    Err(Command::new("bash").args(["-c", INSTALLER]).exec()).context("cannot start bash")
}
