//! Reads what Linux says of this machine.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use payoff_model::arch::Arch;

pub fn host_arch() -> Result<Arch> {
    Arch::try_from(std::env::consts::ARCH.to_owned()).map_err(|message| anyhow!(message))
}

pub fn read_line(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.replace('\0', " ").trim().to_owned())
}

pub fn cpuinfo_text() -> Result<String> {
    fs::read_to_string("/proc/cpuinfo").context("cannot read /proc/cpuinfo")
}

/// "0-2,5" is 0, 1, 2 and 5.
pub(super) fn cpu_list(file: &Path) -> Vec<usize> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    read_line(file).unwrap_or_default().split(',').filter_map(range).flatten().collect()
}
