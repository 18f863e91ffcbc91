use std::path::PathBuf;

use clap::Args;
use payoff_bisect::{Candidates, Commits, Selection};
use payoff_model::report::SweepRef;

use super::common::{Source, setting};

#[derive(Args)]
pub struct BisectArgs {
    /// A sweep's id, or `latest`. Of the comparisons that the next flags allow, it takes the worst, or with none bad the
    /// largest gain
    #[arg(default_value = "latest")]
    pub sweep: SweepRef,
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// Search the passes, by -opt-bisect-limit, down to a source loop [default]
    #[arg(long, conflicts_with_all = ["toolchains", "git"])]
    pub passes: bool,
    /// Search these compilers, from one without the difference to one with it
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

impl BisectArgs {
    pub fn selection(&self) -> Selection {
        Selection {
            kernel: self.kernel.clone(),
            variant: self.variant.clone(),
            target: self.target.clone(),
            params: self.params.clone(),
        }
    }

    pub fn candidates(&self) -> Candidates {
        match (self.git.clone(), self.range.clone().zip(self.build.clone())) {
            (Some(repository), Some((range, build))) => {
                Candidates::Commits(Commits { repository, range, build, clang: self.clang.clone() })
            }
            _ if self.toolchains.is_empty() => Candidates::Passes,
            _ => Candidates::Toolchains(self.toolchains.clone()),
        }
    }
}
