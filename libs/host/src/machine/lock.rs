//! Keeps builds away from measurements, across every payoff process on the machine.

use std::fs::File;

use anyhow::{Context, Result};

use super::cores::Core;

/// Every user can lock these, and nobody has to create or clean them.
const MACHINE: &str = "/sys/devices/system/cpu";
/// Held while waiting for the machine, so that overlapping builds cannot starve a measurement.
const TURNSTILE: &str = "/sys/devices/system";

/// Released when dropped, or when the process dies.
pub struct MachineLock {
    _held: File,
}

fn open(path: &str) -> Result<File> {
    File::open(path).with_context(|| format!("cannot open {path}"))
}

impl MachineLock {
    fn in_turn(lock: fn(&File) -> std::io::Result<()>) -> Result<Self> {
        let (turnstile, file) = (open(TURNSTILE)?, open(MACHINE)?);
        turnstile.lock()?;
        lock(&file)?;
        Ok(Self { _held: file })
    }

    /// For building and emulating, which may share the machine with each other.
    pub fn shared() -> Result<Self> {
        Self::in_turn(File::lock_shared)
    }

    pub fn exclusive() -> Result<Self> {
        Self::in_turn(File::lock)
    }

    /// The scheduler keeps builds off an isolated core, so measuring there needs only that core.
    pub fn for_measuring(core: Core) -> Result<Self> {
        if !core.isolated {
            return Self::exclusive();
        }
        let file = open(&format!("{MACHINE}/cpu{}", core.cpu))?;
        file.lock()?;
        Ok(Self { _held: file })
    }
}
