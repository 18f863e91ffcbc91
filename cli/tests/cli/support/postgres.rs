//! One real Postgres for the whole test process, with a fresh database for whoever asks.

use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use nix::unistd::{Uid, User};

use super::Ran;

/// A failure is kept, so that every test names it.
static SERVER: LazyLock<Result<Server, String>> = LazyLock::new(Server::start);

struct Server {
    folder: String,
    /// Stops the server when its stdin closes, which the kernel sees to however this process ends.
    _keeper: Child,
}

/// One of Postgres's programs, of the newest version, as `payoff` itself would choose.
fn program(name: &str) -> Result<PathBuf, String> {
    let packaged = (13..40)
        .rev()
        .flat_map(|major| [format!("/usr/lib/postgresql/{major}/bin"), format!("/usr/pgsql-{major}/bin")]);
    let packaged = packaged.map(|folder| Path::new(&folder).join(name)).find(|path| path.exists());
    packaged
        .or_else(|| which::which(name).ok())
        .ok_or_else(|| format!("Postgres's {name} is not installed; scripts/install-packages installs it"))
}

impl Server {
    fn start() -> Result<Self, String> {
        let mut keeper = Command::new("bash");
        // As text, since Postgres's user may not be allowed to read the file.
        keeper.args(["-c", include_str!("../../../../scripts/keep-test-postgres"), "keep-test-postgres"]);
        keeper.args([program("initdb")?, program("postgres")?]);
        // Postgres refuses to run as root.
        if Uid::effective().is_root() {
            let user = ["postgres", "nobody"].into_iter().find_map(|name| User::from_name(name).ok()?);
            let user = user.ok_or("Postgres needs a user `postgres` or `nobody`")?;
            keeper.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        // In a group of its own, it outlives a Ctrl-C for long enough to clean up.
        keeper.process_group(0).current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut keeper = keeper.spawn().map_err(|error| format!("cannot start Postgres: {error}"))?;
        let mut said = String::new();
        for line in BufReader::new(keeper.stdout.take().unwrap()).lines().map_while(Result::ok) {
            if let Some(folder) = line.strip_prefix("ready in ") {
                return Ok(Self { folder: folder.to_owned(), _keeper: keeper });
            }
            said.extend([&line, "\n"]);
        }
        Err(format!("Postgres did not start:\n{said}"))
    }

    fn get() -> &'static Self {
        SERVER.as_ref().unwrap_or_else(|failure| panic!("{failure}"))
    }

    fn url(&self, database: &str) -> String {
        format!("postgres:///{database}?user=payoff&host={}", self.folder)
    }
}

/// `connection` is a URL, or libpq's keywords.
fn psql(connection: &str, statement: &str) -> Ran {
    let psql = program("psql").unwrap_or_else(|failure| panic!("{failure}"));
    Command::new(psql).args(["-XAtq", "-d", connection, "-c", statement]).output().unwrap().into()
}

/// Runs SQL on the private Postgres of a home folder, which a `payoff` must be keeping up.
pub fn private_sql(home: &Path, statement: &str) -> Ran {
    // The folder's own path may hold a comma, or be too long for a socket.
    let folder = std::fs::File::open(home.join("postgres")).unwrap();
    let host = format!("/proc/{}/fd/{}", std::process::id(), folder.as_raw_fd());
    psql(&format!("host={host} user=payoff dbname=postgres"), statement)
}

/// Starts empty, and is dropped with this value.
pub struct Database {
    name: String,
}

impl Database {
    pub fn create() -> Self {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", CREATED.fetch_add(1, Ordering::Relaxed));
        psql(&Server::get().url("postgres"), &format!("CREATE DATABASE {name}")).exits(0);
        Self { name }
    }

    pub fn url(&self) -> String {
        Server::get().url(&self.name)
    }

    pub fn sql(&self, statement: &str) -> Ran {
        psql(&self.url(), statement)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        psql(&Server::get().url("postgres"), &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}
