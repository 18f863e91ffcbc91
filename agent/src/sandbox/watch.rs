//! Holds all of a sandbox's processes, together, to its limits.

use std::fs;
use std::process::Child;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;
use payoff_host::command::exits_within;
use payoff_model::failure::{FailureKind, Fault};
use tokio_util::sync::CancellationToken;

pub const MOST_PROCESSES: u64 = 64;
/// Rare enough not to disturb a measurement on a machine of one core.
const INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Limits {
    pub memory: ByteSize,
    pub time: Duration,
}

/// A process and all below it. In a PID namespace no orphan leaves the tree.
fn family(root: u32) -> Vec<u32> {
    let (mut family, mut next) = (vec![root], 0);
    while let Some(pid) = family.get(next) {
        for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            family.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
        }
        next += 1;
    }
    family
}

fn resident(pid: u32) -> Option<ByteSize> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_once("\nVmRSS:")?.1.split_whitespace().next()?.parse().ok().map(ByteSize::kib)
}

impl Limits {
    /// Returns when the sandbox has ended, or must be. A broken limit is a [`Fault`].
    pub(super) fn watch(self, sandbox: &Child, abort: &CancellationToken) -> Result<()> {
        let started = Instant::now();
        while !exits_within(sandbox, INTERVAL)? {
            ensure!(!abort.is_cancelled(), "the job is no longer this agent's");
            let family = family(sandbox.id());
            let excess = if started.elapsed() > self.time {
                format!(
                    "ran for more than {} (the agent's --job-time)",
                    humantime::format_duration(self.time)
                )
            } else if family.len() as u64 > MOST_PROCESSES {
                format!("started more than {MOST_PROCESSES} processes")
            } else if family.into_iter().filter_map(resident).map(|size| size.0).sum::<u64>() > self.memory.0
            {
                format!("used more than {} of memory (the agent's --job-memory)", self.memory)
            } else {
                continue;
            };
            bail!(Fault::new(FailureKind::Limit, format!("the job {excess}")));
        }
        Ok(())
    }
}
