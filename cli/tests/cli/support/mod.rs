//! What every test starts from: a folder, a database, and ways to run `payoff` there.

pub mod postgres;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use self::postgres::{Database, private_sql};

pub const PAYOFF: &str = env!("CARGO_BIN_EXE_payoff");

/// Calls `long kernel(long n)`, and keeps the result.
pub const DRIVER: &str = r#"
#include <payoff.h>
long kernel(long n);
static long n, *result;
void payoff_setup(void) { n = payoff_int("n"); result = (long *)payoff_output(PAYOFF_I64, 1); }
void payoff_run(uint64_t call) { *result = kernel(n); }
"#;

pub const RISCV: &str =
    r#"target = [{ name = "rv", arch = "riscv64", flags = ["-march=rv64gcv"], evidence = "counted" }]"#;

/// A kernel that returns `n` after a dependent chain whose length is the C expression `steps`.
pub fn chain(steps: &str) -> String {
    format!(
        "long kernel(long n) {{ unsigned long x = n;\n#pragma nounroll\n\
         for (long i = 0; i < ({steps}); i++) {{ x = x * x + 1; __asm__ volatile(\"\" : \"+r\"(x)); }} return n; }}"
    )
}

pub fn require(tool: &str) -> PathBuf {
    which::which(tool)
        .unwrap_or_else(|_| panic!("{tool} is not installed; scripts/install-packages installs it"))
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(3);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// One field of every comparison.
pub fn column<'a>(report: &'a Value, field: &str) -> Vec<&'a Value> {
    report["comparisons"].as_array().unwrap().iter().map(|comparison| &comparison[field]).collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// A user's folder. Each home folder in it has a database of its own.
pub struct Project {
    folder: TempDir,
    /// By home folder, in the shared Postgres. `None` leaves each home to start its private one.
    databases: Option<Mutex<HashMap<String, Arc<Database>>>>,
}

impl Project {
    /// Shares a build cache with the other tests, which is safe because it is keyed by content.
    pub fn new() -> Self {
        let project = Self::with_empty_cache();
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        fs::create_dir_all(&cache).unwrap();
        fs::create_dir(project.path("home")).unwrap();
        std::os::unix::fs::symlink(cache, project.path("home/cache")).unwrap();
        project
    }

    pub fn with_empty_cache() -> Self {
        for tool in ["clang-22", "ld.lld-22", "qemu-riscv64", "qemu-aarch64"] {
            require(tool);
        }
        let folder = tempfile::Builder::new().prefix("payoff test,").tempdir().unwrap();
        let project = Self { folder, databases: Some(Mutex::default()) };
        project.write("driver.c", DRIVER);
        project
    }

    /// For tests of the private Postgres itself, which takes seconds to create.
    pub fn with_private_postgres(self) -> Self {
        Self { databases: None, ..self }
    }

    fn database(&self, home: &str) -> Option<Arc<Database>> {
        let mut databases = self.databases.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        Some(databases.entry(home.to_owned()).or_insert_with(|| Database::create().into()).clone())
    }

    /// Runs SQL on a home folder's database, and returns the rows.
    #[track_caller]
    pub fn sql(&self, home: &str, statement: &str) -> String {
        let ran = match self.database(home) {
            Some(database) => database.sql(statement),
            None => private_sql(&self.path(home), statement),
        };
        ran.exits(0).stdout.trim().to_owned()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// A sweep of one source against another, both at -O2. `kernel_keys` go in the kernel's table.
    pub fn duel(&self, [before, after]: [&str; 2], kernel_keys: &str, rest: &str) -> &Self {
        self.write(
            "sweep.toml",
            format!(
                r#"name = "duel"
{rest}
[[kernel]]
name = "k"
source = "{before}"
driver = "driver.c"
{kernel_keys}
[[variant]]
name = "before"
flags = ["-O2"]
[[variant]]
name = "after"
flags = ["-O2"]
sources = {{ k = "{after}" }}
"#
            ),
        )
    }

    pub fn duel_in_c(&self, before: &str, after: &str, kernel_keys: &str, rest: &str) -> &Self {
        self.write("before.c", before).write("after.c", after).duel(
            ["before.c", "after.c"],
            kernel_keys,
            rest,
        )
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.command_in("home", program)
    }

    /// With another home folder, and so another database.
    pub fn command_in(&self, home: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command_without_database(home, program);
        command.envs(self.database(home).map(|database| ("DATABASE_URL", database.url())));
        command
    }

    pub fn command_without_database(&self, home: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("PAYOFF_HOME", self.path(home));
        command.env_remove("DATABASE_URL").env_remove("PAYOFF_URL").env_remove("PAYOFF_TOKEN");
        command
    }

    pub fn payoff(&self, args: &[&str]) -> Ran {
        self.command(PAYOFF).args(args).output().unwrap().into()
    }

    pub fn shell(&self, line: &str) -> Ran {
        self.command("bash").args(["-c", line]).output().unwrap().into()
    }

    /// As [`Self::run`], with QEMU 7.2 in place of payoff's own build.
    #[track_caller]
    pub fn run_on_debian_12s_qemu(&self, code: i32, args: &[&str]) -> Value {
        assert_contains(&self.shell("/usr/bin/qemu-riscv64 -version").stdout, "version 7.2");
        let mut payoff = self.command(PAYOFF);
        payoff.env("PAYOFF_QEMU", "/usr/bin").args(["run", "sweep.toml", "--format", "json"]).args(args);
        Ran::from(payoff.output().unwrap()).exits(code).json()
    }

    /// Runs `sweep.toml`, and returns the report.
    #[track_caller]
    pub fn run(&self, code: i32, args: &[&str]) -> Value {
        self.payoff(&[&["run", "sweep.toml", "--format", "json"], args].concat()).exits(code).json()
    }
}
