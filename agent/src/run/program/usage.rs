//! What a program's process has used, as it is read between its slices.

use std::ops::Add;
use std::time::Duration;

use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;
use payoff_host::processes;

/// Linux forgets a process's own peak when it ends, so that is read after each stretch of this much CPU time.
const BETWEEN_READINGS: Duration = Duration::from_millis(8);
/// The time that a process needs to end, beyond what its clock last showed, is less than this.
const TIME_TO_END: Duration = Duration::from_millis(2);

/// The most memory that a run held. The unknown counts as the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Footprint {
    Bytes(u64),
    Unknown,
}

impl Footprint {
    /// Only data that is used twice gains from a cache, and that is at most half of what a process reads and writes.
    pub fn of_files(pid: Pid) -> Self {
        processes::transferred_bytes(pid).map_or(Self::Unknown, |bytes| Self::Bytes(bytes / 2))
    }

    /// Whether one is known to be clearly larger. Two runs of one program differ by a few hundred kilobytes.
    pub fn is_unlike(self, other: Self) -> bool {
        const CLEAR_BYTES: u64 = 1 << 20;
        let (Self::Bytes(one), Self::Bytes(other)) = (self, other) else { return false };
        one.abs_diff(other) > CLEAR_BYTES.max(one.min(other) / 4)
    }
}

impl Default for Footprint {
    fn default() -> Self {
        Self::Bytes(0)
    }
}

impl Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Bytes(one), Self::Bytes(other)) => Self::Bytes(one + other),
            _ => Self::Unknown,
        }
    }
}

/// Without its children's.
#[derive(Default)]
pub struct Usage {
    cpu_time: Duration,
    peak_bytes: u64,
    next_reading: Duration,
}

impl Usage {
    /// Gives the CPU time of the slice that has just ended. A reading that fails only loosens the pairing, so it counts as none.
    pub fn after_slice(&mut self, pid: Pid) -> Duration {
        let now = clock_getcpuclockid(pid).and_then(ClockId::now).map_or(self.cpu_time, Duration::from);
        if now >= self.next_reading {
            self.peak_bytes = self.peak_bytes.max(processes::memory_bytes(pid, "VmHWM").unwrap_or_default());
            self.next_reading = now + BETWEEN_READINGS;
        }
        now.saturating_sub(std::mem::replace(&mut self.cpu_time, now))
    }

    /// For a process that has ended, and had this CPU time with its children, whose memory is not watched.
    pub fn footprint(&self, with_children: Duration) -> Footprint {
        if with_children > self.cpu_time + TIME_TO_END {
            Footprint::Unknown
        } else {
            Footprint::Bytes(self.peak_bytes)
        }
    }
}
