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
mod layout;
mod line_tables;
mod link;
mod link_time;
mod listing;
mod native;
mod object_file;
mod optimized;
pub mod plugin;
mod probing;
mod profile;
mod promoted;
mod recipe;
pub mod records;
mod remarks;
mod runtime;
mod shifting;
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
use payoff_model::build::{ArtifactKind, BuildJob, BuildOutcome, Built, Upload};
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
    let (code, toolchain) =
        (link::code_of(job, &units)?, support::linking_toolchain(job, &units.toolchain, cache)?);
    let mut link = Link::new(job, &units, &code, &toolchain, cache)?;
    let mut artifacts = artifacts(&units, listings, cache)?;
    let (mut commands, mut sources) = (units.commands(), units.sources());
    match &job.workload {
        WorkloadKind::Kernel { driver: source, .. } => {
            let driver = support::driver(job, source, &toolchain, cache)?;
            let harness = support::harness(&job.target, &toolchain, cache)?;
            link.support.extend(support::objects(&harness).chain([driver.object]));
            artifacts.insert(ArtifactKind::Driver, cache.put(&fs::read(job.folder.join(source))?)?);
            commands.push(driver.command);
            sources.push(driver.sources);
        }
        WorkloadKind::Program(_) if code.needs.contains(&Library::GoogleBenchmark) => {
            let advice = "it uses Google Benchmark, which runs for as long however fast the code is; set google_benchmark = true";
            bail!(Fault::unsupported(advice));
        }
        WorkloadKind::Program(program) | WorkloadKind::GoogleBenchmark(program) => {
            sources.push(cache::key(&(&link.inputs.hash, &program.script.steps)));
        }
    }
    sources.extend(job.training.as_ref().map(|_| "pgo".to_owned()));
    let surroundings =
        link.support.iter().map(|object| Ok(Code::read(object)?.hash)).collect::<Result<Vec<_>>>()?;
    let driver_hash = cache::key(&(surroundings, &link.inputs.hash));

    let mapper = is_program.then(|| CodeMapper::new(job, &units));
    let linked = link.run_as_needed(job, mapper.as_ref(), cache)?;
    let executables = link.executables(&linked, cache)?;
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
        executables,
        artifacts,
        inventory: Some(inventory::take(job, &units, code.bytes, cache)?),
        transforms: units.activity(cache)?,
        probed: probing::build(job, &units, cache)?,
        toolchain: units.toolchain.identity.clone(),
    };
    if listings == When::OnRequest {
        deferred::leave_note(job, &units, &built, cache)?;
    }
    Ok(built)
}
