use std::path::PathBuf;

use clap::Args;
use payoff_exchange::export;
use payoff_model::arch::Arch;
use payoff_model::report::SweepRef;

use super::common::{Source, one_of};

#[derive(Args)]
pub struct ImportArgs {
    /// JSON from LNT, lit, Google Benchmark or hyperfine
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// The history that they belong to [default: LNT's suite, or the tool's name]
    #[arg(long, value_name = "NAME")]
    pub series: Option<String>,
    /// Their place in it [default: LNT's order, or Google Benchmark's date]
    #[arg(long)]
    pub revision: Option<String>,
    /// Where they were measured [default: what the file says]
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
    /// That machine's architecture [default: what the file says, or else unknown]
    #[arg(long)]
    pub arch: Option<Arch>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A sweep's id, or `latest`
    #[arg(default_value = "latest")]
    pub sweep: SweepRef,
    #[arg(long, value_parser = one_of(export::FORMATS, |format| format.name), ignore_case = true)]
    pub format: &'static export::Format,
    /// A file to write; for lnt and lit, a folder, which gets a report for each target and variant
    #[arg(long, value_name = "PATH")]
    pub out: Option<PathBuf>,
    /// Only this target
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// Only this variant
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    /// LNT's order [default: the sweep's revision, or else its id]
    #[arg(long)]
    pub revision: Option<String>,
    /// In CSV, a row for each raw sample, as Parquet has
    #[arg(long)]
    pub samples: bool,
    #[command(flatten)]
    pub source: Source,
}
