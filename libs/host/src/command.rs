//! Runs a compiler or another tool, within limits, as a command that a person could repeat.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use payoff_model::failure::Fault;
use payoff_model::text::{diagnostic, shell_line};

use crate::descendants::Descendants;
use crate::spawn::{Program, Spawn};

pub const TIME_LIMIT: Duration = Duration::from_mins(5);
const MEMORY_LIMIT: u64 = 8 << 30;
const FILE_LIMIT: u64 = 1 << 30;
const NOTHING: &str = "/dev/null";

#[derive(Clone, Debug)]
pub struct Tool {
    words: Vec<String>,
    folder: Option<PathBuf>,
    time_limit: Duration,
    keeps_stdout: bool,
    ends_descendants: bool,
}

/// How a user's program expects to be run.
pub struct Process {
    /// Its `argv[0]`.
    pub name: String,
    /// The whole of it.
    pub environment: Vec<(OsString, OsString)>,
    pub stdin: Option<PathBuf>,
    pub stdout: Option<PathBuf>,
    pub exit_status: u8,
}

pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub cpu_time: Duration,
}

pub fn memory_file() -> Result<File> {
    Ok(memfd_create("payoff", MFdFlags::MFD_CLOEXEC)?.into())
}

/// A path by which this process's children can open one of its files.
pub fn path_for_children(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

pub fn read_back(mut file: &File) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut content)?;
    Ok(content)
}

impl Process {
    /// `printed` takes what has no file of its own.
    fn streams(&self, printed: &File, errors: &File) -> io::Result<[File; 3]> {
        let stdin = File::open(self.stdin.as_deref().unwrap_or(Path::new(NOTHING)))?;
        Ok([
            stdin,
            self.stdout.as_ref().map_or_else(|| printed.try_clone(), File::create)?,
            errors.try_clone()?,
        ])
    }
}

impl Tool {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            words: Vec::new(),
            folder: None,
            time_limit: TIME_LIMIT,
            keeps_stdout: true,
            ends_descendants: false,
        }
        .arg(program)
    }

    #[must_use]
    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().to_string_lossy().into_owned());
        self
    }

    #[must_use]
    pub fn args(self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        words.into_iter().fold(self, Self::arg)
    }

    #[must_use]
    pub fn within(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    #[must_use]
    pub fn limited_to(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    #[must_use]
    pub fn without_stdout(self) -> Self {
        Self { keeps_stdout: false, ..self }
    }

    /// For the user's own code. A compiler may leave a cache's server running.
    #[must_use]
    pub fn ending_descendants(self) -> Self {
        Self { ends_descendants: true, ..self }
    }

    pub fn line(&self) -> String {
        let command = shell_line(&self.words);
        match &self.folder {
            Some(folder) => format!("cd {} && {command}", shell_line([&folder.display().to_string()])),
            None => command,
        }
    }

    /// A tool that fails, or cannot be started, gives a [`Fault`].
    pub fn run(&self) -> Result<Output> {
        let (name, environment) = (self.words[0].clone(), std::env::vars_os().collect());
        self.run_as(&Process { name, environment, stdin: None, stdout: None, exit_status: 0 })
    }

    fn start(
        &self,
        process: &Process,
        streams: &[File; 3],
        descendants: Option<&Descendants>,
    ) -> io::Result<Pid> {
        let variable =
            |(name, value): &(OsString, OsString)| [name.as_os_str(), value].join(OsStr::new("=")).into_vec();
        let spawn = Spawn {
            program: Program::Command(&self.words[0]),
            words: &[std::slice::from_ref(&process.name), &self.words[1..]].concat(),
            environment: &Vec::from_iter(process.environment.iter().map(variable)),
            folder: self.folder.as_deref(),
            streams,
        };
        let prepare = || {
            if let Some(descendants) = descendants {
                descendants.mark.put_on(Pid::from_raw(0));
            }
            // These fail only where a lower limit already holds.
            let _ = setrlimit(Resource::RLIMIT_DATA, MEMORY_LIMIT, MEMORY_LIMIT);
            let _ = setrlimit(Resource::RLIMIT_FSIZE, FILE_LIMIT, FILE_LIMIT);
        };
        // SAFETY: the closure makes system calls only.
        unsafe { spawn.start(prepare) }
    }

    pub fn run_as(&self, process: &Process) -> Result<Output> {
        let name = Path::new(&self.words[0]).file_name().unwrap_or_default().display();
        let failure = |error: String| Fault::tool(error).shown_by(self.line());
        let (stdout, stderr) = (memory_file()?, memory_file()?);
        let printed = if self.keeps_stdout { stdout.try_clone()? } else { File::create(NOTHING)? };
        let descendants = self.ends_descendants.then(Descendants::watch);
        let child = process
            .streams(&printed, &stderr)
            .and_then(|streams| self.start(process, &streams, descendants.as_ref()));
        let child = child.map_err(|error| failure(format!("cannot start {name}: {error}")))?;
        let in_time = exits_within(&child, self.time_limit);
        let ended = end(&child)?;
        let stderr = read_back(&stderr)?;
        if !in_time? {
            return Err(failure(format!(
                "{name} did not finish in {} s",
                self.time_limit.as_secs_f64().ceil()
            ))
            .into());
        }
        if ended.status.code() != Some(process.exit_status.into()) {
            let error = format!("{name} {}\n{}", describe(ended.status), diagnostic(&stderr));
            // A full disk or an outside kill says nothing about the user's code.
            let is_machines_fault =
                error.contains("No space left on device") || ended.status.signal() == Some(libc::SIGKILL);
            anyhow::ensure!(!is_machines_fault, error);
            return Err(failure(error.trim_end().to_owned()).into());
        }
        Ok(Output { stdout: read_back(&stdout)?, stderr, cpu_time: ended.cpu_time })
    }

    pub fn stdout_text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?.stdout).into_owned())
    }
}

