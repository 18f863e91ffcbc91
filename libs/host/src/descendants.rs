//! Ends everything that the user's code starts, even if it leaves its process group or payoff is killed.
//!
//! A process is marked with a random value of a limit that Linux does not enforce, and its descendants
//! inherit that. A shell waits for a pipe from payoff to close, and then kills all that bear the mark.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::unistd::Pid;

use crate::spawn::{Program, Spawn};

/// It looks again for those that were born meanwhile. The dead may stay listed.
const SCRIPT: &str = r#"read -r nothing
before=
while marked=$(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits); [ "$marked" != "$before" ]; do
  for file in $marked; do
    file=${file#/proc/}
    kill -9 "${file%/limits}"
  done
  before=$marked
done"#;

/// The soft limit tells whose a process is, and the hard one which of that owner's families it is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    owner: u64,
    family: u64,
}

impl Mark {
    /// The same owner's mark, by which one process and its descendants can be told from the others.
    #[must_use]
    pub fn for_family(self, family: u64) -> Self {
        Self { family, ..self }
    }

    /// Marks a process, of which 0 is this one. It makes one system call, so it may run before an exec.
    pub fn put_on(self, pid: Pid) {
        let limit = libc::rlimit { rlim_cur: self.owner, rlim_max: self.owner + self.family };
        // SAFETY: the pointer is to a local. The call fails only if the process is gone or a lower limit holds.
        unsafe { libc::prlimit(pid.as_raw(), libc::RLIMIT_LOCKS, &raw const limit, std::ptr::null_mut()) };
    }

    /// Starts a kernel or a program that bears it, with no environment.
    pub fn spawn(
        self,
        program: &str,
        words: &[String],
        folder: Option<&Path>,
        streams: &[File; 3],
    ) -> io::Result<Pid> {
        let spawn = Spawn { program: Program::Exactly(program), words, environment: &[], folder, streams };
        // SAFETY: marking is one system call.
        unsafe { spawn.start(|| self.put_on(Pid::from_raw(0))) }
    }

    pub fn is_on(self, pid: Pid) -> bool {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a local, which a failed call leaves alone.
        unsafe { libc::prlimit(pid.as_raw(), libc::RLIMIT_LOCKS, std::ptr::null(), &raw mut limit) };
        (limit.rlim_cur, limit.rlim_max) == (self.owner, self.owner + self.family)
    }
}

/// The processes that bear its mark are killed when it is dropped, or this process ends.
pub struct Descendants {
    pub mark: Mark,
    /// None on a machine with no shell, where only process groups are ended.
    shell: Option<Child>,
}

impl Descendants {
    pub fn watch() -> Self {
        // Far from any limit that a person would set, and from "unlimited".
        let mark = RandomState::new().hash_one(std::process::id()) >> 2 | 1 << 62;
        // Its own group, so that what ends payoff's spares it.
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "payoff-descendants", &mark.to_string()])
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Self { mark: Mark { owner: mark, family: 0 }, shell: shell.ok() }
    }
}

impl Drop for Descendants {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.shell.as_mut().map(Child::wait);
    }
}
