use std::path::PathBuf;

use clap::Args;

use super::farm::Source;
use super::{SweepChoice, setting, sweep_choice};

#[derive(Args)]
pub struct BisectArgs {
    /// A sweep's id, or `latest`. Its worst comparison is taken, of those that the next flags allow
    #[arg(value_parser = sweep_choice, default_value = "latest")]
    pub sweep: SweepChoice,
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// Search the passes, by -opt-bisect-limit [default]
    #[arg(long, conflicts_with_all = ["toolchains", "git"])]
    pub passes: bool,
    /// Search these compilers, from a good one to a bad one
    #[arg(long, value_name = "CLANG,...", value_delimiter = ',', conflicts_with = "git")]
    pub toolchains: Vec<String>,
    /// Search this repository's commits, in a clone of it
    #[arg(long, value_name = "FOLDER", requires_all = ["range", "build"])]
    pub git: Option<PathBuf>,
    /// The commits to search, by first parent
    #[arg(long, value_name = "GOOD..BAD", requires = "git")]
    pub range: Option<String>,
    /// The shell command that builds a commit, run at the top of the clone
    #[arg(long, value_name = "COMMAND", requires = "git")]
    pub build: Option<String>,
    /// Where that command leaves clang
    #[arg(long, value_name = "PATH", default_value = "build/bin/clang", requires = "git")]
    pub clang: PathBuf,
    /// Forget the steps of an interrupted search
    #[arg(long)]
    pub restart: bool,
    #[command(flatten)]
    pub source: Source,
}
