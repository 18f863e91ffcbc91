//! The `payoff-agent` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use clap::{CommandFactory, Parser, Subcommand};
use payoff_agent::sandbox::{self, Limits, Sandbox, refusal};
use payoff_agent::self_test;
use payoff_agent::task::Task;
use payoff_agent::worker::host::{FarmStorage, Host, Isolation};
use payoff_agent::worker::{Slots, Worker, delivery};
use payoff_host::cache::Cache;
use payoff_host::home;
use payoff_host::machine::{self, Core};
use payoff_host::signals::StopSignals;
use payoff_host::trim::DEFAULT_CACHE_SIZE;
use payoff_model::fleet::{AgentDescription, Software, Tools};
use payoff_model::text::check_name;
use payoff_proto::connection::Connection;
use payoff_startup::{FarmFlags, LogFormat};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

const NO_SANDBOX: &str =
    "there is no sandbox for jobs (--no-sandbox runs them with all of this user's rights)";

/// Joins a payoff farm, and builds, measures and counts for it.
#[derive(Parser)]
#[command(
    name = "payoff-agent",
    version,
    args_conflicts_with_subcommands = true,
    disable_help_subcommand = true
)]
#[allow(clippy::struct_excessive_bools, reason = "these are flags")]
struct Args {
    /// Its name in `payoff agents`, and one of its labels [default: the host's name]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// A word that targets can select it by (repeatable, or with commas)
    #[arg(long = "label", env = "PAYOFF_LABELS", value_name = "WORD", value_delimiter = ',', value_parser = name)]
    labels: Vec<String>,
    /// The core to measure on; one for each core type on a hybrid machine [default: isolated ones, or the last]
    #[arg(long = "cpu", value_name = "N", value_delimiter = ',')]
    cpus: Vec<usize>,
    /// Builds and emulations at once [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=256))]
    slots: Option<u16>,
    /// Take no builds, even with a compiler
    #[arg(long)]
    no_build: bool,
    /// Take no measurements, as suits a machine that others use too
    #[arg(long)]
    no_measure: bool,
    /// This machine is an emulator of a kind that payoff does not recognise
    #[arg(long)]
    emulated: bool,
    /// Leave after this long without a job, such as 5m
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    idle_exit: Option<Duration>,
    /// The most that its cache may hold
    #[arg(long, value_name = "SIZE", default_value_t = DEFAULT_CACHE_SIZE)]
    cache_size: ByteSize,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    log_format: LogFormat,
    /// Print what it would tell the coordinator, as JSON, and exit
    #[arg(long)]
    describe: bool,
    /// Try the sandbox, the clock, the counters and one comparison, and exit with 1 if any fails
    #[arg(long, conflicts_with = "describe")]
    self_test: bool,
    /// Print the profile that lets it make sandboxes on Ubuntu 24.04 and later, and exit
    #[arg(long, help_heading = "Sandbox", conflicts_with_all = ["describe", "self_test"])]
    apparmor_profile: bool,
    /// Run submitters' code with all of this user's rights
    #[arg(long, help_heading = "Sandbox", conflicts_with_all = ["exposed", "job_memory", "job_time"])]
    no_sandbox: bool,
    /// A folder that jobs may read beside /usr, such as an LLVM under /opt (repeatable)
    #[arg(long = "expose", value_name = "FOLDER", help_heading = "Sandbox")]
    exposed: Vec<PathBuf>,
    /// Memory for all of one build's or comparison's processes
    #[arg(long, value_name = "SIZE", default_value = "8GiB", help_heading = "Sandbox")]
    job_memory: ByteSize,
    /// Time for one build or comparison
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = humantime::parse_duration, help_heading = "Sandbox")]
    job_time: Duration,
    #[command(flatten)]
    farm: FarmFlags,
    #[command(subcommand)]
    inner: Option<Inner>,
}

#[derive(Subcommand)]
enum Inner {
    #[command(hide = true)]
    Perform,
    #[command(hide = true)]
    WriteManuals { prefix: PathBuf },
}

fn name(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.trim().to_owned())
}

fn own_folder() -> Result<PathBuf> {
    Ok(home::folder()?.join("agent"))
}

/// None under --no-sandbox.
fn sandbox(args: &Args) -> Result<Option<Sandbox>> {
    let secrets = [Some(own_folder()?), args.farm.remote().token_file, std::env::home_dir()];
    let limits = Limits { memory: args.job_memory, time: args.job_time };
    let secrets = Vec::from_iter(secrets.into_iter().flatten());
    (!args.no_sandbox).then(|| Sandbox::new(&args.exposed, &secrets, limits)).transpose()
}

fn host(args: &Args) -> Result<Arc<Host>> {
    let folder = own_folder()?;
    let (cache, spool) = (Cache::open(&folder.join("cache"))?, folder.join("spool"));
    std::fs::create_dir_all(&spool)?;
    let isolation = Isolation::of_a_farm(sandbox(args).context(NO_SANDBOX)?, &cache);
    Ok(Host::new(cache, isolation, Some(FarmStorage { cache_bytes: args.cache_size.0, spool })))
}

