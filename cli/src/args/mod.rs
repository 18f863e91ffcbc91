//! The command line's grammar.

pub mod bisect;
pub mod calibrate;
pub mod common;
pub mod compare;
pub mod deciding;
pub mod exchange;
pub mod executable;
pub mod farm;
pub mod reading;
pub mod running;
pub mod sides;
pub mod tools;
pub mod typed;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use self::executable::ExecutableArgs;
use self::farm::{AgentsArgs, ChangeArgs, GcArgs, ServeArgs, SubmitArgs, TokenCommand, WatchArgs};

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
    Compare(Box<compare::CompareArgs>),
    /// Run a sweep on this machine
    Run(running::RunArgs),
    /// Show a recorded sweep
    Show(reading::ShowArgs),
    /// List the recorded sweeps, newest first
    List(reading::ListArgs),
    /// Write a recorded sweep as one self-contained page, or one of its plots
    Report(reading::ReportArgs),
    /// List the regressions in the recorded series, or act on one
    Regressions(reading::RegressionsArgs),
    /// Judge a recorded sweep: exit 0 to pass, 1 to fail, and 3 for not enough evidence
    Gate(deciding::GateArgs),
    /// Find the pass and loop, or the compiler or commit, behind a loss, a gain or a miscompile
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
    /// Build a QEMU that loads plugins and runs RVA23, unless this machine has one
    InstallQemu,
    /// Test this machine's verdicts on changes of known size, or its core's model, and record how they fared
    Calibrate(calibrate::CalibrateArgs),
    /// List the studies that ship with payoff
    Studies(tools::StudiesArgs),
    /// List the real programs that ship with payoff, or download them
    Corpus(tools::CorpusArgs),
    /// Build the pass plugin, and print the flags that load it into plain clang or opt
    Plugin(tools::PluginArgs),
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
    /// Fetch one side of a program with its input files, say for perf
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
    /// Print a JSON Schema, for an editor or a client
    Schema {
        #[arg(value_enum, ignore_case = true)]
        of: tools::SchemaOf,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    KeepPostgres { folder: PathBuf },
    #[command(hide = true)]
    WriteManuals { prefix: PathBuf },
}
