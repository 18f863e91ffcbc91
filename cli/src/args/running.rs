//! The grammar of the commands that run a sweep.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use payoff_model::plan::Options;
use payoff_sweep_file::load::{Changes, LoadedSweep};
use payoff_sweep_file::shipped::ShippedSweep;

use super::common::{OutputArgs, setting};

#[derive(Args)]
pub struct SweepArgs {
    /// The sweep file
    #[arg(required_unless_present = "study", conflicts_with = "study")]
    pub file: Option<PathBuf>,
    /// A study from `payoff studies`, in place of a file
    #[arg(long, value_name = "NAME")]
    pub study: Option<String>,
    /// The study's short form
    #[arg(long, requires = "study", conflicts_with = "file")]
    pub quick: bool,
    /// Only this target of the sweep (repeatable)
    #[arg(long = "target", value_name = "NAME")]
    pub targets: Vec<String>,
    /// Only this kernel (repeatable)
    #[arg(long = "kernel", value_name = "NAME")]
    pub kernels: Vec<String>,
    /// Only this variant, against the baseline (repeatable)
    #[arg(long = "variant", value_name = "NAME")]
    pub variants: Vec<String>,
    /// A value in place of a parameter's own (repeatable)
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// Another compiler for a variant, as its `toolchain` key would name it (repeatable)
    #[arg(long = "toolchain", value_name = "VARIANT=CLANG", value_parser = setting)]
    pub toolchains: Vec<(String, String)>,
    /// Build for each point with a profile of that point, as the `pgo` key does
    #[arg(long)]
    pub pgo: bool,
    /// The history that the results belong to
    #[arg(long, value_name = "NAME")]
    pub series: Option<String>,
    /// Their place in it: a number, a version, a date, or what `git describe` prints
    #[arg(long)]
    pub revision: Option<String>,
    #[command(flatten)]
    pub judging: JudgingArgs,
}

impl SweepArgs {
    fn path(&self) -> Result<PathBuf> {
        match (&self.file, &self.study) {
            (_, Some(study)) => Ok(ShippedSweep::study(study)?.unpack()?.join(if self.quick {
                "quick.toml"
            } else {
                "sweep.toml"
            })),
            (Some(folder), _) if folder.is_dir() => Ok(folder.join("sweep.toml")),
            (file, _) => file.clone().context("give a sweep file, or --study"),
        }
    }

    /// The words that start it again, less those that only narrow it. `verb` is such as `run`.
    fn command(&self, verb: &[&str], path: &Path) -> Result<Vec<String>> {
        let mut words: Vec<_> = ["payoff"].iter().chain(verb).map(|&word| word.to_owned()).collect();
        words.push(match &self.study {
            Some(study) => format!("--study={study}"),
            None => std::path::absolute(path)?.display().to_string(),
        });
        words.extend(self.quick.then(|| "--quick".to_owned()));
        words.extend(self.pgo.then(|| "--pgo".to_owned()));
        words.extend(self.toolchains.iter().map(|(variant, clang)| format!("--toolchain={variant}={clang}")));
        Ok(words)
    }

    fn narrowing(&self) -> Vec<String> {
        let params = Vec::from_iter(self.params.iter().map(|(name, value)| format!("{name}={value}")));
        let flags = [
            ("kernel", &self.kernels),
            ("variant", &self.variants),
            ("target", &self.targets),
            ("param", &params),
        ];
        flags
            .iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| format!("--{flag}={value}")))
            .collect()
    }

    pub fn load(self, verb: &[&str]) -> Result<LoadedSweep> {
        let path = self.path()?;
        let (command, narrowing) = (self.command(verb, &path)?, self.narrowing());
        let Self { targets, kernels: workloads, variants, params, toolchains, pgo, series, revision, .. } =
            self;
        let changes = Changes { targets, workloads, variants, params, toolchains, pgo, series, revision };
        let mut sweep =
            LoadedSweep::load(&path, &changes, self.judging.options(), &|line| eprintln!("{line}"))?;
        (sweep.plan.command, sweep.plan.narrowing) = (command, narrowing);
        Ok(sweep)
    }
}

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct JudgingArgs {
    /// A change smaller than this counts as none
    #[arg(long, value_parser = percentage, default_value = "1%")]
    pub margin: f64,
    /// Sample until each interval is this tight, such as 0.5%, in place of the usual rule
    #[arg(long, value_parser = percentage)]
    pub precision: Option<f64>,
    /// Machine time for all the measuring, such as 90s or 10m [default: 0.8s for each comparison]
    #[arg(long, value_parser = humantime::parse_duration)]
    pub budget: Option<Duration>,
    /// Run comparisons even where both sides have the same machine code
    #[arg(long)]
    pub run_identical: bool,
    /// Compile each variant in turn with its baseline, and compare their compile times
    #[arg(long)]
    pub time_builds: bool,
    /// Estimate the compile time of each changed program [default with --corpus]
    #[arg(long, conflicts_with = "time_builds")]
    pub estimate_compile_time: bool,
    /// Only build, and report the triggers, the changed functions and the sizes
    #[arg(long, conflicts_with_all = ["precision", "budget", "run_identical"])]
    pub no_run: bool,
    /// Also compare each loop of a program that the plugin's transforms rewrite, by itself
    #[arg(long)]
    pub loops: bool,
}

impl JudgingArgs {
    pub fn options(&self) -> Options {
        Options {
            margin: self.margin,
            precision: self.precision,
            budget_ns: self.budget.map(|budget| budget.as_nanos().min(i64::MAX as u128) as u64),
            run_identical: self.run_identical,
            time_builds: self.time_builds,
            estimate_compile_time: self.estimate_compile_time,
            no_run: self.no_run,
            loops: self.loops,
        }
    }
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub sweep: SweepArgs,
    #[command(flatten)]
    pub running: RunningArgs,
}

#[derive(Args)]
pub struct RunningArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    /// Check the sweep and say what it would do
    #[arg(long)]
    pub dry_run: bool,
    /// Start afresh, and do not resume an interrupted run of the same sweep
    #[arg(long)]
    pub restart: bool,
    /// The core to measure on [default: an isolated one, or else the last]
    #[arg(long)]
    pub cpu: Option<usize>,
}

fn percentage(text: &str) -> Result<f64, String> {
    let share = payoff_model::figures::parse_percent(text).ok().filter(|share| *share > 0.0 && *share < 1.0);
    share.ok_or_else(|| "give a percentage above 0% and below 100%, such as 0.5%".into())
}