/// One for each type of core. Surveying goes through the sandbox, so it finds what a job will.
async fn descriptions(args: &Args, host: &Arc<Host>) -> Result<Vec<(Core, AgentDescription)>> {
    let mut descriptions = Vec::new();
    for core in Core::of_each_type(&args.cpus)? {
        let counters =
            host.perform(Task::SurveyCounters(core), Vec::new(), String::new(), CancellationToken::new());
        let counters = counters.await.context(NO_SANDBOX)?.document()?;
        let mut machine = machine::describe(core)?;
        machine.emulated |= args.emulated;
        let name = args.name.clone().unwrap_or_else(|| machine.hostname.clone());
        let labels = args.labels.iter().cloned().chain([name.clone()]).collect();
        // Under a user-mode emulator, the tools on PATH are another machine's.
        let has_tools = descriptions.is_empty() && machine.core != machine::UNDER_QEMU_USER;
        let tools = if has_tools { host.survey_tools(!args.no_build).await? } else { Tools::default() };
        descriptions.push((
            core,
            AgentDescription {
                name,
                machine,
                labels,
                measures: !args.no_measure,
                counters,
                tools,
                software: Software::current(),
            },
        ));
    }
    Ok(descriptions)
}

async fn serve(args: &Args, host: &Arc<Host>, connection: &Connection) -> Result<()> {
    let mut workers = JoinSet::new();
    let joining = async {
        if let Some(farm_storage) = &host.farm_storage {
            delivery::send_spooled(&farm_storage.spool, &connection.patient()).await?;
        }
        let mut other = args.slots.map_or(machine::allowed_cpus()?.len().min(64), usize::from);
        for (core, description) in host.while_busy(descriptions(args, host)).await? {
            let (name, kind) = (description.name.clone(), description.machine.core.clone());
            let session = format!("{:032x}", rand::random::<u128>());
            let worker = Worker::new(connection, host.clone(), session, description, core);
            if let Some(role) = worker.register().await?.limited_role {
                bail!("an agent needs a token with the role `agent`, and yours has `{role}`");
            }
            tracing::info!(name, core = kind, cpu = core.cpu, "joined the farm");
            host.note_work();
            workers.spawn(worker.work(Slots { measuring: 1, other: std::mem::replace(&mut other, 1) }));
        }
        anyhow::Ok(())
    };
    host.stopping.run_until_cancelled(joining).await.transpose()?;
    while let Some(ended) = workers.join_next().await {
        ended??;
    }
    Ok(())
}

async fn stop_when_told(host: &Host, idle_exit: Option<Duration>, mut signals: StopSignals) -> Result<()> {
    let idle = async {
        while idle_exit.is_none_or(|limit| host.idle_for() < limit) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        () = signals.next() => tracing::info!("stopping after the work in hand; a second signal stops at once"),
        () = idle => tracing::info!("leaving, since there is no work"),
    }
    host.stopping.cancel();
    signals.next().await;
    bail!("stopped with work in hand, which will go to another agent")
}

async fn test_itself(args: &Args) -> Result<ExitCode> {
    let cores = Core::of_each_type(&args.cpus)?;
    let show = |line: &str| _ = writeln!(std::io::stdout(), "{line}");
    let passed = self_test::run(sandbox(args), &cores, args.emulated, &show).await?;
    Ok(ExitCode::from(u8::from(!passed)))
}

async fn run(args: Args) -> Result<()> {
    if args.apparmor_profile {
        return Ok(
            std::io::stdout().write_all(refusal::apparmor_profile(&std::env::current_exe()?)?.as_bytes())?
        );
    }
    if args.describe {
        let descriptions: Vec<_> = descriptions(&args, &host(&args)?)
            .await?
            .into_iter()
            .map(|(_, description)| description)
            .collect();
        return Ok(serde_json::to_writer_pretty(std::io::stdout(), &descriptions)?);
    }
    let (connection, host, signals) = (args.farm.remote().connection()?, host(&args)?, StopSignals::catch()?);
    tokio::select! {
        served = serve(&args, &host, &connection) => served,
        stopped = stop_when_told(&host, args.idle_exit, signals) => stopped,
    }
}

fn main() -> ExitCode {
    let args = Args::parse();
    payoff_startup::start_logging("info", args.log_format);
    let done = |()| ExitCode::SUCCESS;
    let outcome = match &args.inner {
        Some(Inner::Perform) => sandbox::inside::perform().map(done),
        Some(Inner::WriteManuals { prefix }) => {
            payoff_startup::write_manuals(Args::command(), prefix).map(done)
        }
        None if args.self_test => payoff_startup::block_on(test_itself(&args)),
        None => payoff_startup::block_on(run(args)).map(done),
    };
    outcome.unwrap_or_else(|error| payoff_startup::fail(&error))
}
