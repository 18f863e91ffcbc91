//! Collects the processes that a program leaves behind, so that their time is counted as its own.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use nix::sys::prctl::set_child_subreaper;
use nix::sys::signal::{Signal, kill};

use crate::descendants::Mark;
use crate::{command, processes};

static ADOPTERS: Mutex<usize> = Mutex::new(0);

/// While one of these lives, a descendant whose parent has ended becomes this process's child.
pub struct Orphans(());

impl Orphans {
    pub fn adopt() -> Result<Self> {
        let mut adopters = ADOPTERS.lock().unwrap_or_else(PoisonError::into_inner);
        set_child_subreaper(true)?;
        *adopters += 1;
        Ok(Self(()))
    }

    /// Ends those that bear `mark`, and gives the CPU time that they had used.
    pub fn end(&self, mark: Mark) -> Result<Duration> {
        let mut cpu_time = Duration::ZERO;
        loop {
            let killed = Vec::from_iter(
                processes::all()?.filter(|&pid| mark.is_on(pid) && kill(pid, Signal::SIGKILL).is_ok()),
            );
            // One whose parent is still dying is not ours to collect until the next pass.
            let ended = Vec::from_iter(killed.iter().filter_map(|pid| command::end(pid).ok()));
            if ended.is_empty() {
                return Ok(cpu_time);
            }
            cpu_time += ended.iter().map(|ended| ended.cpu_time).sum();
        }
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        let mut adopters = ADOPTERS.lock().unwrap_or_else(PoisonError::into_inner);
        *adopters -= 1;
        let _ = set_child_subreaper(*adopters > 0);
    }
}
