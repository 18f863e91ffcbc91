//! Starts a process that is limited or marked from its first instruction.
//!
//! `Command` could do that only after a fork, which copies this process's page tables, at a cost that a program would be
//! charged. Even without one, it takes over a hundred system calls more, and a comparison starts hundreds of kernels.

use std::ffi::{CString, c_char};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::sched::{CloneFlags, clone};
use nix::unistd::Pid;

use crate::command;

const STACK_BYTES: usize = 64 << 10;

pub enum Program<'a> {
    /// An executable at this path.
    Exactly(&'a str),
    /// What a shell would start for this word.
    Command(&'a str),
}

pub struct Spawn<'a> {
    pub program: Program<'a>,
    /// They begin with the name that it sees.
    pub words: &'a [String],
    /// The whole of it, as `NAME=VALUE`.
    pub environment: &'a [Vec<u8>],
    pub folder: Option<&'a Path>,
    pub streams: &'a [File; 3],
}

fn c_strings(texts: &[impl AsRef<[u8]>]) -> io::Result<Vec<CString>> {
    texts.iter().map(|text| Ok(CString::new(text.as_ref())?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

impl Spawn<'_> {
    /// In a process group of its own, so that Ctrl-C is not taken for a crash. It dies with this thread.
    ///
    /// # Safety
    ///
    /// The child calls `prepare` in this process's memory, so that may only make system calls.
    pub unsafe fn start(&self, prepare: impl Fn()) -> io::Result<Pid> {
        let (program, execute): (_, unsafe extern "C" fn(_, _, _) -> _) = match self.program {
            Program::Exactly(path) => (CString::new(path)?, libc::execve),
            Program::Command(word) => (CString::new(word)?, libc::execvpe),
        };
        let folder = self.folder.map(|folder| CString::new(folder.as_os_str().as_bytes())).transpose()?;
        let (words, environment) = (c_strings(self.words)?, c_strings(self.environment)?);
        let (arguments, variables, mut error) = (pointers(&words), pointers(&environment), None);
        let become_program = || {
            prepare();
            // SAFETY: the strings, and the two lists that end in null, outlive these calls.
            unsafe {
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                if libc::setpgid(0, 0) == 0
                    && libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0
                    && self
                        .streams
                        .iter()
                        .zip(0..)
                        .all(|(file, number)| libc::dup2(file.as_raw_fd(), number) >= 0)
                    && folder.iter().all(|folder| libc::chdir(folder.as_ptr()) == 0)
                {
                    execute(program.as_ptr(), arguments.as_ptr(), variables.as_ptr());
                }
            }
            error = Some(Errno::last());
            1
        };
        // To hand a script to the shell, the C library copies its arguments to the stack.
        let mut stack = vec![0; STACK_BYTES + size_of_val(&arguments[..])];
        let flags = CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK;
        // SAFETY: the child only makes system calls, and this thread waits until it has left this memory.
        let pid = unsafe { clone(Box::new(become_program), &mut stack, flags, Some(libc::SIGCHLD)) }?;
        let Some(error) = error else { return Ok(pid) };
        command::end(&pid).map_err(io::Error::other)?;
        Err(error.into())
    }
}
