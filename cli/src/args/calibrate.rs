//! The grammar of `payoff calibrate`.

use std::path::PathBuf;

use clap::Args;

use super::common::Format;
use super::farm::SendingArgs;

#[derive(Args)]
pub struct CalibrateArgs {
    /// Repeats of each kernel and change
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(i64).range(1..=1000))]
    pub trials: i64,
    /// Check the model of the core instead, against measurements of the studies' kernels
    #[arg(long, conflicts_with = "trials")]
    pub model: bool,
    /// With --model, only this study (repeatable)
    #[arg(long = "study", value_name = "NAME", requires = "model")]
    pub studies: Vec<String>,
    /// With --model, this sweep's kernels or programs in place of the studies' (repeatable)
    #[arg(long = "sweep", value_name = "FILE", requires = "model")]
    pub sweeps: Vec<PathBuf>,
    /// With --model, only this kernel (repeatable)
    #[arg(long = "kernel", value_name = "NAME", requires = "model")]
    pub kernels: Vec<String>,
    /// With --model, measure on the farm's agents that have this core, by LLVM's name
    #[arg(long, value_name = "CORE", requires = "model", conflicts_with = "cpu")]
    pub on_farm: Option<String>,
    #[command(flatten)]
    pub sending: SendingArgs,
    /// The core to measure on
    #[arg(long)]
    pub cpu: Option<usize>,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
}
