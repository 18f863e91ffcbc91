//! The grammar of the gate, and of policies.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};
use payoff_model::evidence::Evidence;
use payoff_model::figures::parse_percent;
use payoff_model::report::SweepRef;

use super::common::{Format, Source, setting};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum GateFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Junit,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Args)]
pub struct GateArgs {
    /// A sweep's id, or `latest`
    pub sweep: SweepRef,
    /// Rules and waivers, in TOML. A flag overrides the same rule there
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// The largest rise in cost at any point [default: 2%, if no other limit is set]
    #[arg(long, value_parser = parse_percent, value_name = "PERCENT")]
    pub max_slowdown: Option<f64>,
    /// The least mean gain on each target
    #[arg(long, value_parser = parse_percent, value_name = "PERCENT")]
    pub min_gain: Option<f64>,
    /// The largest growth of any kernel's code
    #[arg(long, value_parser = parse_percent, value_name = "PERCENT")]
    pub max_code_growth: Option<f64>,
    /// The largest growth of any kernel's compile time
    #[arg(long, value_parser = parse_percent, value_name = "PERCENT")]
    pub max_compile_time_growth: Option<f64>,
    /// A target that must be covered (repeatable, or with commas)
    #[arg(long = "require-target", value_name = "NAME", value_delimiter = ',')]
    pub targets: Vec<String>,
    /// Judge only this variant (repeatable)
    #[arg(long = "variant", value_name = "NAME")]
    pub variants: Vec<String>,
    /// Judge this value of a variant's parameter, and fail if another is better (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, conflicts_with = "variants")]
    pub choice: Vec<(String, String)>,
    /// The kinds accepted, with commas [default: measured]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    pub evidence: Vec<Evidence>,
    /// Older results do not count, such as 7d
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub max_age: Option<Duration>,
    /// Run what is missing, stale or undecided, and then judge
    #[arg(long)]
    pub top_up: bool,
    /// Machine time for that [default: 20s for each comparison]
    #[arg(long, value_parser = humantime::parse_duration, requires = "top_up")]
    pub budget: Option<Duration>,
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: GateFormat,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Recorded {
    /// Sweeps' ids, or `latest`
    #[arg(required = true, value_name = "SWEEP")]
    pub sweeps: Vec<SweepRef>,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Learning {
    /// No rule may cover a point that is slower than this
    #[arg(long, value_parser = parse_percent, value_name = "PERCENT", default_value = "5%")]
    pub max_slowdown: f64,
    /// Choose among the variants by the sweep's parameters [default: if no variant is one of the plugin's transforms]
    #[arg(long)]
    pub by_params: bool,
}

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Turn recorded sweeps into a few rules for each transform and core
    Learn {
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        learning: Learning,
        #[command(flatten)]
        recorded: Recorded,
    },
    /// Score learning on kernels that it has not seen, beside never, always and an oracle
    Eval {
        /// Score this policy, in place of leaving out each source file in turn
        #[arg(long, value_name = "FILE", conflicts_with_all = ["max_slowdown", "by_params"])]
        policy: Option<PathBuf>,
        #[command(flatten)]
        learning: Learning,
        #[command(flatten)]
        recorded: Recorded,
    },
    /// Exit 1 if the sweeps contradict a policy, and 3 if they test none of its rules
    Check {
        policy: PathBuf,
        #[command(flatten)]
        recorded: Recorded,
    },
    /// Print a policy as a self-contained C++ header
    Export { policy: PathBuf },
}