/// "exited with status 1", "crashed with SIGSEGV"
pub fn describe(status: ExitStatus) -> String {
    match status.signal().map(Signal::try_from) {
        Some(Ok(signal)) => format!("crashed with {signal}"),
        _ => format!("exited with status {}", status.code().unwrap_or(-1)),
    }
}

pub fn pid(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

/// A child of this process that has not been collected.
pub trait Started {
    fn pid(&self) -> Pid;
}

impl Started for Child {
    fn pid(&self) -> Pid {
        pid(self)
    }
}

impl Started for Pid {
    fn pid(&self) -> Pid {
        *self
    }
}

pub fn exits_within(child: &impl Started, limit: Duration) -> Result<bool> {
    // SAFETY: the call takes no pointer, and the descriptor that it returns is ours alone.
    let handle = unsafe {
        let descriptor =
            nix::errno::Errno::result(libc::syscall(libc::SYS_pidfd_open, child.pid().as_raw(), 0))?;
        OwnedFd::from_raw_fd(descriptor as i32)
    };
    loop {
        match ppoll(&mut [PollFd::new(handle.as_fd(), PollFlags::POLLIN)], Some(limit.into()), None) {
            Err(nix::errno::Errno::EINTR) => {}
            ready => return Ok(ready? > 0),
        }
    }
}

pub struct Ended {
    pub status: ExitStatus,
    pub cpu_time: Duration,
    /// None if it stayed below this process's own peak, which a child's figure starts from.
    pub peak_bytes: Option<u64>,
}

/// Kills whatever is left of a child's process group, and collects the child.
pub fn end(child: &impl Started) -> Result<Ended> {
    let _ = killpg(child.pid(), Signal::SIGKILL);
    let mut status = 0;
    // SAFETY: zero is a valid `rusage`, and both pointers are to locals.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        nix::errno::Errno::result(libc::wait4(child.pid().as_raw(), &raw mut status, 0, &raw mut usage))
            .context("cannot wait for a child process")?;
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok(Ended {
        status: ExitStatus::from_raw(status),
        cpu_time: duration(usage.ru_utime) + duration(usage.ru_stime),
        peak_bytes: (usage.ru_maxrss > getrusage(UsageWho::RUSAGE_SELF)?.max_rss())
            .then_some(usage.ru_maxrss as u64 * 1024),
    })
}
