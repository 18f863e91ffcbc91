//! The grammar of the commands that serve, use and look after a farm.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use clap::{Args, Subcommand, ValueEnum};
use payoff_client::client::Client;
use payoff_client::shipping::Builders;
use payoff_host::trim::DEFAULT_CACHE_SIZE;
use payoff_model::fleet::{Priority, Role};
use payoff_model::report::SweepRef;
use payoff_startup::{FarmFlags, LogFormat};

use super::common::{Format, OutputArgs};
use super::running::SweepArgs;
use crate::args::common::Source;

#[derive(Args)]
pub struct ServeArgs {
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    pub listen: String,
    /// The server's certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Serve other machines without TLS
    #[arg(long, conflicts_with = "tls_cert")]
    pub allow_cleartext: bool,
    /// How long an agent may be silent before its work goes elsewhere
    #[arg(long, value_name = "TIME", value_parser = lease, default_value = "30s")]
    pub lease: Duration,
    /// Work that is lost this often is set aside
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(i32).range(1..))]
    pub attempts: i32,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub log_format: LogFormat,
}

fn lease(text: &str) -> Result<Duration, String> {
    let lease = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let range = Duration::from_secs(1)..=Duration::from_hours(1);
    range.contains(&lease).then_some(lease).ok_or_else(|| "a lease is from 1s to 1h".into())
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token. Only its hash is kept
    Create {
        /// read, submit, agent or admin
        #[arg(long)]
        role: Role,
        /// Whose it is. Tokens of one name have one fair share, and may cancel each other's sweeps
        #[arg(long)]
        name: Option<String>,
    },
    /// List the tokens
    List {
        #[arg(long, value_enum, ignore_case = true, default_value = "table")]
        format: Format,
    },
    /// Revoke a token, which takes effect within a second
    Revoke {
        /// Its id from `payoff token list`, or the token itself
        token: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BuildPlace {
    /// On the farm if it has the same compilers and the sources can be sent; otherwise here
    Auto,
    /// With this machine's compilers; only what they make is uploaded
    Here,
    /// With the farm's compilers of the same names, whatever this machine has
    Farm,
}

#[derive(Args)]
pub struct SubmitArgs {
    #[command(flatten)]
    pub sweep: SweepArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Wait for the results, and print them as `run` does
    #[arg(long)]
    pub wait: bool,
    #[command(flatten)]
    pub sending: SendingArgs,
}

/// How a sweep goes to the farm.
#[derive(Args)]
#[command(next_help_heading = "Farm")]
pub struct SendingArgs {
    /// low, normal or high
    #[arg(long, default_value = "normal")]
    pub priority: Priority,
    /// Where to build
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    build: BuildPlace,
    #[command(flatten)]
    remote: FarmFlags,
}

impl SendingArgs {
    pub fn client(&self) -> Result<Client> {
        Ok(Client { connection: self.remote.remote().connection()? })
    }

    pub fn builders(&self) -> Builders {
        match self.build {
            BuildPlace::Auto => Builders::Either,
            BuildPlace::Here => Builders::ThisMachine,
            BuildPlace::Farm => Builders::TheFarms,
        }
    }

    /// Whether the command line, and not only the environment, speaks of a farm.
    pub fn names_a_farm(&self) -> bool {
        let is_set_here = |url: String| std::env::var("PAYOFF_URL") != Ok(url);
        self.remote.remote().url.is_some_and(is_set_here)
            || self.priority != Priority::Normal
            || self.build != BuildPlace::Auto
    }
}

#[derive(Args)]
pub struct WatchArgs {
    /// A sweep's id, or `latest`
    #[arg(default_value = "latest")]
    pub sweep: SweepRef,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct ChangeArgs {
    /// A sweep's id, or `latest`
    pub sweep: SweepRef,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum AgentAction {
    /// Let it finish its jobs and give it no more, even after it restarts
    Drain,
    /// Give it work again
    Undrain,
}

#[derive(Args)]
pub struct AgentsArgs {
    #[arg(value_enum, ignore_case = true, requires = "name")]
    pub action: Option<AgentAction>,
    /// The agent to drain or undrain
    pub name: Option<String>,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct GcArgs {
    /// Also drop the files of sweeps that ended this long ago, such as 90d. Their results stay
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub older_than: Option<Duration>,
    /// What to leave of this machine's build cache
    #[arg(long, value_name = "SIZE", default_value_t = DEFAULT_CACHE_SIZE)]
    pub cache_size: ByteSize,
    /// Only say what would go
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub source: Source,
}
