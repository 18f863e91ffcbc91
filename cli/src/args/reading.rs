//! The grammar of the commands that draw on recorded sweeps.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use payoff_model::build::ArtifactKind;
use payoff_model::report::SweepRef;

use super::common::{Format, OutputArgs, Source, one_of, setting};

#[derive(Args)]
pub struct ReportArgs {
    /// A sweep's id, or `latest`
    #[arg(default_value = "latest")]
    pub sweep: SweepRef,
    /// The page to write, as .html; or one plot, if it ends in .svg or .png
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Which plot [default: heat-map, or programs for a sweep of programs]
    #[arg(long, value_parser = payoff_dashboards::standalone::PLOTS)]
    pub plot: Option<String>,
    /// Only this kernel
    #[arg(long)]
    pub kernel: Option<String>,
    /// Only this variant
    #[arg(long)]
    pub variant: Option<String>,
    /// Only this target
    #[arg(long)]
    pub target: Option<String>,
    /// The parameter across a plot
    #[arg(long, value_name = "PARAM")]
    pub x: Option<String>,
    /// The parameter up a heat map, which also has a curve for each value
    #[arg(long, value_name = "PARAM")]
    pub y: Option<String>,
    /// Outline on each heat map where this policy chooses the variant
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// The value of a third parameter (repeatable) [default: its first]
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    pub params: Vec<(String, String)>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TriageAction {
    #[value(alias = "ack")]
    Acknowledge,
    Mute,
    /// Needs --reason
    Close,
    Reopen,
    /// Only set --bug
    Link,
}

#[derive(Args)]
pub struct RegressionsArgs {
    #[arg(value_enum, ignore_case = true, requires = "id")]
    pub action: Option<TriageAction>,
    /// The regression to act on
    pub id: Option<i64>,
    /// Its bug's URL or name
    #[arg(long, requires = "id", required_if_eq("action", "link"))]
    pub bug: Option<String>,
    /// Why, for its log
    #[arg(long, requires = "id", required_if_eq("action", "close"))]
    pub reason: Option<String>,
    /// Only this series
    #[arg(long)]
    pub series: Option<String>,
    /// Muted and closed ones too
    #[arg(long)]
    pub all: bool,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A sweep's id, or `latest`
    #[arg(default_value = "latest")]
    pub sweep: SweepRef,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Print a file that one build kept, in place of the results
    #[arg(long, value_parser = one_of(ArtifactKind::ALL, |kind| kind.as_str()), conflicts_with = "format")]
    pub artifact: Option<&'static ArtifactKind>,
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
