//! What one coordinator stores from 1,000 simulated agents over real gRPC: `cargo bench --bench load`.
//!
//! The agents run nothing and answer at once, with a result of a real one's size. The database is a throwaway.

mod support;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use payoff_host::machine::{self, Core};
use payoff_model::arch::Arch;
use payoff_model::fleet::{AgentDescription, Compiler, Tools};
use payoff_model::report::Report;
use payoff_model::run::RunOutcome;
use payoff_proto::connection::Connection;
use payoff_proto::document;
use payoff_proto::remote::Remote;
use payoff_proto::v1::jobs_client::JobsClient;
use payoff_proto::v1::{ClaimRequest, Completion, HeartbeatRequest, Outcome, Registration, job};
use serde::de::IgnoredAny;
use serde_json::Value;

use self::support::{Server, payoff, stdout};

const AGENTS: usize = 1000;
const COMPARISONS: usize = 100_000;
/// Sweeps this small are not batched, so each of their comparisons is a job.
const WAITING_SWEEPS: usize = 100;
const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/starter");

struct Farm<'a> {
    folder: &'a Path,
    server: Server,
}

impl<'a> Farm<'a> {
    fn start(folder: &'a Path) -> Result<Self> {
        for role in ["agent", "submit"] {
            std::fs::write(
                folder.join(role),
                stdout(payoff(folder).args(["token", "create", "--role", role]))?,
            )?;
        }
        Ok(Self { folder, server: Server::start(folder)? })
    }

    fn connection(&self) -> Result<Connection> {
        Remote {
            url: Some(self.server.url.clone()),
            token_file: Some(self.folder.join("agent")),
            ..Remote::default()
        }
        .connection()
    }

    fn client(&self, args: &[&str]) -> Result<Vec<u8>> {
        stdout(payoff(self.folder).args(args).args(["--url", &self.server.url, "--token-file", "submit"]))
    }

    fn submit(&self, arch: Arch, comparisons: usize) -> Result<()> {
        let params =
            format!("{{ n = {:?}, m = {:?} }}", Vec::from_iter(0..comparisons / 100), Vec::from_iter(0..100));
        let sweep = format!(
            r#"name = "load"
               kernel = [{{ name = "k", source = "kernel.c", driver = "driver.c", params = {params} }}]
               variant = [{{ name = "a" }}, {{ name = "b" }}]
               target = [{{ name = "t", arch = "{arch}" }}]"#
        );
        std::fs::write(self.folder.join("load.toml"), sweep)?;
        self.client(&["submit", "load.toml", "--build", "farm", "--run-identical"]).map(drop)
    }

    /// From the submission until the sweep is recorded as finished.
    fn rate(&self, arch: Arch) -> Result<f64> {
        let started = Instant::now();
        self.submit(arch, COMPARISONS)?;
        loop {
            std::thread::sleep(Duration::from_millis(500));
            let latest: Value =
                serde_json::from_slice(&self.client(&["list", "--limit", "1", "--format", "json"])?)?;
            if latest[0]["state"] == "finished" {
                let verdicts = latest[0]["verdicts"].as_object().context("no verdicts")?;
                ensure!(
                    verdicts.len() == 1 && !verdicts.contains_key("failed"),
                    "results were lost: {latest}"
                );
                return Ok(COMPARISONS as f64 / started.elapsed().as_secs_f64());
            }
            ensure!(started.elapsed() < Duration::from_mins(10), "the sweep is stuck: {latest}");
        }
    }

    fn peak_mib(&self) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.process.id())).ok()?;
        Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
    }
}

/// What every simulated job answers with: a real build's and a real comparison's results.
struct Answers {
    built: String,
    ran: Outcome,
}

fn real_answers(folder: &Path) -> Result<Answers> {
    for file in ["kernel.c", "driver.c", "sweep.toml"] {
        std::fs::copy(Path::new(STARTER).join(file), folder.join(file))?;
    }
    let report = stdout(payoff(folder).args(["run", "sweep.toml", "--format", "json", "--samples"]))?;
    let mut report: Report = serde_json::from_slice(&report)?;
    let comparison = report.comparisons.pop().context("no comparison")?;
    let outcome = RunOutcome { samples: comparison.samples, ..comparison.finding.into() };
    Ok(Answers { built: document::encode(&report.builds[0].outcome), ran: (&outcome).into() })
}

