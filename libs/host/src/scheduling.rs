//! Lets a thread hand its core to other processes in slices, and get it back on time. No privilege is needed.
//!
//! Otherwise a slice of 0.5 ms often lasts until the next tick, up to 4 ms later. Kernels before 6.12 ignore
//! the lengths that are asked for here.

use nix::unistd::Pid;

const SHORTEST_SLICE_NS: u64 = 100_000;
const LONGEST_SLICE_NS: u64 = 100_000_000;
const THIS_THREAD: Pid = Pid::from_raw(0);

fn attributes_of(pid: Pid) -> Option<libc::sched_attr> {
    // SAFETY: zero is a valid `sched_attr`, and the call gets a local of the size that it is told.
    unsafe {
        let mut found: libc::sched_attr = std::mem::zeroed();
        let size = size_of_val(&found);
        (libc::syscall(libc::SYS_sched_getattr, pid.as_raw(), &raw mut found, size, 0) == 0).then_some(found)
    }
}

/// A policy or a raised priority that the user chose is left alone.
fn change(pid: Pid, changed: impl FnOnce(libc::sched_attr) -> libc::sched_attr) {
    let is_usual =
        |now: &libc::sched_attr| now.sched_policy == libc::SCHED_OTHER as u32 && now.sched_nice >= 0;
    if let Some(wanted) = attributes_of(pid).filter(is_usual).map(changed) {
        // SAFETY: the pointer is to a local that holds its own size. A refusal only loosens the slices.
        unsafe { libc::syscall(libc::SYS_sched_setattr, pid.as_raw(), &raw const wanted, 0) };
    }
}

/// For the thread that hands the core out. Linux lets a thread that wakes go ahead of those with longer slices.
pub fn wake_promptly() {
    // Children must not inherit the short slice.
    let sched_flags = libc::SCHED_FLAG_RESET_ON_FORK as u64;
    change(THIS_THREAD, |now| libc::sched_attr { sched_runtime: SHORTEST_SLICE_NS, sched_flags, ..now });
}

/// For a process that is handed the core. When it is continued, it must not go ahead of that thread, which has yet
/// to set its timer. Its share of the core stays the same.
pub fn give_way(pid: Pid) {
    let sched_policy = libc::SCHED_BATCH as u32;
    change(pid, |now| libc::sched_attr { sched_policy, sched_runtime: LONGEST_SLICE_NS, ..now });
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::command;

    #[test]
    fn a_process_gives_way_at_its_own_priority_unless_it_has_a_policy() {
        let after_giving_way = |sched_policy: i32| {
            let child = Command::new("sleep").arg("60").spawn().unwrap();
            let pid = command::pid(&child);
            change(pid, |now| libc::sched_attr { sched_policy: sched_policy as u32, sched_nice: 19, ..now });
            give_way(pid);
            let now = attributes_of(pid).unwrap();
            nix::sys::signal::kill(pid, nix::sys::signal::SIGKILL).unwrap();
            child.wait_with_output().unwrap();
            (now.sched_policy.cast_signed(), now.sched_nice)
        };
        assert_eq!(after_giving_way(libc::SCHED_OTHER), (libc::SCHED_BATCH, 19));
        assert_eq!(after_giving_way(libc::SCHED_IDLE).0, libc::SCHED_IDLE);
    }
}
