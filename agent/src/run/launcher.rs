//! One side of a comparison: its executables, and the limits under which they run.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_host::command::{self, Ended, Started};
use payoff_host::descendants::Mark;
use payoff_host::machine::Core;
use payoff_model::failure::Side;
use payoff_model::run::RunJob;
use payoff_model::text::shell_line;
use payoff_toolchain::bundle::Unpacked;

use super::emulator::Emulator;
use super::illegal::Illegal;

/// What QEMU needs beside the kernel's own memory.
const EMULATOR_BYTES: u64 = 512 << 20;

/// The baseline or the variant, and how to start it.
pub struct Launcher<'a> {
    pub role: Side,
    pub job: &'a RunJob,
    pub executables: &'a Unpacked,
    pub emulator: Option<&'a Emulator>,
    pub core: Core,
    /// Whatever bears it ends with the job.
    pub mark: Mark,
    /// Where to save an executable for a reproducer. Without it, the reproducer fetches one from the farm.
    pub cache: Option<&'a Cache>,
}

fn limit(child: &impl Started, resource: libc::__rlimit_resource_t, most: u64) {
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: the pointer is to a local. The call fails only if the child is gone or a lower limit holds.
    unsafe { libc::prlimit(child.pid().as_raw(), resource, &raw const limit, std::ptr::null_mut()) };
}

impl Launcher<'_> {
    pub fn memory_bytes(&self) -> u64 {
        u64::from(self.job.memory_mb) << 20
    }

    /// The `words` around a layout's executable, for a person to run.
    pub fn command_line(&self, layout: usize, words: impl FnOnce(String) -> Vec<String>) -> Result<String> {
        const HOLE: &str = "PAYOFF_EXECUTABLE";
        let executable = match self.cache {
            Some(cache) => shell_line([&self.executables.save(layout, cache)?.display().to_string()]),
            None => format!("\"$(payoff executable {})\"", self.executables.address(layout)?),
        };
        Ok(shell_line(&words(HOLE.into())).replacen(HOLE, &executable, 1))
    }

    pub fn confine(&self, child: &impl Started, file_bytes: u64) {
        limit(child, libc::RLIMIT_DATA, self.memory_bytes() + self.emulator.map_or(0, |_| EMULATOR_BYTES));
        limit(child, libc::RLIMIT_FSIZE, file_bytes);
        limit(child, libc::RLIMIT_CORE, 0);
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.job.timeout_seconds)
    }

    /// `last_words` may name an illegal instruction.
    pub fn describe_death(&self, ended: &Ended, last_words: &[u8]) -> String {
        let death = command::describe(ended.status);
        if ended.peak_bytes > Some(self.memory_bytes() / 4 * 3) {
            format!("ran out of memory (its `memory_mb` is {}) and {death}", self.job.memory_mb)
        } else if ended.status.signal() == Some(libc::SIGILL) {
            let illegal = Illegal::identify(self.job.target.arch, last_words);
            let more = self.emulator.map(|emulator| emulator.explain(&illegal)).unwrap_or_default();
            format!("{death} at {illegal}{more}")
        } else {
            death
        }
    }
}