async fn simulate(connection: Connection, profile: AgentDescription, answers: Arc<Answers>) -> Result<()> {
    let (session, measuring) = (&profile.name, profile.tools.toolchains.is_empty());
    let registration = Registration { session: session.clone(), profile: document::encode(&profile) };
    let terms =
        connection.call(|wire| async { JobsClient::new(wire).register(registration.clone()).await }).await?;
    let beat = async {
        loop {
            tokio::time::sleep(Duration::from_millis(terms.heartbeat_ms)).await;
            let request = HeartbeatRequest { session: session.clone(), ..HeartbeatRequest::default() };
            connection.call(|wire| async { JobsClient::new(wire).heartbeat(request.clone()).await }).await?;
        }
    };
    let work = async {
        loop {
            let request = ClaimRequest { session: session.clone(), measuring };
            let claim = connection.call(|wire| async { JobsClient::new(wire).claim(request.clone()).await });
            let Some(job) = claim.await?.job else { continue };
            let (built, runs) = match job.work.context("an empty job")? {
                job::Work::Build(_) => (Some(answers.built.clone()), 0),
                job::Work::Runs(runs) => (None, document::decode::<Vec<IgnoredAny>>(runs)?.len()),
            };
            let completion = || Completion {
                token: job.token.clone(),
                built: built.clone(),
                ran: vec![answers.ran.clone(); runs],
                shortfall: None,
            };
            connection.call(|wire| async { JobsClient::new(wire).complete(completion()).await }).await?;
        }
    };
    tokio::select! { failure = beat => failure, failure = work => failure }
}

fn main() -> Result<()> {
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files)?;
    let scratch = tempfile::tempdir()?;
    let answers = Arc::new(real_answers(scratch.path())?);
    let (farm, machine) = (Farm::start(scratch.path())?, machine::describe(Core::choose(None)?)?);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let _inside = runtime.enter();
    for index in 0..=AGENTS {
        let compiler = Compiler {
            name: "clang".into(),
            version: "none".into(),
            fingerprint: "none".into(),
            takes_plugins: false,
        };
        let builder = Tools { toolchains: vec![compiler], links: Arch::ALL.to_vec(), ..Tools::default() };
        let (name, tools) =
            (format!("simulated-{index}"), if index == AGENTS { builder } else { Tools::default() });
        let machine = payoff_model::machine::Machine { hostname: name.clone(), ..machine.clone() };
        let profile = AgentDescription {
            name,
            machine,
            labels: Vec::new(),
            measures: true,
            counters: Vec::new(),
            tools,
            software: payoff_model::fleet::Software::current(),
        };
        let agent = simulate(farm.connection()?.patient(), profile, answers.clone());
        runtime.spawn(async { agent.await.inspect_err(|error| eprintln!("an agent failed: {error:#}")) });
    }
    let joined = || {
        anyhow::Ok(
            serde_json::from_slice::<Vec<IgnoredAny>>(&farm.client(&["agents", "--format", "json"])?)?.len(),
        )
    };
    while joined()? <= AGENTS {
        std::thread::sleep(Duration::from_millis(500));
    }

    let alone = farm.rate(machine.arch)?;
    let absent = if machine.arch == Arch::Riscv64 { Arch::Aarch64 } else { Arch::Riscv64 };
    (0..WAITING_SWEEPS).try_for_each(|_| farm.submit(absent, COMPARISONS / WAITING_SWEEPS))?;
    let beside = farm.rate(machine.arch)?;
    let bytes = answers.ran.finding.len() + answers.ran.samples.as_ref().map_or(0, Vec::len);
    println!("| {AGENTS} agents, results of {:.1} KiB | |\n| --- | ---: |", bytes as f64 / 1024.0);
    println!("| comparisons stored each second | {alone:.0} |");
    println!(
        "| with {COMPARISONS} jobs waiting for {absent} | {beside:.0} ({:.0}%) |",
        100.0 * beside / alone
    );
    println!(
        "| the coordinator's peak memory | {:.0} MiB |",
        farm.peak_mib().context("the coordinator is gone")?
    );
    runtime.shutdown_background();
    Ok(())
}
