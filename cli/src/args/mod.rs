//! The command line's grammar.

pub mod bisect;
pub mod compare;
pub mod deciding;
pub mod exchange;
pub mod farm;
pub mod reading;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use payoff_model::plan::Options;
use payoff_passes::Transform;

use self::farm::{
    AgentsArgs, ChangeArgs, ExecutableArgs, GcArgs, ServeArgs, Source, SubmitArgs, TokenCommand, WatchArgs,
};

/// Tells when a compiler transform pays off, and on which cores.
#[derive(Parser)]
#[command(name = "payoff", version, after_help = ENVIRONMENT)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

const ENVIRONMENT: &str = "\
Environment:
  PAYOFF_HOME   the folder for the private database and the caches [default: ~/.local/share/payoff]
  DATABASE_URL  a Postgres to use in place of the private one
  PAYOFF_URL    a farm's coordinator
  PAYOFF_TOKEN  the token for it";

#[derive(Subcommand)]
pub enum Command {
    /// Compare two compilers on one function, with no sweep file or driver
    Compare(compare::CompareArgs),
    /// Run a sweep on this machine
    Run(RunArgs),
    /// Show a recorded sweep
    Show(ShowArgs),
    /// List the recorded sweeps, newest first
    List(ListArgs),
    /// Write a recorded sweep as one self-contained page, or one of its plots
    Report(reading::ReportArgs),
    /// List the regressions in the recorded series, or act on one
    Regressions(reading::RegressionsArgs),
    /// Judge a recorded sweep: exit 0 to pass, 1 to fail, and 3 for not enough evidence
    Gate(deciding::GateArgs),
    /// Find the pass, compiler or commit behind a comparison that is slower or wrong
    Bisect(bisect::BisectArgs),
    /// Learn when a transform pays, and test or export the rules
    #[command(subcommand)]
    Policy(deciding::PolicyCommand),
    /// Record the results of LNT, lit, Google Benchmark or hyperfine
    Import(exchange::ImportArgs),
    /// Write a recorded sweep for LNT, lit, Bencher, a spreadsheet or a data frame
    Export(exchange::ExportArgs),
    /// Write a working sweep to edit
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Say what this machine can do, and how to mend what it lacks
    Doctor,
    /// Test this machine's verdicts on changes of known size, and record how they fared
    Calibrate(CalibrateArgs),
    /// List the studies that ship with payoff
    Studies(StudiesArgs),
    /// Build the pass plugin, and print the flags that load it into plain clang or opt
    Plugin(PluginArgs),
    /// Send a sweep to the farm, and print its id
    Submit(SubmitArgs),
    /// Wait for a sweep to end, and print its results
    Watch(WatchArgs),
    /// Stop a sweep, and keep its results so far
    Cancel(ChangeArgs),
    /// Take up again what failed in a sweep, or was cancelled
    Retry(ChangeArgs),
    /// List the farm's agents, or drain one
    Agents(AgentsArgs),
    /// Fetch an executable that an agent ran, and print its path
    Executable(ExecutableArgs),
    /// Serve the dashboards, and be a farm's coordinator
    Serve(ServeArgs),
    /// Make, list and revoke a farm's tokens, where its database is
    #[command(subcommand)]
    Token(TokenCommand),
    /// Free space in the build cache and the database
    Gc(GcArgs),
    /// Write the whole database to a file, while it is in use or not
    Backup { file: PathBuf },
    /// Read a backup into a new database
    Restore { file: PathBuf },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    KeepPostgres { folder: PathBuf },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    #[value(alias = "md")]
    Markdown,
    Csv,
}

#[derive(Args)]
pub struct OutputArgs {
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
    /// Add counters, code size, compile time and commands to a table or to Markdown
    #[arg(long)]
    pub details: bool,
    /// Add every timed block to JSON
    #[arg(long)]
    pub samples: bool,
}

#[derive(Args)]
pub struct SweepArgs {
    /// The sweep file
    #[arg(required_unless_present = "study", conflicts_with = "study")]
    pub file: Option<PathBuf>,
    /// A study from `payoff studies`, in place of a file
    #[arg(long, value_name = "NAME")]
    pub study: Option<String>,
    /// The study's short form
    #[arg(long, requires = "study", conflicts_with = "file")]
    pub quick: bool,
    /// Only this target of the sweep (repeatable)
    #[arg(long = "target", value_name = "NAME")]
    pub targets: Vec<String>,
    /// Only this kernel (repeatable)
    #[arg(long = "kernel", value_name = "NAME")]
    pub kernels: Vec<String>,
    /// Only this variant, against the baseline (repeatable)
    #[arg(long = "variant", value_name = "NAME")]
    pub variants: Vec<String>,
    /// A value in place of a parameter's own (repeatable)
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// Another compiler for a variant, as its `toolchain` key would name it (repeatable)
    #[arg(long = "toolchain", value_name = "VARIANT=CLANG", value_parser = setting)]
    pub toolchains: Vec<(String, String)>,
    /// Build for each point with a profile of that point, as the `pgo` key does
    #[arg(long)]
    pub pgo: bool,
    /// The history that the results belong to
    #[arg(long, value_name = "NAME")]
    pub series: Option<String>,
    /// Their place in it: a number, a version, a date, or what `git describe` prints
    #[arg(long)]
    pub revision: Option<String>,
    #[command(flatten)]
    pub judging: JudgingArgs,
}

