//! The grammar of `payoff executable`.

use std::path::PathBuf;

use clap::Args;
use payoff_model::build::Executables;
use payoff_model::report::SweepRef;

use super::common::{Source, setting};

#[derive(Clone)]
pub enum Wanted {
    /// A program of this sweep.
    Of(SweepRef),
    /// A bundle as two pieces: all that comes before the executable, and the executable.
    At(Executables),
}

fn wanted(text: &str) -> Result<Wanted, String> {
    let at = || {
        let (bundle, sizes) = text.split_once(':')?;
        let (start, size) = sizes.split_once(':')?;
        let sizes = vec![start.parse().ok()?, size.parse().ok()?];
        Some(Wanted::At(Executables { bundle: bundle.to_owned(), sizes, placements: 1 }))
    };
    let wanted = at().or_else(|| text.parse().ok().map(Wanted::Of));
    wanted.ok_or_else(|| format!("`{text}` is not BUNDLE:START:SIZE, a sweep's id or `latest`"))
}

#[derive(Args)]
pub struct ExecutableArgs {
    /// A sweep's id or `latest`; or BUNDLE:START:SIZE, as a failure's `reproduce` command gives it
    #[arg(value_name = "SWEEP", default_value = "latest", value_parser = wanted)]
    pub wanted: Wanted,
    /// The program, if the sweep has several
    #[arg(long)]
    pub kernel: Option<String>,
    /// The side: the baseline's name or a variant's
    #[arg(long)]
    pub variant: Option<String>,
    /// The target, if the sweep has several
    #[arg(long)]
    pub target: Option<String>,
    /// The point, if the program has several (repeatable)
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// A new or empty folder for the program and its input files [default: a temporary one]
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub source: Source,
}
