//! The process that runs the private Postgres, from the system's own binaries.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Uid, User};
use payoff_host::command::pid;
use payoff_model::text::diagnostic;

use super::postgres::{CLIENTS, DATA, KEEPER, PORT, READY, USER, lock_file, path_through};

/// Postgres's fast shutdown: it drops its clients, writes a checkpoint and exits.
const STOP: Signal = Signal::SIGINT;
/// Long enough for a server whose keeper was killed to finish stopping.
const PATIENCE: Duration = Duration::from_secs(20);

/// The folder that holds `postgres` and `initdb`: of that major version, or else the newest.
pub fn binaries(version: Option<&str>) -> Option<PathBuf> {
    let versions = version.map_or_else(
        || (13..40).rev().map(|major| major.to_string()).collect(),
        |version| vec![version.to_owned()],
    );
    let packaged = versions
        .iter()
        .flat_map(|major| [format!("/usr/lib/postgresql/{major}/bin"), format!("/usr/pgsql-{major}/bin")]);
    let on_path =
        which::which("initdb").ok().and_then(|initdb| Some(initdb.canonicalize().ok()?.parent()?.to_owned()));
    packaged.map(PathBuf::from).chain(on_path).find(|folder| folder.join("initdb").exists())
}

/// Postgres refuses to run as root, so root hands the folder to a lesser user.
fn lesser_user(folder: &Path) -> Result<Option<(u32, u32)>> {
    if !Uid::effective().is_root() {
        return Ok(None);
    }
    if fs::metadata(folder)?.uid() == 0 {
        let user = User::from_name("postgres")?
            .or(User::from_name("nobody")?)
            .context("there is no user `postgres` or `nobody`")?;
        nix::unistd::chown(folder, Some(user.uid), Some(user.gid))?;
    }
    let status = fs::metadata(folder)?;
    Ok(Some((status.uid(), status.gid())))
}

struct Cluster {
    folder: PathBuf,
    /// Inherited by the server, which may not be allowed through the folders above.
    handle: File,
    binaries: PathBuf,
    user: Option<(u32, u32)>,
}

impl Cluster {
    fn open(folder: &Path) -> Result<Self> {
        let version = fs::read_to_string(folder.join(DATA).join("PG_VERSION")).ok();
        let version = version.as_deref().map(str::trim);
        let binaries = binaries(version).with_context(|| match version {
            Some(version) => {
                format!("{} needs Postgres {version}; install postgresql-{version}", folder.display())
            }
            None => "Postgres is not installed; install postgresql, or set DATABASE_URL".to_owned(),
        })?;
        let handle = File::open(folder)?;
        fcntl(&handle, FcntlArg::F_SETFD(FdFlag::empty()))?;
        Ok(Self { folder: folder.to_owned(), handle, binaries, user: lesser_user(folder)? })
    }

    fn log_path(&self) -> PathBuf {
        self.folder.join("server.log")
    }

    fn command(&self, program: &str, data: &str) -> Result<Command> {
        let log = File::create(self.log_path())?;
        let mut command = Command::new(self.binaries.join(program));
        command.arg("-D").arg(path_through(&self.handle).join(data));
        command.env_clear().stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        if let Some((uid, gid)) = self.user {
            command.uid(uid).gid(gid);
        }
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(STOP)?)) };
        Ok(command)
    }

    fn log(&self) -> String {
        diagnostic(&fs::read(self.log_path()).unwrap_or_default())
    }

    /// Builds the cluster aside and renames it, so that an interrupted first run leaves no half of one.
    fn create(&self) -> Result<()> {
        let fresh = self.folder.join("fresh");
        if fresh.exists() {
            fs::remove_dir_all(&fresh)?;
        }
        let flags = ["--username", USER, "--auth=trust", "--encoding=UTF8", "--locale=C"];
        ensure!(
            self.command("initdb", "fresh")?.args(flags).status()?.success(),
            "initdb failed:\n{}",
            self.log()
        );
        Ok(fs::rename(fresh, self.folder.join(DATA))?)
    }

    /// The server says in its pid file when it accepts connections.
    fn is_ready(&self, server: &Child) -> bool {
        let text = fs::read_to_string(self.folder.join(DATA).join("postmaster.pid")).unwrap_or_default();
        text.lines().next() == Some(&server.id().to_string())
            && text.lines().any(|line| line.trim() == "ready")
    }

    fn start(&self) -> Result<Child> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let mut command = self.command("postgres", DATA)?;
            command.arg("-k").arg(path_through(&self.handle)).args(["-h", "", "-p", &PORT.to_string()]);
            // Compiling a query would take longer than any of ours.
            let mut server = command.args(["-c", "jit=off"]).spawn()?;
            while server.try_wait()?.is_none() {
                if self.is_ready(&server) {
                    return Ok(server);
                }
                std::thread::sleep(Duration::from_millis(2));
            }
            let log = self.log();
            if Instant::now() > deadline || !(log.contains("already exists") || log.contains("still in use"))
            {
                bail!("Postgres did not start:\n{log}");
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// Starts the server, says so on stdout, and stops it when the last client has gone.
/// If the server dies, so does its keeper.
pub fn keep(folder: &Path) -> Result<()> {
    let alive = lock_file(folder, KEEPER)?;
    alive.lock()?;
    let cluster = Cluster::open(folder)?;
    if !folder.join(DATA).exists() {
        cluster.create()?;
    }
    let mut server = cluster.start()?;
    // A client that has already left is no error.
    let _ = writeln!(std::io::stdout(), "{READY}");

    let (clients, id) = (Arc::new(lock_file(folder, CLIENTS)?), pid(&server));
    let last_one_out = clients.clone();
    std::thread::spawn(move || last_one_out.lock().map(|()| kill(id, STOP)));
    server.wait()?;
    // In this order, so that a client who has been waiting sees no keeper and starts one.
    alive.unlock()?;
    Ok(clients.unlock()?)
}
