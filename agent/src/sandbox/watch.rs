//! Holds all of a sandbox's processes, together, to its limits.

use std::process::Child;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;
use nix::unistd::Pid;
use payoff_host::command::{self, exits_within};
use payoff_host::processes::{self, Newcomers};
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

fn resident_bytes(pid: Pid) -> Option<u64> {
    processes::memory_bytes(pid, "VmRSS")
}

impl Limits {
    /// Returns when the sandbox has ended, or must be. A broken limit is a [`Fault`].
    pub(super) fn watch(
        self,
        sandbox: &Child,
        mut newcomers: Newcomers,
        abort: &CancellationToken,
    ) -> Result<()> {
        let started = Instant::now();
        while !exits_within(sandbox, INTERVAL)? {
            ensure!(!abort.is_cancelled(), "the job is no longer this agent's");
            // In a PID namespace no orphan leaves the tree.
            let family = newcomers.family(command::pid(sandbox))?;
            let excess = if started.elapsed() > self.time {
                format!(
                    "ran for more than {} (the agent's --job-time)",
                    humantime::format_duration(self.time)
                )
            } else if family.len() as u64 > MOST_PROCESSES {
                format!("started more than {MOST_PROCESSES} processes")
            } else if family.into_iter().filter_map(resident_bytes).sum::<u64>() > self.memory.0 {
                format!("used more than {} of memory (the agent's --job-memory)", self.memory)
            } else {
                continue;
            };
            bail!(Fault::new(FailureKind::Limit, format!("the job {excess}")));
        }
        Ok(())
    }
}
