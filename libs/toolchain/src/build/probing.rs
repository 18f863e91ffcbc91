//! Builds a program's variant and its baseline once more, with probes around the loops that the variant rewrites.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use payoff_host::cache::{self, Cache};
use payoff_inventory::FileNames;
use payoff_model::arch::Arch;
use payoff_model::build::{BuildJob, Executables};
use payoff_model::failure::Fault;
use payoff_model::language::Language;
use payoff_model::rewritten::{ProbedBuilds, Site};
use payoff_passes::{Probe, Transform};

use super::link::Link;
use super::records::Record;
use super::remarks::{self, LoopRemarks};
use super::units::Units;
use super::{flags, link, plugin, support};
use crate::compiler::Toolchain;

const RUNTIME: &str = "clock.o";

fn read(records: &[Record], job: &BuildJob, cache: &Cache) -> Result<LoopRemarks> {
    let mut passes =
        Vec::from_iter(Transform::all().map(|each| each.name()).chain([payoff_passes::PROBE_PASS]));
    passes.dedup();
    let (file_names, mut all) = (FileNames::of(job), LoopRemarks::default());
    for record in records {
        let key = cache::key(&("loops", record.key(cache)?, &file_names));
        let parse = |_: &Path| remarks::on_loops(&record.remarks_of(&passes)?, &file_names);
        let LoopRemarks { rewritten, probed } = cache.entry("listings", &key, parse)?.value;
        all.rewritten.extend(rewritten);
        all.probed.extend(probed);
    }
    Ok(all)
}

fn probe(job: &BuildJob) -> Probe {
    if job.target.method.is_timed() { Probe::Clock } else { Probe::Mark }
}

fn clock_runtime(job: &BuildJob, toolchain: &Toolchain, cache: &Cache) -> Result<PathBuf> {
    let no_vectors = match job.target.arch {
        Arch::X86_64 | Arch::Aarch64 => "-mgeneral-regs-only",
        Arch::Riscv64 => "-march=rv64gc",
    };
    let clang = toolchain.for_arch(job.target.arch).args(["-O2", "-fPIE", "-Qunused-arguments", no_vectors]);
    let clang = clang.args(flags::for_linking(&job.target, &[]));
    let key = cache::key(&(&toolchain.identity.fingerprint, clang.line(), payoff_passes::CLOCK_RUNTIME));
    let entry = cache.entry("harnesses", &key, |out| {
        fs::write(out.join("clock.c"), payoff_passes::CLOCK_RUNTIME)?;
        clang.clone().within(out).args(["-c", "clock.c", "-o", RUNTIME]).run().map(drop)
    })?;
    Ok(entry.folder.join(RUNTIME))
}

/// `loops` has the ids to probe in each unit. A unit with none is the plain build's, from the cache.
fn build_side(job: &BuildJob, loops: &[Vec<String>], cache: &Cache) -> Result<(Executables, LoopRemarks)> {
    let mut loading = Vec::new();
    if !plugin::is_used_by(job) && !plugin::is_loaded_by(&job.flags) {
        let toolchain = Toolchain::resolve(job.toolchain.as_deref(), &job.folder, cache)?;
        toolchain.require_clang("`--loops`")?;
        loading = payoff_passes::clang_flags(&plugin::build(&toolchain, &[], cache)?.to_string_lossy(), &[]);
    }
    let mut sources = job.units();
    for (unit, ids) in sources.iter_mut().zip(loops) {
        if !ids.is_empty()
            && matches!(Language::of(&unit.source), Some(Language::C | Language::Cpp | Language::Ir))
        {
            unit.flags.extend_from_slice(&loading);
            let options = payoff_passes::probe_options(ids, probe(job));
            unit.flags.extend(options.into_iter().flat_map(|option| ["-mllvm".to_owned(), option]));
        }
    }
    let units = Units::compile(job, &sources, cache)?;
    let (code, toolchain) =
        (link::code_of(job, &units)?, support::linking_toolchain(job, &units.toolchain, cache)?);
    let mut link = Link::new(job, &units, &code, &toolchain, cache)?;
    if probe(job) == Probe::Clock {
        link.support.push(clock_runtime(job, &toolchain, cache)?);
    }
    let linked = link.run_as_needed(job, None, cache)?;
    Ok((link.executables(&linked, cache)?, read(&units.records(cache)?, job, cache)?))
}

/// An id is only a loop's number in its function. So it stands for one loop only where everything else agrees.
fn is_only(site: &Site, remarks: &[Site]) -> bool {
    let mut namesakes = remarks.iter().filter(|other| other.id == site.id).peekable();
    namesakes.peek().is_some()
        && namesakes.all(|other| (&other.function, other.line) == (&site.function, site.line))
}

fn try_build(
    job: &BuildJob,
    baseline: &BuildJob,
    plain: &Units,
    cache: &Cache,
) -> Result<Option<ProbedBuilds>> {
    let rewritten = read(&plain.records(cache)?, job, cache)?.rewritten;
    if rewritten.is_empty() {
        return Ok(None);
    }
    let ids = |sites: &[Site]| Vec::from_iter(sites.iter().map(|site| site.id.clone()));
    let of_unit = |record: &Option<Record>| match plain.link_time() {
        Some(_) => Ok(ids(&rewritten)),
        None => Ok(ids(&read(record.as_slice(), job, cache)?.rewritten)),
    };
    let loops = plain.record_of_each(cache)?.iter().map(of_unit).collect::<Result<Vec<_>>>()?;
    let ((baseline, before), (variant, after)) =
        (build_side(baseline, &loops, cache)?, build_side(job, &loops, cache)?);
    // Each source that uses a template reports its loops.
    let distinct =
        IndexMap::<_, _>::from_iter(rewritten.iter().map(|site| ((&site.id, &site.function), site)));
    let (sites, unmatched) = distinct.into_values().cloned().partition(|site| {
        [&rewritten, &after.rewritten, &after.probed, &before.probed]
            .iter()
            .all(|remarks| is_only(site, remarks))
    });
    Ok(Some(ProbedBuilds { baseline, variant, sites, unmatched }))
}

/// None unless the job asks for them, and its `plain` build rewrote some loop.
pub fn build(job: &BuildJob, plain: &Units, cache: &Cache) -> Result<Option<ProbedBuilds>> {
    let Some(baseline) = &job.probed_against else { return Ok(None) };
    try_build(job, &job.placed_alike(baseline), plain, cache).map_err(|error| {
        match error.downcast::<Fault>() {
            Ok(fault) => fault.within("building both sides with probes, for --loops").into(),
            Err(error) => error,
        }
    })
}
