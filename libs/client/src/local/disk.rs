//! Tells when the private Postgres has run out of room. It then just hangs up, and cannot even log why.

use std::path::Path;

use anyhow::anyhow;

const MIB: u64 = 1 << 20;
/// Postgres takes its log 16 MiB at a time, and a new cluster about 40 MiB, so it fails with room left.
const TOO_LITTLE_BYTES: u64 = 48 * MIB;

fn free_bytes(folder: &Path) -> Option<u64> {
    // A file system that does not count its room says that it has no blocks.
    let disk = nix::sys::statvfs::statvfs(folder).ok().filter(|disk| disk.blocks() > 0)?;
    Some(disk.blocks_available().saturating_mul(disk.fragment_size()))
}

/// So little room is left that it is the likely cause of a failure.
pub fn is_nearly_full(folder: &Path) -> bool {
    free_bytes(folder).is_some_and(|free| free < TOO_LITTLE_BYTES)
}

pub fn is_full(folder: &Path) -> bool {
    free_bytes(folder).is_some_and(|free| free < MIB)
}

pub fn full_error(folder: &Path) -> anyhow::Error {
    anyhow!(
        "no space left for the database: the disk that holds {} is full, with {} MiB free; \
         make room, or put PAYOFF_HOME on another disk",
        folder.display(),
        free_bytes(folder).unwrap_or(0) / MIB
    )
}

/// Puts a full disk in place of its symptom.
pub fn explain(folder: &Path, error: anyhow::Error) -> anyhow::Error {
    if !is_nearly_full(folder) {
        return error;
    }
    tracing::debug!("on a full disk: {error:#}");
    full_error(folder)
}
