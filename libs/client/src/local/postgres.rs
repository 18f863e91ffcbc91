//! Shares one private Postgres among every payoff process that uses a home folder.
//!
//! A keeper process runs the server for as long as any client holds a lock. The kernel drops
//! a lock however its holder dies, so nothing outlives the last client, even after `kill -9`.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{BufRead, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use sqlx::postgres::PgConnectOptions;

pub const USER: &str = "payoff";
pub const PORT: u16 = 5432;
pub const READY: &str = "ready";
/// The cluster's folder, which exists only once it is whole.
pub const DATA: &str = "data";

/// Held alone by a client while it comes or goes.
const DOOR: &str = "door.lock";
/// Shared by the clients. The keeper waits to hold it alone, and then stops the server.
pub const CLIENTS: &str = "clients.lock";
/// Held by the keeper while the server is up.
pub const KEEPER: &str = "keeper.lock";

pub fn lock_file(folder: &Path, name: &str) -> Result<File> {
    let path = folder.join(name);
    File::options()
        .create(true)
        .append(true)
        .open(&path)
        .with_context(|| format!("cannot open {}", path.display()))
}

fn is_held(attempt: Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// A short path to an open folder, which works whoever may enter the folders above it.
pub fn path_through(handle: &File) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

pub struct PrivatePostgres {
    folder: PathBuf,
    handle: File,
    membership: File,
    keeper: Option<Child>,
}

fn start_keeper(folder: &Path) -> Result<Child> {
    let mut keeper = Command::new("/proc/self/exe")
        .arg0("payoff")
        .arg("keep-postgres")
        .arg(folder)
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut line = String::new();
    BufReader::new(keeper.stdout.take().context("no pipe")?).read_line(&mut line)?;
    if line.trim() == READY {
        return Ok(keeper);
    }
    let mut complaint = String::new();
    keeper.stderr.take().context("no pipe")?.read_to_string(&mut complaint)?;
    keeper.wait()?;
    bail!("{}", complaint.trim_end())
}

impl PrivatePostgres {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn join(folder: &Path) -> Result<Self> {
        // Whoever can reach the socket is trusted, so nobody else may.
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let door = lock_file(folder, DOOR)?;
        door.lock()?;
        let membership = lock_file(folder, CLIENTS)?;
        membership.lock_shared()?;
        let mut postgres =
            Self { folder: folder.to_owned(), handle: File::open(folder)?, membership, keeper: None };
        let started = postgres.ensure_keeper();
        // Leaving takes the door too.
        drop(door);
        started.map(|_| postgres)
    }

    /// The caller holds the door.
    fn ensure_keeper(&mut self) -> Result<bool> {
        if is_held(lock_file(&self.folder, KEEPER)?.try_lock())? {
            return Ok(false);
        }
        self.keeper.take().as_mut().map(Child::wait).transpose()?;
        self.keeper = Some(start_keeper(&self.folder)?);
        Ok(true)
    }

    /// Starts the server again if it has died, and says whether it had.
    pub fn revive(&mut self) -> Result<bool> {
        let door = lock_file(&self.folder, DOOR)?;
        door.lock()?;
        self.ensure_keeper()
    }

    /// What points `pg_dump` and its like at the server.
    pub fn client_flags(&self) -> [String; 4] {
        let socket_folder = payoff_host::command::path_for_children(&self.handle);
        [
            format!("--host={socket_folder}"),
            format!("--port={PORT}"),
            format!("--username={USER}"),
            "--dbname=postgres".into(),
        ]
    }

    pub fn options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass().socket(path_through(&self.handle));
        options.port(PORT).username(USER).database("postgres").ssl_mode(sqlx::postgres::PgSslMode::Disable)
    }

    /// The last client to leave waits until the server has stopped.
    fn leave(&mut self) -> Result<()> {
        let door = lock_file(&self.folder, DOOR)?;
        door.lock()?;
        self.membership.unlock()?;
        let probe = |name| lock_file(&self.folder, name);
        // Other clients bar an exclusive lock but allow a shared one. A keeper that is stopping bars both.
        while is_held(probe(KEEPER)?.try_lock())? {
            if is_held(probe(CLIENTS)?.try_lock())? && !is_held(probe(CLIENTS)?.try_lock_shared())? {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(3));
        }
        self.keeper.as_mut().map(Child::wait).transpose()?;
        Ok(())
    }
}

impl Drop for PrivatePostgres {
    fn drop(&mut self) {
        if let Err(error) = self.leave() {
            tracing::warn!("cannot wait for Postgres to stop: {error:#}");
        }
    }
}
