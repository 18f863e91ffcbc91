//! A real coordinator and real agents, as separate processes on loopback.

mod access;
mod as_root_faults;
mod boards;
mod operation;
mod recovery;
mod routing;
mod sandbox;
mod submitting;

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

pub use self::access::make_certificate;
use crate::support::{PAYOFF, Project, RISCV, Ran, chain, require, wait_until};

pub fn agent_program() -> PathBuf {
    let program = Path::new(PAYOFF).with_file_name("payoff-agent");
    assert!(program.exists(), "payoff-agent is not built; run the tests with --workspace");
    program
}

/// A process in the background, which ends with the test.
pub struct Daemon {
    child: Child,
    log: PathBuf,
}

impl Daemon {
    pub fn start(command: &mut Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
        let child =
            command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Self { child, log }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn wait_for(&mut self, words: &str) {
        wait_until(&format!("{} says `{words}`", self.log.display()), || {
            let is_alive = self.is_alive();
            self.log().contains(words) || !is_alive && panic!("it ended before `{words}`:\n{}", self.log())
        });
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.is_alive() {
            kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
        }
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("it exits", || !self.is_alive());
        self.child.wait().unwrap().code()
    }

    pub fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        self.exit_code();
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.log.display(), self.log());
        }
    }
}

/// Returns the coordinator and its URL.
pub fn serve(project: &Project, listen: &str, flags: &[&str]) -> (Daemon, String) {
    serve_home(project, "server", listen, flags)
}

/// The response's status line, headers and body.
pub fn fetch(curl_args: &[&str]) -> String {
    let output = Command::new(require("curl"))
        .args(["--silent", "--include", "--noproxy", "*"])
        .args(curl_args)
        .output();
    Ran::from(output.unwrap()).stdout
}

/// The status and body of a route of the JSON API.
pub fn get_api(url: &str, route: &str, token: &str) -> (i32, String) {
    let response = get(&format!("{url}/api/v1/{route}"), token);
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

fn get(url: &str, token: &str) -> String {
    let bearer = if token.is_empty() { Vec::new() } else { vec!["--oauth2-bearer", token] };
    fetch(&[vec![url], bearer].concat())
}

pub fn serve_home(project: &Project, home: &str, listen: &str, flags: &[&str]) -> (Daemon, String) {
    serve_with(Path::new(PAYOFF), project, home, listen, flags)
}

fn serve_with(
    program: &Path,
    project: &Project,
    home: &str,
    listen: &str,
    flags: &[&str],
) -> (Daemon, String) {
    let mut command = project.command_in(home, program);
    command.args(["serve", "--log-format", "json", "--listen", listen]);
    let log = project.path(&format!("serve-{}.log", uuid::Uuid::new_v4()));
    let mut daemon = Daemon::start(command.args(flags), log);
    daemon.wait_for("listening");
    let first: Value = serde_json::from_str(daemon.log().lines().next().unwrap()).unwrap();
    (daemon, first["url"].as_str().unwrap().to_owned())
}

pub struct Farm {
    pub coordinator: Daemon,
    /// The `payoff` that is installed where the database is.
    pub coordinator_program: PathBuf,
    pub url: String,
    pub submit_token: String,
    pub agent_token: String,
    pub project: Project,
}

impl Farm {
    /// Comes with a `sweep.toml` whose one comparison is counted, and faster.
    pub fn start(flags: &[&str]) -> Self {
        Self::start_in(Project::new(), flags)
    }

    pub fn start_in(project: Project, flags: &[&str]) -> Self {
        Self::start_of(Path::new(PAYOFF), project, flags)
    }

    pub fn start_of(program: &Path, project: Project, flags: &[&str]) -> Self {
        require("bwrap");
        project.duel_in_c(&chain("100"), &chain("n"), "params = { n = 1 }", RISCV);
        let (coordinator, url) = serve_with(program, &project, "server", "127.0.0.1:0", flags);
        let mut farm = Self {
            coordinator,
            coordinator_program: program.to_owned(),
            url,
            submit_token: String::new(),
            agent_token: String::new(),
            project,
        };
        (farm.submit_token, farm.agent_token) = (farm.token("submit"), farm.token("agent"));
        farm
    }

    pub fn restart_coordinator(&mut self, flags: &[&str]) {
        let listen = self.url.split_once("//").unwrap().1;
        self.coordinator = serve_with(&self.coordinator_program, &self.project, "server", listen, flags).0;
    }

    /// Runs `payoff` where the database is.
    pub fn on_server(&self, args: &[&str]) -> Ran {
        self.project.command_in("server", &self.coordinator_program).args(args).output().unwrap().into()
    }

    pub fn token(&self, role: &str) -> String {
        self.on_server(&["token", "create", "--role", role]).exits(0).stdout.trim().to_owned()
    }

    pub fn sql(&self, statement: &str) -> String {
        self.project.sql("server", statement)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, token: &str) -> Command {
        let mut command = self.project.command(program);
        command.env("PAYOFF_URL", &self.url).env("PAYOFF_TOKEN", token);
        command
    }

    pub fn agent_command(&self, name: &str) -> Command {
        self.agent_command_of(&agent_program(), name)
    }

    pub fn agent_command_of(&self, program: &Path, name: &str) -> Command {
        let mut command = self.project.command_without_database(name, program);
        command.env("PAYOFF_URL", &self.url).env("PAYOFF_TOKEN", &self.agent_token).args(["--name", name]);
        command
    }

    pub fn join(&self, name: &str, command: &mut Command) -> Daemon {
        let mut agent = Daemon::start(command, self.project.path(&format!("{name}.log")));
        agent.wait_for("joined the farm");
        agent
    }

    pub fn agent(&self, name: &str, flags: &[&str]) -> Daemon {
        self.join(name, self.agent_command(name).args(flags))
    }

    pub fn payoff_as(&self, token: &str, args: &[&str]) -> Ran {
        self.command(PAYOFF, token).args(args).output().unwrap().into()
    }

    pub fn payoff(&self, args: &[&str]) -> Ran {
        self.payoff_as(&self.submit_token, args)
    }

    /// Submits `sweep.toml`, and returns its id.
    pub fn submit(&self, args: &[&str]) -> String {
        self.payoff(&[&["submit", "sweep.toml"], args].concat()).exits(0).stdout.trim().to_owned()
    }

    /// Submits `sweep.toml`, and waits.
    pub fn run(&self, args: &[&str]) -> Ran {
        self.payoff(&[&["submit", "sweep.toml", "--wait", "--format", "json"], args].concat())
    }

    #[track_caller]
    pub fn watch(&self, code: i32) -> Value {
        self.payoff(&["watch", "--format", "json"]).exits(code).json()
    }

    pub fn wait_for_a_run_job(&self) {
        wait_until("a run job is leased", || {
            self.sql("SELECT count(token) FROM jobs WHERE target IS NOT NULL") != "0"
        });
    }

    pub fn get(&self, path: &str, token: &str) -> String {
        get(&format!("{}{path}", self.url), token)
    }
}

/// A kernel that takes this many seconds to start, and then returns `n`.
pub fn slow_starter(seconds: u32) -> String {
    format!(
        "#include <unistd.h>\n__attribute__((constructor)) static void nap(void) {{ sleep({seconds}); }}\n\
         long kernel(long n) {{ return n; }}"
    )
}
