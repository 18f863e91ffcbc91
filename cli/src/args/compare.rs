use std::path::PathBuf;

use clap::Args;
use payoff_driver::settings::{Distribution, InputSettings};

use super::common::setting;
use super::running::{JudgingArgs, RunningArgs};

#[derive(Args)]
pub struct CompareArgs {
    /// A C, C++ or Fortran file that defines the function
    pub file: PathBuf,
    /// The baseline's compiler and flags, such as 'clang-19 -O2'
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    pub base: String,
    /// The same for the side under test
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    pub head: String,
    /// The function to call, if the file has several
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// native to measure here; neon, sve-BITS or rvv-BITS to count instructions; a core, such as spacemit-x60, to model it (repeatable)
    #[arg(long = "target", value_name = "NAME", value_delimiter = ',', default_value = "native")]
    pub targets: Vec<String>,
    /// The relative difference allowed in floats [default: 0, or 1e-4 where the compiler may fuse or reassociate]
    #[arg(long)]
    pub tolerance: Option<f64>,
    /// Also write the sweep and its driver into this folder, to edit
    #[arg(long)]
    pub save: bool,
    #[command(flatten)]
    pub judging: JudgingArgs,
    #[command(flatten)]
    pub running: RunningArgs,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs (each repeatable)")]
pub struct InputArgs {
    /// A scalar's values, as n=8,64, or a range to search, as n=1..512
    #[arg(long = "param", value_name = "SCALAR=VALUES", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// An array's elements, as 'a=2*n+1'
    #[arg(long = "length", value_name = "ARRAY=FORMULA", value_parser = setting)]
    pub lengths: Vec<(String, String)>,
    /// An array's least and greatest value, as index=0..n-1
    #[arg(long = "range", value_name = "ARRAY=LOW..HIGH", value_parser = setting)]
    pub ranges: Vec<(String, String)>,
    /// uniform, ascending, descending, or sparse (15 in 16 are the least value)
    #[arg(long = "distribution", value_name = "ARRAY=KIND", value_parser = distribution)]
    pub distributions: Vec<(String, Distribution)>,
    /// Draw new data before every call, so that no branch predictor learns it
    #[arg(long)]
    pub fresh: bool,
}

fn distribution(text: &str) -> Result<(String, Distribution), String> {
    let (array, kind) = setting(text)?;
    Ok((array, kind.parse()?))
}

impl From<InputArgs> for InputSettings {
    fn from(InputArgs { params, lengths, ranges, distributions, fresh }: InputArgs) -> Self {
        Self { params, lengths, ranges, distributions, fresh }
    }
}
