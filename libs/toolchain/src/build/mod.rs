//! A build job: optimize and compile the workload, then link it once for each layout.

mod code_map;
mod compile;
mod compile_estimate;
mod debug_text;
pub mod deferred;
pub mod dialect;
mod files;
pub mod flags;
pub mod front_end;
mod headers;
mod inputs;
mod inventory;
mod link;
mod link_time;
mod listing;
mod native;
mod object_file;
mod optimized;
pub mod plugin;
mod profile;
mod promoted;
mod recipe;
pub mod records;
mod remarks;
mod runtime;
pub mod stages;
pub mod support;
mod timing;
mod training;
mod unit_objects;
mod units;
pub(crate) mod vector_length;

use std::fs;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use payoff_host::cache::{self, Cache};
use payoff_model::artifact;
use payoff_model::build::{ArtifactKind, BuildJob, BuildOutcome, Built, Executables, Upload};
use payoff_model::failure::Fault;
use payoff_model::text::shell_line;
use payoff_model::workload::WorkloadKind;

use self::code_map::CodeMapper;
pub use self::inputs::as_argument;
use self::link::Link;
use self::listing::Listing;
pub use self::listing::When;
use self::object_file::{Code, Library};
use self::units::{MOST_LISTING_BYTES, Units};

/// Each costs whole runs, and one cold function that is aligned to a byte would make them 64.
const MOST_PROGRAM_PLACEMENTS: usize = 4;
/// Enough that each placement is seen on several lines of the page.
const FEWEST_KERNEL_LAYOUTS: usize = 16;
/// A program's code covers every line of a page in any layout, and each link costs as much as a small source.
const FEWEST_PROGRAM_LAYOUTS: usize = 8;

/// An error here is the machine's; the user's mistakes are outcomes.
pub fn build(job: &BuildJob, listings: When, cache: &Cache) -> Result<BuildOutcome> {
    match try_build(job, listings, cache) {
        Ok(built) => Ok(BuildOutcome::Built(Box::new(built))),
        Err(error) => error.downcast::<Fault>().map(BuildOutcome::Failed),
    }
}

/// Builds from files that were sent to the farm.
pub fn build_uploaded(
    job: &BuildJob,
    upload: &Upload,
    archive: &[u8],
    listings: When,
    cache: &Cache,
) -> Result<BuildOutcome> {
    let name = payoff_host::cache::key(&upload.archive);
    let entry =
        cache.entry("uploads", &name, |out| Ok(tar::Archive::new(archive).unpack(out.join("files"))?))?;
    let folder = entry.folder.join("files").join(&upload.folder);
    std::fs::create_dir_all(&folder)?;
    let mut outcome = build(&BuildJob { folder: folder.clone(), ..job.clone() }, listings, cache)?;
    // The submitter has the same sources in another place, and none of this cache.
    if let BuildOutcome::Failed(fault) = &mut outcome
        && let Some(command) = &mut fault.reproduce
    {
        let [here, there] = [&folder, &job.folder].map(|path| shell_line([&path.display().to_string()]));
        *command = command.replacen(&here, &there, 1);
        if let Some((compile, _)) = command.rsplit_once(" -o ") {
            *command = format!("{compile} -o /dev/null");
        }
    }
    Ok(outcome)
}

/// A program that is measured may need a library that is only there as a shared one.
fn needs_dynamic_link(job: &BuildJob, error: &anyhow::Error) -> bool {
    let signs = ["unable to find library", "static link of dynamic object"];
    job.workload.program().is_some()
        && job.target.method.has_real_core()
        && signs.iter().any(|sign| error.to_string().contains(sign))
}

fn artifacts(units: &Units, listings: When, cache: &Cache) -> Result<IndexMap<ArtifactKind, String>> {
    let mut texts = vec![(ArtifactKind::Source, units.source_text()?)];
    if listings == When::WithTheBuild {
        for listing in Listing::ALL {
            texts.push((listing.kind(), units.listing(listing, MOST_LISTING_BYTES, cache)?));
        }
    }
    texts.push((ArtifactKind::Profile, units.profile_listing().map(fs::read).transpose()?));
    let texts = texts.into_iter().filter_map(|(kind, text)| Some((kind, text?)));
    texts.map(|(kind, text)| Ok((kind, cache.put(&text)?))).collect()
}

