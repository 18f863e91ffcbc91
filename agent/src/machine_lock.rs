//! Keeps builds away from measurements, across every payoff process on the machine.

use std::fs::File;

use anyhow::{Context, Result};

use crate::machine::Core;

/// Every user can lock these, and nobody has to create or clean them.
const MACHINE: &str = "/sys/devices/system/cpu";

/// Released when dropped, or when the process dies.
pub struct MachineLock {
    _held: File,
}

fn open(path: &str) -> Result<File> {
    File::open(path).with_context(|| format!("cannot open {path}"))
}

impl MachineLock {
    /// For building and emulating, which may share the machine with each other.
    pub fn shared() -> Result<Self> {
        let file = open(MACHINE)?;
        file.lock_shared()?;
        Ok(Self { _held: file })
    }

    /// The scheduler keeps builds off an isolated core, so measuring there needs only that core.
    pub fn for_measuring(core: Core) -> Result<Self> {
        let file = if core.isolated { open(&format!("{MACHINE}/cpu{}", core.cpu))? } else { open(MACHINE)? };
        file.lock()?;
        Ok(Self { _held: file })
    }
}
