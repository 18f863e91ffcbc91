//! The grammar of the commands that hand out what ships with payoff.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use payoff_passes::Transform;

use super::common::Format;

#[derive(Args)]
pub struct CorpusArgs {
    /// The programs [default: all]
    pub names: Vec<String>,
    /// Download their sources now, so that using them needs no network
    #[arg(long)]
    pub download: bool,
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

#[derive(Clone, Copy, ValueEnum)]
pub enum SchemaOf {
    /// The sweep file
    Sweep,
    /// What `--format json` prints for a sweep
    Results,
}