fn try_build(job: &BuildJob, listings: When, cache: &Cache) -> Result<Built> {
    let is_program = job.workload.program().is_some();
    let listings = if is_program { listings } else { When::WithTheBuild };
    let units = Units::compile(job, &job.units(), cache)?;
    let (mut code, toolchain) =
        (Code::of_all(&units.objects())?, support::linking_toolchain(job, &units.toolchain, cache)?);
    let flags =
        runtime::added_to(units.linker_flags(job), job, [&units.toolchain, &toolchain], &code, cache)?;
    let mut artifacts = artifacts(&units, listings, cache)?;
    let (mut commands, mut sources) = (units.commands(), units.sources());
    let (mut support, mut files) = (Vec::new(), Vec::new());
    match &job.workload {
        WorkloadKind::Kernel { driver: source, .. } => {
            let driver = support::driver(job, source, &toolchain, cache)?;
            let harness = support::harness(&job.target, &toolchain, cache)?;
            support.extend(support::objects(&harness).chain([driver.object]));
            artifacts.insert(ArtifactKind::Driver, cache.put(&fs::read(job.folder.join(source))?)?);
            commands.push(driver.command);
            sources.push(driver.sources);
        }
        WorkloadKind::Program(_) if code.needs.contains(&Library::GoogleBenchmark) => {
            let advice = "it uses Google Benchmark, which runs for as long however fast the code is; set google_benchmark = true";
            bail!(Fault::unsupported(advice));
        }
        WorkloadKind::Program(program) | WorkloadKind::GoogleBenchmark(program) => {
            code.placements = code.placements.min(MOST_PROGRAM_PLACEMENTS);
            files = files::pack(&program.script, &job.folder)?;
            sources.push(cache::key(&(artifact::hash(&files), &program.script.steps)));
        }
    }
    sources.extend(job.training.as_ref().map(|_| "pgo".to_owned()));
    let surroundings =
        support.iter().map(|object| Ok(Code::read(object)?.hash)).collect::<Result<Vec<_>>>()?;
    let driver_hash = cache::key(&(surroundings, artifact::hash(&files)));

    let objects = match (&job.training, &units.objects()[..]) {
        // Many points' profiles give the same object, and those can share their links.
        (Some(_), [object]) => {
            vec![compile::adopt(object, cache)?.folder.join(recipe::OBJECT).display().to_string()]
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
        fewest_layouts: if is_program { FEWEST_PROGRAM_LAYOUTS } else { FEWEST_KERNEL_LAYOUTS },
    };
    let mapper = is_program.then(|| CodeMapper::new(job, units.objects()));
    let linked = link.run(mapper.as_ref(), cache).or_else(|error| {
        link.is_dynamic = needs_dynamic_link(job, &error);
        if link.is_dynamic { link.run(mapper.as_ref(), cache) } else { Err(error) }
    })?;
    commands.push(linked.value.command);
    let timed = timing::measure(job, &units, cache)?;
    let built = Built {
        commands,
        code_hash: cache::key(&(&code.hash, &link.flags)),
        driver_hash,
        libraries: linked.value.libraries,
        recipe_hash: cache::key(&(sources, [&job.target.flags, &job.flags, &job.transforms], &job.passes)),
        code_bytes: code.bytes,
        compile_ns: units.compile_ns(),
        compile_repeats_ns: Vec::new(),
        compile_time: timed.whole,
        compile_estimate: timed.estimate,
        cached: units.were_reused() && linked.reused,
        executables: Executables {
            bundle: cache.put(&fs::read(linked.folder.join(link::BUNDLE))?)?,
            sizes: linked.value.sizes,
            placements: code.placements,
        },
        artifacts,
        inventory: Some(inventory::take(job, &units, code.bytes, cache)?),
        transforms: units.activity(cache)?,
        toolchain: units.toolchain.identity.clone(),
    };
    if listings == When::OnRequest {
        deferred::leave_note(job, &units, &built, cache)?;
    }
    Ok(built)
}
