//! A seeded storm of faults, in namespaces of this test's own. `PAYOFF_FAULTS=200` makes it the long run.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use super::{Daemon, agent_program};
use crate::support::postgres::private_sql;
use crate::support::{PAYOFF, Project, RISCV, Ran, chain, column, require, wait_until};

const AGENTS: usize = 3;
const PORTS: [u16; 2] = [7001, 7002];
/// Each comparison's every passage into `done` leaves a row.
const AUDIT: &str = "
    CREATE TABLE audit (comparison bigint);
    CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (new.id); RETURN new; END $$;
    CREATE TRIGGER audit AFTER UPDATE ON comparisons FOR EACH ROW WHEN (new.state = 'done') EXECUTE FUNCTION audit()";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillAgent,
    KillCoordinator,
    KillPostgres,
    PauseAgent,
    Partition,
    FullAgentDisk,
    FullDatabaseDisk,
    CorruptArtifact,
}

/// A machine: a network of its own, and a small disk. Both vanish with the process that holds them.
struct Host {
    holder: Daemon,
    home: PathBuf,
}

impl Host {
    fn new(project: &Project, name: &str, disk: &str) -> Self {
        let home = project.path(name);
        fs::create_dir(&home).unwrap();
        let script = format!(
            "ip link set lo up && mount -t tmpfs -o size={disk} disk {name} && echo up && exec sleep infinity"
        );
        let mut unshare = project.command(require("unshare"));
        let mut holder = Daemon::start(
            unshare.args(["--net", "--mount", "sh", "-c", &script]),
            project.path(&format!("{name}.host")),
        );
        holder.wait_for("up");
        Self { holder, home }
    }

    fn command(&self, project: &Project, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = project.command(require("nsenter"));
        command.args(["--net", "--mount", "--target", &self.holder.child.id().to_string()]);
        command
            .arg(format!("--wdns={}", project.path("").display()))
            .arg(program)
            .env("PAYOFF_HOME", &self.home);
        command
    }

    fn ip(&self, project: &Project, line: &str) {
        Ran::from(self.command(project, require("ip")).args(line.split(' ')).output().unwrap()).exits(0);
    }

    /// Its home, as seen from outside.
    fn disk(&self) -> PathBuf {
        format!("/proc/{}/root{}", self.holder.child.id(), self.home.display()).into()
    }

    fn fill_disk(&self) {
        let filled = fs::File::create(self.disk().join("filler"))
            .and_then(|mut file| std::io::copy(&mut std::io::repeat(0), &mut file));
        assert_eq!(filled.unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    }
}

struct Site {
    hub: Host,
    boards: Vec<Host>,
    tokens: [String; 2],
    project: Project,
}

fn urls(address: &str) -> String {
    PORTS.map(|port| format!("http://{address}:{port}")).join(",")
}

impl Site {
    fn new(project: Project) -> Self {
        let hub = Host::new(&project, "hub", "600m");
        let boards: Vec<_> =
            (0..AGENTS).map(|index| Host::new(&project, &format!("board{index}"), "100m")).collect();
        for (index, board) in boards.iter().enumerate() {
            hub.ip(
                &project,
                &format!(
                    "link add board{index} up type veth peer name hub netns {}",
                    board.holder.child.id()
                ),
            );
            hub.ip(&project, &format!("address add 10.0.{index}.1/24 dev board{index}"));
            board.ip(&project, &format!("address add 10.0.{index}.2/24 dev hub"));
            board.ip(&project, "link set hub up");
        }
        let tokens = ["submit", "agent"].map(|role| {
            let created =
                hub.command(&project, PAYOFF).args(["token", "create", "--role", role]).output().unwrap();
            Ran::from(created).exits(0).stdout
        });
        Self { hub, boards, tokens, project }
    }

    fn coordinator(&self, index: usize) -> Daemon {
        // Random kills are no job's fault, so nothing is to be set aside.
        let flags =
            format!("serve --listen 0.0.0.0:{} --allow-cleartext --lease 2s --attempts 1000", PORTS[index]);
        let log = self.project.path(&format!("coordinator{index}.log"));
        Daemon::start(
            self.hub.command(&self.project, PAYOFF).args(flags.split(' ')).env("TMPDIR", &self.hub.home),
            log,
        )
    }

    fn agent(&self, index: usize) -> Daemon {
        let mut command = self.boards[index].command(&self.project, agent_program());
        command.env("PAYOFF_URL", urls(&format!("10.0.{index}.1"))).env("PAYOFF_TOKEN", &self.tokens[1]);
        command.args(["--allow-cleartext", "--slots", "1", "--name", &format!("board{index}")]);
        Daemon::start(&mut command, self.project.path(&format!("board{index}.log")))
    }

    fn payoff(&self, args: &[&str]) -> Ran {
        let mut command = self.hub.command(&self.project, PAYOFF);
        command.env("PAYOFF_URL", urls("127.0.0.1")).env("PAYOFF_TOKEN", &self.tokens[0]);
        command.env("PAYOFF_HOME", self.project.path("home")).args(args).output().unwrap().into()
    }

    /// Waits out a database that is down.
    fn sql(&self, statement: &str) -> String {
        let mut answer = String::new();
        wait_until("Postgres answers", || {
            let ran = private_sql(&self.hub.disk(), statement);
            ran.stdout.trim().clone_into(&mut answer);
            ran.code == 0
        });
        answer
    }

