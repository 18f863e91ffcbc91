//! A build job: optimize and compile the kernel, then link it once for each layout.

mod compile;
mod files;
pub mod flags;
mod inputs;
mod link;
mod native;
mod object_file;
pub mod plugin;
mod remarks;
pub mod stages;
pub mod support;
mod training;
mod units;
pub mod uploaded;

use std::fs;

use anyhow::Result;
use payoff_model::build::{BuildJob, BuildOutcome, Built, Executables, Failure};
use payoff_model::sweep::Language;
use payoff_proto::artifact;

pub use self::inputs::as_argument;
use self::link::Link;
use self::object_file::{Code, Library};
use self::units::Units;
use crate::cache::{self, Cache};
use crate::toolchain::Toolchain;

/// Each costs whole runs, and one cold function that is aligned to a byte would make them 64.
const MOST_PROGRAM_PLACEMENTS: usize = 4;

/// An error here is the machine's; the user's mistakes are outcomes.
pub fn build(job: &BuildJob, cache: &Cache) -> Result<BuildOutcome> {
    match try_build(job, cache) {
        Ok(built) => Ok(BuildOutcome::Built(Box::new(built))),
        Err(error) => error.downcast::<Failure>().map(BuildOutcome::Failed),
    }
}

/// The baseline's clang, which compiles the driver and links.
fn linking_toolchain(job: &BuildJob, own: &Toolchain, cache: &Cache) -> Result<Toolchain> {
    let toolchain = if job.driver_toolchain == job.toolchain && !own.is_flang() {
        own.clone()
    } else {
        Toolchain::resolve(job.driver_toolchain.as_deref(), &job.folder, cache)?
    };
    if toolchain.is_flang() { Toolchain::resolve(None, &job.folder, cache) } else { Ok(toolchain) }
}

/// A program that is measured may need a library that is only there as a shared one.
fn needs_dynamic_link(job: &BuildJob, error: &anyhow::Error) -> bool {
    let signs = ["unable to find library", "static link of dynamic object"];
    job.program.is_some()
        && !job.target.evidence.is_emulated()
        && signs.iter().any(|sign| error.to_string().contains(sign))
}

fn try_build(job: &BuildJob, cache: &Cache) -> Result<Built> {
    let units = Units::compile(job, cache)?;
    let (mut code, toolchain) =
        (Code::of_all(&units.objects())?, linking_toolchain(job, &units.toolchain, cache)?);
    let mut flags = flags::for_linking(&job.target, &job.flags);
    if code.needs.contains(&Library::Fortran) {
        let flang = Toolchain::for_language(job.toolchain.as_deref(), Language::Fortran, &job.folder, cache)?;
        flags.extend(link::fortran_runtime(&flang, &job.target)?);
    }
    let mut artifacts = units.artifacts(cache)?;
    let (mut commands, mut sources) = (units.commands(), units.sources());
    let (mut support, mut files) = (Vec::new(), Vec::new());
    if let Some(program) = &job.program {
        anyhow::ensure!(
            program.script.google_benchmark || !code.needs.contains(&Library::GoogleBenchmark),
            Failure::new(
                "it uses Google Benchmark, which runs for as long however fast the code is; set google_benchmark = true"
            )
        );
        code.placements = code.placements.min(MOST_PROGRAM_PLACEMENTS);
        files = files::pack(&program.script, &job.folder)?;
        sources.push(cache::key(&(artifact::hash(&files), &program.script.steps)));
    } else {
        let driver = support::driver(job, &toolchain, cache)?;
        support.extend(support::harness(&job.target, &toolchain, cache)?.objects().chain(driver.objects()));
        artifacts.insert("driver".to_owned(), cache.put(&fs::read(job.folder.join(&job.driver))?)?);
        commands.extend(driver.value.commands);
        sources.push(driver.value.sources);
    }
    sources.extend(job.training.as_ref().map(|_| "pgo".to_owned()));
    let surroundings =
        support.iter().map(|object| Ok(Code::read(object)?.hash)).collect::<Result<Vec<_>>>()?;
    let driver_hash = cache::key(&(surroundings, artifact::hash(&files)));

    let objects = match (&job.training, &units.objects()[..]) {
        // Many points' profiles give the same object, and those can share their links.
        (Some(_), [object]) => {
            vec![compile::adopt(object, cache)?.folder.join(compile::OBJECT).display().to_string()]
        }
        _ => units.for_linker(),
    };
    let (target, folder) = (&job.target, job.folder.as_path());
    let mut link = Link {
        toolchain: &toolchain,
        target,
        folder,
        code: &code,
        objects,
        support,
        flags,
        files,
        is_dynamic: false,
    };
    let linked = link.run(cache).or_else(|error| {
        link.is_dynamic = needs_dynamic_link(job, &error);
        if link.is_dynamic { link.run(cache) } else { Err(error) }
    })?;
    commands.push(linked.value.command);
    Ok(Built {
        commands,
        code_hash: cache::key(&(&code.hash, &link.flags)),
        driver_hash,
        libraries: linked.value.libraries,
        recipe_hash: cache::key(&(sources, [&job.target.flags, &job.flags, &job.transforms], &job.passes)),
        code_bytes: code.bytes,
        compile_ns: units.compile_ns(),
        compile_repeats_ns: units.repeats_ns(),
        cached: units.were_reused() && linked.reused,
        executables: Executables {
            bundle: cache.put(&fs::read(linked.folder.join(link::BUNDLE))?)?,
            sizes: linked.value.sizes,
            placements: code.placements,
        },
        artifacts,
        transforms: units.activity(),
        toolchain: units.toolchain.identity,
    })
}