#[derive(Args)]
pub struct JudgingArgs {
    /// A change smaller than this counts as none
    #[arg(long, value_parser = percentage, default_value = "1%")]
    pub margin: f64,
    /// Sample until each interval is this tight, such as 0.5%, in place of stopping at a verdict
    #[arg(long, value_parser = percentage)]
    pub precision: Option<f64>,
    /// Machine time for all the measuring, such as 90s or 10m [default: 1.4s for each comparison]
    #[arg(long, value_parser = humantime::parse_duration)]
    pub budget: Option<Duration>,
    /// Run comparisons even where both sides have the same machine code
    #[arg(long)]
    pub run_identical: bool,
    /// Compile each kernel seven more times, so that its compile time has an interval
    #[arg(long)]
    pub time_builds: bool,
}

impl JudgingArgs {
    pub fn options(&self) -> Options {
        Options {
            margin: self.margin,
            precision: self.precision,
            budget_ns: self.budget.map(|budget| budget.as_nanos().min(i64::MAX as u128) as u64),
            run_identical: self.run_identical,
            time_builds: self.time_builds,
        }
    }
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub sweep: SweepArgs,
    #[command(flatten)]
    pub running: RunningArgs,
}

#[derive(Args)]
pub struct RunningArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    /// Check the sweep and say what it would do
    #[arg(long)]
    pub dry_run: bool,
    /// The core to measure on [default: an isolated one, or else the last]
    #[arg(long)]
    pub cpu: Option<usize>,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A sweep's id, or `latest`
    #[arg(value_parser = sweep_choice, default_value = "latest")]
    pub sweep: SweepChoice,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Print a file that one build kept, in place of the results
    #[arg(long, value_parser = ["source", "driver", "ir", "asm", "remarks", "profile"], conflicts_with = "format")]
    pub artifact: Option<String>,
    /// The build's kernel, if the sweep has several
    #[arg(long, requires = "artifact")]
    pub kernel: Option<String>,
    /// The build's variant
    #[arg(long, requires = "artifact")]
    pub variant: Option<String>,
    /// The build's target, if the sweep has several
    #[arg(long, requires = "artifact")]
    pub target: Option<String>,
    /// The build's point, if the sweep has `pgo` (repeatable)
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting, requires = "artifact")]
    pub params: Vec<(String, String)>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct ListArgs {
    #[arg(long, default_value_t = 50)]
    pub limit: u32,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct CalibrateArgs {
    /// Repeats of each kernel and change
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(i64).range(1..=1000))]
    pub trials: i64,
    /// The core to measure on
    #[arg(long)]
    pub cpu: Option<usize>,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
}

#[derive(Args)]
pub struct StudiesArgs {
    /// Copy this study's files into a new folder of its name, to edit
    #[arg(long, value_name = "NAME")]
    pub copy: Option<String>,
}

#[derive(Args)]
pub struct PluginArgs {
    /// Transforms to switch on, such as min-finding or 'conditional-promotion<select>'
    pub transforms: Vec<Transform>,
    /// A clang on PATH, or a path to one or to an LLVM build [default: the newest]
    #[arg(long)]
    pub toolchain: Option<String>,
    /// Apply transforms where this policy says
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// The core whose rules to obey [default: the one that -march or -mtune names]
    #[arg(long, requires = "policy")]
    pub core: Option<String>,
    /// Print opt's flags in place of clang's
    #[arg(long)]
    pub opt: bool,
}

/// An id, or none for the latest.
#[derive(Clone, Copy)]
pub struct SweepChoice(pub Option<i64>);

fn sweep_choice(text: &str) -> Result<SweepChoice, String> {
    if text.eq_ignore_ascii_case("latest") {
        return Ok(SweepChoice(None));
    }
    text.parse().map(|id| SweepChoice(Some(id))).map_err(|_| "give a sweep's id, or `latest`".into())
}

fn setting(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| "write it as NAME=VALUE".into())
}

fn percentage(text: &str) -> Result<f64, String> {
    let share = payoff_model::figures::parse_percent(text).ok().filter(|share| *share > 0.0 && *share < 1.0);
    share.ok_or_else(|| "give a percentage above 0% and below 100%, such as 0.5%".into())
}