    /// Damages every executable in the database, and on one agent's disk.
    fn corrupt_artifacts(&self, board: usize) {
        self.sql("UPDATE artifact_chunks SET data = 'rot' WHERE hash IN (SELECT outcome->'built'->'executables'->>'bundle' FROM builds)");
        for file in fs::read_dir(self.boards[board].disk().join("agent/cache/artifacts"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let _ = fs::write(file.path(), "rot");
        }
    }

    fn kill_postgres(&self) {
        let id = self.sql("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)");
        kill(Pid::from_raw(id.parse().unwrap()), Signal::SIGKILL).unwrap();
    }
}

struct Processes {
    coordinators: Vec<Daemon>,
    agents: Vec<Daemon>,
}

impl Processes {
    fn inject(&mut self, site: &Site, fault: Fault, random: &mut impl Rng) {
        let (board, coordinator) = (random.random_range(0..AGENTS), random.random_range(0..PORTS.len()));
        match fault {
            Fault::KillAgent => self.agents[board].kill(),
            Fault::KillCoordinator => self.coordinators[coordinator].kill(),
            Fault::KillPostgres => site.kill_postgres(),
            Fault::PauseAgent => self.agents[board].signal(Signal::SIGSTOP),
            Fault::Partition => site.hub.ip(&site.project, &format!("link set board{board} down")),
            Fault::FullAgentDisk => site.boards[board].fill_disk(),
            Fault::FullDatabaseDisk => site.hub.fill_disk(),
            Fault::CorruptArtifact => site.corrupt_artifacts(board),
        }
    }

    /// What systemd and a person would do.
    fn heal(&mut self, site: &Site) {
        for host in site.boards.iter().chain([&site.hub]) {
            let _ = fs::remove_file(host.disk().join("filler"));
        }
        for (index, coordinator) in self.coordinators.iter_mut().enumerate() {
            if !coordinator.is_alive() {
                *coordinator = site.coordinator(index);
            }
        }
        for (index, agent) in self.agents.iter_mut().enumerate() {
            site.hub.ip(&site.project, &format!("link set board{index} up"));
            agent.signal(Signal::SIGCONT);
            if !agent.is_alive() {
                *agent = site.agent(index);
            }
        }
    }

    /// Two at a time, each kind equally often. Returns how often each struck.
    fn storm(&mut self, site: &Site, faults: usize, seed: u64) -> BTreeMap<Fault, usize> {
        use Fault::*;
        let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let kinds = [
            CorruptArtifact,
            KillPostgres,
            KillAgent,
            KillCoordinator,
            PauseAgent,
            Partition,
            FullAgentDisk,
            FullDatabaseDisk,
        ];
        let mut schedule: Vec<_> = kinds.into_iter().cycle().take(faults).collect();
        schedule.shuffle(random);
        let mut struck = BTreeMap::new();
        for pair in schedule.chunks_mut(2) {
            // Those that need the database go first, while it is up.
            pair.sort_by_key(|fault| kinds.iter().position(|kind| kind == fault));
            let before = site.sql("SELECT count(*) FROM audit");
            wait_until("the farm makes progress", || {
                self.heal(site);
                site.sql("SELECT count(*) FROM audit") != before
            });
            for &fault in &*pair {
                self.inject(site, fault, random);
                *struck.entry(fault).or_default() += 1;
            }
            sleep(Duration::from_millis(random.random_range(200..4000)));
            self.heal(site);
        }
        struck
    }
}

struct Raise<'a>(&'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn every_comparison_is_recorded_exactly_once() {
    assert!(
        Uid::effective().is_root(),
        "this test makes namespaces, so it needs root; scripts/test uses sudo"
    );
    let setting = |name, default: usize| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (faults, seed) = (setting("PAYOFF_FAULTS", 16), setting("PAYOFF_SEED", 1));
    let project = Project::with_empty_cache().with_private_postgres();
    project.duel_in_c(
        &chain("2 * n"),
        &chain("n"),
        &format!("params = {{ n = {:?} }}", Vec::from_iter(1..=12)),
        RISCV,
    );
    let expected = project.run(0, &[]);

    let site = Site::new(project);
    let mut processes = Processes {
        coordinators: (0..PORTS.len()).map(|index| site.coordinator(index)).collect(),
        agents: (0..AGENTS).map(|index| site.agent(index)).collect(),
    };
    site.sql(AUDIT);
    let calm = AtomicBool::new(false);
    let struck = std::thread::scope(|scope| {
        let _calm = Raise(&calm);
        scope.spawn(|| {
            while !calm.load(Ordering::Relaxed) {
                if site.payoff(&["list"]).stdout.matches("running").count() < 2 {
                    site.payoff(&["submit", "sweep.toml", "--build", "farm"]);
                }
                sleep(Duration::from_millis(500));
            }
        });
        processes.storm(&site, faults, seed as u64)
    });
    wait_until("every sweep has finished", || {
        processes.heal(&site);
        site.sql("SELECT count(*) FROM sweeps WHERE state <> 'finished'") == "0"
    });

    let sweeps = site.sql("SELECT id FROM sweeps");
    for sweep in sweeps.lines() {
        let report = site.payoff(&["show", sweep, "--format", "json"]).exits(0).json();
        for field in ["error", "params", "verdict", "baseline_value", "value"] {
            assert_eq!(column(&report, field), column(&expected, field), "{field} of sweep {sweep}");
        }
    }
    let comparisons = 12 * sweeps.lines().count();
    assert_eq!(
        site.sql("SELECT count(*), count(DISTINCT comparison) FROM audit"),
        format!("{comparisons}|{comparisons}")
    );
    assert_eq!(
        site.sql("SELECT (SELECT count(*) FROM jobs) + (SELECT count(*) FROM graphile_worker.jobs)"),
        "0"
    );
    let lost =
        site.sql("SELECT (SELECT sum(attempts) FROM comparisons) + (SELECT sum(attempts) FROM builds)");
    assert_ne!(lost, "0", "no fault hit any work");
    println!(
        "{faults} faults {struck:?}: {lost} attempts lost, {comparisons} comparisons recorded once each"
    );
}
