//! Asks a Google Benchmark program for the names of its benchmarks, which become a parameter.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use payoff_host::command::Tool;
use payoff_host::home;
use payoff_model::arch::Arch;
use payoff_model::build::{BuildJob, BuildOutcome};
use payoff_model::param::{Axis, Value};
use payoff_model::plan::{Options, Plan};
use payoff_model::problem::Problem;
use payoff_model::program::BENCHMARK_PARAM;
use payoff_model::sweep::{Cell, Sweep};
use payoff_model::target::Target;
use payoff_model::workload::{Workload, WorkloadKind};
use payoff_toolchain::build::{self, When};
use payoff_toolchain::bundle::Unpacked;

/// Builds the baseline for this machine, and runs it.
fn names(job: &BuildJob) -> Result<Vec<String>> {
    let cache = home::cache()?;
    let executables = match build::build(job, When::OnRequest, &cache)? {
        BuildOutcome::Built(built) => built.executables,
        BuildOutcome::Failed(fault) => return Err(fault.into()),
    };
    let bundle = cache.get(&executables.bundle)?.context("an artifact vanished from the cache")?;
    let unpacked = Unpacked::new(&executables, &bundle)?;
    let script = &job.workload.program().context("it is not a program")?.script;
    // In a copy of its inputs, as every run is, since it may write files.
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join(script.nest());
    std::fs::create_dir_all(&folder)?;
    tar::Archive::new(&unpacked.inputs[..]).unpack(&scratch)?;
    let program = Tool::new(unpacked.path(0))
        .within(&folder)
        .ending_descendants()
        .args(script.steps.iter().flat_map(|step| &step.args));
    Ok(program.arg("--benchmark_list_tests").stdout_text()?.lines().map(str::to_owned).collect())
}

fn benchmarks(workload: &Workload, sweep: &Sweep, folder: &Path, host: Arch) -> Result<Axis> {
    let target = sweep
        .targets
        .iter()
        .find(|target| target.arch == host)
        .cloned()
        .unwrap_or_else(|| Target::native(host));
    let alone =
        Sweep { workloads: vec![workload.clone()], targets: vec![target], pgo: false, ..sweep.clone() };
    let job = Plan::new(alone, folder.to_owned(), Options::default()).build_job(Cell::default());
    let names = names(&job).context("cannot list its benchmarks")?;
    ensure!(!names.is_empty(), "it lists no benchmark");
    Ok(Axis::List(names.into_iter().map(Value::Text).collect()))
}

pub fn list_benchmarks(sweep: &mut Sweep, folder: &Path, host: Arch) -> Result<(), Problem> {
    for (index, workload) in sweep.workloads.clone().iter().enumerate() {
        if matches!(workload.kind, WorkloadKind::GoogleBenchmark(_))
            && !workload.params.contains_key(BENCHMARK_PARAM)
        {
            let names = benchmarks(workload, sweep, folder, host).map_err(|error| {
                Problem::new(&[&"kernel", &index], format!("{}: {error:#}", workload.name))
            })?;
            sweep.workloads[index].params.insert(BENCHMARK_PARAM.to_owned(), names);
        }
    }
    Ok(())
}
