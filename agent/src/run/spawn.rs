//! Starts a kernel or a program, which bears its run's mark from its first instruction.
//!
//! `Command` could set the mark only after a fork, whose cost a program would be charged. Even without
//! one, it takes over a hundred system calls more, and a comparison starts hundreds of kernels.

use std::ffi::CString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use nix::errno::Errno;
use nix::sched::{CloneFlags, clone};
use nix::unistd::Pid;
use payoff_host::command;
use payoff_host::descendants::Mark;

const STACK_BYTES: usize = 64 << 10;

/// In a process group of its own, so that Ctrl-C is not taken for a crash, and with no environment. `words` begin with the name that it sees.
pub fn spawn(
    program: &str,
    words: &[String],
    folder: Option<&Path>,
    streams: &[File; 3],
    mark: Mark,
) -> Result<Pid> {
    let program = CString::new(program)?;
    let folder = folder.map(|folder| CString::new(folder.as_os_str().as_bytes())).transpose()?;
    let words = words.iter().map(|word| CString::new(word.as_str())).collect::<Result<Vec<_>, _>>()?;
    let environment = [std::ptr::null()];
    let arguments: Vec<_> = words.iter().map(|word| word.as_ptr()).chain(environment).collect();
    let mut error = None;
    let become_program = || {
        mark.put_on(Pid::from_raw(0));
        // SAFETY: the strings, and the two lists that end in null, outlive these calls.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            if libc::setpgid(0, 0) == 0
                && libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0
                && streams.iter().zip(0..).all(|(file, number)| libc::dup2(file.as_raw_fd(), number) >= 0)
                && folder.iter().all(|folder| libc::chdir(folder.as_ptr()) == 0)
            {
                libc::execve(program.as_ptr(), arguments.as_ptr(), environment.as_ptr());
            }
        }
        error = Some(Errno::last());
        1
    };
    let (flags, mut stack) = (CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK, vec![0; STACK_BYTES]);
    // SAFETY: the child only makes system calls, and this thread waits until it has left this memory.
    let pid = unsafe { clone(Box::new(become_program), &mut stack, flags, Some(libc::SIGCHLD)) }?;
    match error {
        None => Ok(pid),
        Some(error) => command::end(&pid).and(Err(error.into())),
    }
}
