//! Does a task inside bubblewrap: no network, no sight of the agent or its files, and within limits.

pub mod inside;
pub mod refusal;
mod watch;

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use nix::unistd::Uid;
use payoff_host::command::{self, memory_file, read_back};
use payoff_host::processes::Newcomers;
use payoff_model::text::diagnostic;
use prost::Message;
use tokio_util::sync::CancellationToken;

use self::refusal::Refusal;
pub use self::watch::Limits;
use crate::task::{Envelope, Task};

/// Visible, and read-only.
const SYSTEM: [&str; 9] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc/alternatives", "/etc/ld.so.cache"];
const PROGRAM: &str = "/payoff/agent";
const CACHE: &str = "/payoff/cache";
const SCRATCH_BYTES: u64 = 1 << 30;
/// Who root's jobs run as. Root with no capabilities would still own the system's files, and escape the process limit.
const NOBODY: u32 = 65534;

/// What a sandbox shows of this machine.
struct View {
    bubblewrap: PathBuf,
    program: PathBuf,
    exposed: Vec<PathBuf>,
}

pub struct Sandbox {
    view: View,
    pub limits: Limits,
}

/// Whether this program, run by this user, can enter a sandbox.
pub fn try_out() -> Result<(), Refusal> {
    View::tried(Vec::new()).map(drop)
}

impl View {
    fn tried(exposed: Vec<PathBuf>) -> Result<Self, Refusal> {
        let bubblewrap = which::which("bwrap").map_err(|_| Refusal::no_bubblewrap())?;
        let explain = |error: std::io::Error| Refusal::explain(&error.to_string());
        let view = Self { bubblewrap, program: std::env::current_exe().map_err(explain)?, exposed };
        let trial = view.command(None).arg("--version").output().map_err(explain)?;
        if trial.status.success() { Ok(view) } else { Err(Refusal::explain(&diagnostic(&trial.stderr))) }
    }

    fn command(&self, cache: Option<&Path>) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        let kept =
            ["PATH", "PAYOFF_QEMU"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(kept).current_dir("/");
        command.args([
            "--unshare-net",
            "--unshare-pid",
            "--unshare-ipc",
            "--unshare-uts",
            "--unshare-cgroup-try",
        ]);
        command.args(["--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        if Uid::effective().is_root() {
            command.args(["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]);
        }
        command.args([
            "--dir",
            "/etc",
            "--dir",
            "/payoff",
            "--proc",
            "/proc",
            "--dev",
            "/dev",
            "--remount-ro",
            "/dev",
        ]);
        command.args(["--perms", "1777", "--size", &SCRATCH_BYTES.to_string(), "--tmpfs", "/tmp"]);
        for path in SYSTEM {
            match fs::read_link(path) {
                Ok(target) => command.arg("--symlink").arg(target).arg(path),
                Err(_) => command.args(["--ro-bind-try", path, path]),
            };
        }
        for folder in &self.exposed {
            // Left to itself, bubblewrap makes the folders above it private to root.
            command.arg("--dir").arg(folder).arg("--ro-bind").arg(folder).arg(folder);
        }
        command.arg("--ro-bind").arg(&self.program).arg(PROGRAM);
        match cache {
            Some(folder) => command.arg("--bind").arg(folder).arg(CACHE),
            None => command.args(["--symlink", "/tmp", CACHE]),
        };
        command.args(["--remount-ro", "/", "--", PROGRAM]).process_group(0);
        command
    }
}

impl Sandbox {
    /// Jobs may read the `exposed` folders, and none of the `secrets`.
    pub fn new(exposed: &[PathBuf], secrets: &[PathBuf], limits: Limits) -> Result<Self> {
        let real =
            |path: &PathBuf| path.canonicalize().with_context(|| format!("cannot find {}", path.display()));
        let exposed = exposed.iter().map(real).collect::<Result<Vec<_>>>()?;
        for secret in secrets.iter().filter_map(|path| path.canonicalize().ok()) {
            let mut visible = SYSTEM.iter().map(Path::new).chain(exposed.iter().map(PathBuf::as_path));
            if let Some(folder) = visible.find(|folder| secret.starts_with(folder)) {
                anyhow::bail!("jobs could read {}, since they see {}", secret.display(), folder.display());
            }
        }
        Ok(Self { view: View::tried(exposed)?, limits })
    }

    /// `cache` is the only folder that the task can write to and that outlasts it.
    pub fn perform(
        &self,
        task: &Task,
        files: Vec<Vec<u8>>,
        cache: Option<&Path>,
        abort: &CancellationToken,
    ) -> Result<Envelope> {
        if let Some(folder) = cache {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
            File::open(folder)?.set_modified(SystemTime::now())?;
            if Uid::effective().is_root() {
                std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY))?;
            }
        }
        let (mut request, answer, log) = (memory_file()?, memory_file()?, memory_file()?);
        request.write_all(&Envelope::new(task, files).encode_to_vec())?;
        request.rewind()?;
        let (mut command, newcomers) = (self.view.command(cache), Newcomers::from_now()?);
        command.arg("perform");
        let child = command.stdin(request).stdout(answer.try_clone()?).stderr(log.try_clone()?).spawn()?;
        let watched = self.limits.watch(&child, newcomers, abort);
        let status = command::end(&child)?.status;
        watched?;
        ensure!(status.success(), "the job {}: {}", command::describe(status), diagnostic(&read_back(&log)?));
        Ok(Envelope::decode(&*read_back(&answer)?)?)
    }
}
