//! Turns a sweep's `[[program]]` and `[[suite]]` sections into kernels.

mod cmake;
mod suite;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use payoff_agent::home;
use payoff_agent::machine::host_arch;
use payoff_agent::run::program::google;
use payoff_model::param::{Axis, Value};
use payoff_model::plan::{Cell, Options, Plan};
use payoff_model::program::{BENCHMARK_PARAM, ProgramSection};
use payoff_model::sweep::{Kernel, Sweep, Target};
use payoff_model::sweep_file::Problem;

/// The section of the file that a kernel came from, and its index there.
type Origin = (&'static str, usize);

fn sources(patterns: &[String], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = IndexSet::new();
    for pattern in patterns {
        if folder.join(pattern).is_file() {
            sources.insert(PathBuf::from(pattern));
            continue;
        }
        let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        let found =
            glob::glob(&whole.to_string_lossy()).with_context(|| format!("`{pattern}` is malformed"))?;
        let found = found.collect::<Result<Vec<_>, _>>()?;
        ensure!(!found.is_empty(), "no file is or matches {}", folder.join(pattern).display());
        sources.extend(found.iter().map(|path| path.strip_prefix(folder).unwrap_or(path).to_owned()));
    }
    Ok(sources.into_iter().collect())
}

/// Asks the baseline's build, on this machine.
fn benchmarks(kernel: &Kernel, sweep: &Sweep, folder: &Path) -> Result<Axis> {
    let host = host_arch()?;
    let target = sweep
        .targets
        .iter()
        .find(|target| target.arch == host)
        .cloned()
        .unwrap_or_else(|| Target::native(host));
    let alone = Sweep { kernels: vec![kernel.clone()], targets: vec![target], pgo: false, ..sweep.clone() };
    let job = Plan::new(alone, folder.to_owned(), Options::default()).build_job(Cell::default());
    let names = google::list(&job, &home::cache()?).context("cannot list its benchmarks")?;
    ensure!(!names.is_empty(), "it lists no benchmark");
    Ok(Axis::List(names.into_iter().map(Value::Text).collect()))
}

fn list_benchmarks(sweep: &mut Sweep, folder: &Path) -> Result<(), Problem> {
    for (index, kernel) in sweep.kernels.clone().iter().enumerate() {
        if kernel.program.as_ref().is_some_and(|program| program.script.google_benchmark)
            && !kernel.params.contains_key(BENCHMARK_PARAM)
        {
            let names = benchmarks(kernel, sweep, folder)
                .map_err(|error| Problem::new(&[&"kernel", &index], format!("{}: {error:#}", kernel.name)))?;
            sweep.kernels[index].params.insert(BENCHMARK_PARAM.to_owned(), names);
        }
    }
    Ok(())
}

fn program(index: usize, section: &ProgramSection, folder: &Path) -> Result<Kernel, Problem> {
    let at =
        |key: &str, error: anyhow::Error| Problem::new(&[&"program", &index, &key], format!("{error:#}"));
    let kernel = section.kernel(sources(&section.sources, folder).map_err(|error| at("sources", error))?);
    let named = [
        ("inputs", &section.inputs[..]),
        ("stdin", section.stdin.as_slice()),
        ("expected", section.expected.as_slice()),
    ];
    for (key, files) in named {
        // A name that holds a parameter is known only to the build.
        for path in
            files.iter().filter(|file| !file.to_string_lossy().contains('{')).map(|file| folder.join(file))
        {
            path.metadata()
                .with_context(|| format!("cannot read {}", path.display()))
                .map_err(|error| at(key, error))?;
        }
    }
    if section.expected.is_some() && (section.ignore_stdout || section.google_benchmark) {
        return Err(at(
            "expected",
            anyhow::anyhow!("with `ignore_stdout` or `google_benchmark`, nothing is compared with this"),
        ));
    }
    Ok(kernel)
}

/// Leaves the sweep with kernels only, and checked.
pub fn expand(sweep: &mut Sweep, folder: &Path) -> Result<(), Problem> {
    let mut origins: Vec<Origin> = (0..sweep.kernels.len()).map(|index| ("kernel", index)).collect();
    for (index, section) in std::mem::take(&mut sweep.programs).iter().enumerate() {
        sweep.kernels.push(program(index, section, folder)?);
        origins.push(("program", index));
    }
    for (index, section) in std::mem::take(&mut sweep.suites).iter().enumerate() {
        let toolchain = sweep.variants.first().and_then(|baseline| baseline.toolchain.as_deref());
        let kernels = suite::kernels(section, toolchain, folder);
        sweep.kernels.extend(
            kernels.map_err(|error| Problem::new(&[&"suite", &index, &"cmake"], format!("{error:#}")))?,
        );
        origins.resize(sweep.kernels.len(), ("suite", index));
    }
    sweep.validate().and_then(|()| list_benchmarks(sweep, folder)).map_err(|mut problem| {
        if let [section, index, ..] = &mut problem.path[..]
            && section == "kernel"
            && let Some((origin, place)) = index.parse().ok().and_then(|index: usize| origins.get(index))
        {
            (*section, *index) = ((*origin).to_owned(), place.to_string());
        }
        problem
    })
}
