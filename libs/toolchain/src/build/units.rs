//! The machine code of a kernel or a program, and what else its compilations give.
//!
//! Link-time optimization ends here: whatever uses `Units` gets objects of machine code either way.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_inventory::Function;
use payoff_model::build::{BuildJob, TransformActivity};
use payoff_model::program::Unit;
use payoff_passes::Transform;

use super::compile::{Compiled, Steps};
use super::link_time::LinkTime;
use super::listing::Listing;
use super::optimized::{self, Optimized};
use super::records::Record;
use super::unit_objects::{self, UnitObject};
use super::{flags, remarks, training};
use crate::compiler::Toolchain;

pub struct Units {
    /// The first one's.
    pub toolchain: Toolchain,
    folder: PathBuf,
    all: Vec<UnitObject>,
    /// Under `-flto`.
    optimized: Option<Optimized>,
    functions: OnceLock<Vec<Function>>,
}

/// A part of a build that can be done again, and timed.
#[derive(Clone, Copy)]
pub enum TimedStep<'a> {
    Source(&'a Compiled),
    LinkTime(&'a Optimized),
}

impl<'a> TimedStep<'a> {
    /// Does it again in `out`, with no record, and gives the CPU time.
    pub fn time_ns(self, out: &Path) -> Result<u64> {
        match self {
            Self::Source(compiled) => compiled.time_ns(out),
            Self::LinkTime(optimized) => optimized.time_ns(out),
        }
    }

    pub fn ensure_unchanged(self, cache: &Cache) -> Result<()> {
        match self {
            Self::Source(compiled) => compiled.ensure_unchanged(cache),
            Self::LinkTime(optimized) => optimized.ensure_unchanged(cache),
        }
    }

    /// What it ran when it was first done.
    pub fn first_run(self) -> &'a Steps {
        match self {
            Self::Source(compiled) => &compiled.entry.value.made,
            Self::LinkTime(optimized) => &optimized.entry.value.steps,
        }
    }

    pub fn was_reused(self) -> bool {
        match self {
            Self::Source(compiled) => compiled.entry.reused,
            Self::LinkTime(optimized) => optimized.entry.reused,
        }
    }
}

/// The listings of a large program are kept up to this size.
pub const MOST_LISTING_BYTES: usize = 32 << 20;

/// Ends a text at the first line that passes `most_bytes`.
fn cut(mut text: Vec<u8>, comment: &str, most_bytes: usize) -> Vec<u8> {
    if let Some(beyond) = text.iter().skip(most_bytes).position(|&byte| byte == b'\n') {
        text.truncate(most_bytes + beyond);
        text.extend(format!("\n{comment} the rest is left out, for its size\n").bytes());
    }
    text
}

impl Units {
    pub fn compile(job: &BuildJob, units: &[Unit], cache: &Cache) -> Result<Self> {
        let profile = |toolchain: &Toolchain| training::record(job, toolchain, cache);
        let (toolchain, all) = unit_objects::compile_each(job, units, profile, cache)?;
        let link_time = LinkTime::new(job, &all, cache)?;
        let optimized = link_time.map(|link_time| Optimized::new(link_time, &all, cache)).transpose()?;
        Ok(Self { toolchain, folder: job.folder.clone(), all, optimized, functions: OnceLock::new() })
    }

    pub fn compiled(&self) -> impl Iterator<Item = &Compiled> {
        self.all.iter().filter_map(UnitObject::compiled)
    }

    /// Each source, and then the link-time optimizer.
    pub fn timed_steps(&self) -> Vec<TimedStep<'_>> {
        self.compiled().map(TimedStep::Source).chain(self.optimized.iter().map(TimedStep::LinkTime)).collect()
    }

    pub fn link_time(&self) -> Option<&LinkTime> {
        self.optimized.as_ref().map(|optimized| &optimized.link_time)
    }

    /// One file for each unit: its bitcode under `-flto`, or else its machine code.
    pub fn unlinked(&self) -> Vec<PathBuf> {
        self.all.iter().map(UnitObject::path).collect()
    }

    /// The units that the link-time optimizer did not take.
    fn machine_code(&self) -> impl Iterator<Item = &UnitObject> {
        self.all.iter().filter(|object| self.optimized.is_none() || !optimized::is_bitcode(object))
    }

    /// Machine code. The link-time optimizer's comes first, since any weak symbol that it kept had prevailed.
    pub fn objects(&self) -> Vec<PathBuf> {
        let generated = self.optimized.iter().flat_map(|optimized| optimized.objects.clone());
        generated.chain(self.machine_code().map(UnitObject::path)).collect()
    }

    /// Listing them decodes all the code, so it is done once at most.
    pub fn functions(&self) -> Result<&[Function]> {
        if let Some(known) = self.functions.get() {
            return Ok(known);
        }
        let listed = payoff_inventory::functions(&self.objects())?;
        Ok(self.functions.get_or_init(|| listed))
    }

    pub fn for_linker(&self) -> Vec<String> {
        let generated = self.optimized.iter().flat_map(|each| each.objects.iter().chain([&each.order]));
        let generated = generated.map(|path| path.display().to_string());
        generated.chain(self.machine_code().flat_map(UnitObject::for_linker)).collect()
    }

    /// The job's flags for linking [`Self::objects`].
    pub fn linker_flags(&self, job: &BuildJob) -> Vec<String> {
        let own = if self.toolchain.kind.takes_driver_flags() { &job.flags[..] } else { &[] };
        let all = flags::for_linking(&job.target, own);
        if self.optimized.is_some() { flags::without_link_time_options(&all) } else { all }
    }

    /// A program's texts follow one another under their sources' names. None is read once they pass `most_bytes`.
    fn joined<'a>(
        &self,
        first: Option<Vec<u8>>,
        parts: impl Iterator<Item = &'a Compiled>,
        comment: &str,
        most_bytes: usize,
        read: impl Fn(&Compiled) -> Result<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>> {
        let (has_many, mut text) = (self.all.len() > 1 || first.is_some(), first);
        for part in parts {
            let text = text.get_or_insert_default();
            let fits = text.len() < most_bytes;
            if has_many {
                let remark = if fits { "" } else { " is left out, for its size" };
                text.extend(format!("{comment} {}{remark}\n", part.source.display()).bytes());
            }
            if fits {
                text.extend(read(part)?);
            }
        }
        Ok(text)
    }

    pub fn source_text(&self) -> Result<Option<Vec<u8>>> {
        self.joined(None, self.compiled(), "//", MOST_LISTING_BYTES, |part| {
            Ok(fs::read(self.folder.join(&part.source))?)
        })
    }

    /// None if no source has one. Under `-flto`, it shows the code after link-time optimization.
    pub fn listing(&self, listing: Listing, most_bytes: usize, cache: &Cache) -> Result<Option<Vec<u8>>> {
        let (comment, is_of_code) = match listing {
            Listing::Ir => (";", true),
            Listing::Assembly => ("#", true),
            Listing::Remarks => ("#", false),
        };
        let at_link_time = |optimized: &Optimized| {
            let text = if is_of_code {
                optimized.code_listing(listing, cache)?
            } else {
                optimized.record(&self.source_records(cache)?, cache)?.remarks()?.into_yaml()?
            };
            let heading = format!("{comment} at link time\n");
            anyhow::Ok([heading.into_bytes(), cut(text, comment, most_bytes)].concat())
        };
        let first = self.optimized.as_ref().map(at_link_time).transpose()?;
        let is_superseded = |part: &Compiled| is_of_code && part.recipe.lto().is_some();
        let parts = self.compiled().filter(|part| part.has(listing) && !is_superseded(part));
        self.joined(first, parts, comment, most_bytes, |part| part.listing(listing, cache))
    }

    pub fn profile_listing(&self) -> Option<&Path> {
        self.compiled().find_map(|compiled| compiled.recipe.profile_listing.as_deref())
    }

    pub fn commands(&self) -> Vec<String> {
        self.timed_steps().iter().flat_map(|step| step.first_run().commands.clone()).collect()
    }

    pub fn sources(&self) -> Vec<String> {
        self.all.iter().map(UnitObject::sources).collect()
    }

    pub fn compile_ns(&self) -> u64 {
        self.timed_steps().iter().map(|step| step.first_run().cpu_ns).sum()
    }

    pub fn were_reused(&self) -> bool {
        self.timed_steps().into_iter().all(TimedStep::was_reused)
    }

    fn source_records(&self, cache: &Cache) -> Result<Vec<Record>> {
        Ok(self.record_of_each(cache)?.into_iter().flatten().collect())
    }

    /// For each unit, unless its compiler keeps none.
    pub fn record_of_each(&self, cache: &Cache) -> Result<Vec<Option<Record>>> {
        let parts = self.all.iter().map(|object| object.compiled().filter(|part| part.has(Listing::Remarks)));
        parts.map(|part| part.map(|part| part.record(cache)).transpose()).collect()
    }

    /// The remarks and statistics of each source, and then the link-time optimizer's.
    /// A kernel's take a compilation of their own, once.
    pub fn records(&self, cache: &Cache) -> Result<Vec<Record>> {
        let mut records = self.source_records(cache)?;
        if let Some(optimized) = &self.optimized {
            records.push(optimized.record(&records, cache)?);
        }
        Ok(records)
    }

    /// What each of the plugin's transforms did.
    /// No one loop stands for a program, so only a single source gives features to learn from.
    pub fn activity(&self, cache: &Cache) -> Result<Vec<TransformActivity>> {
        let transforms = self.compiled().next().map_or(&[][..], |first| &first.recipe.transforms);
        let names = Vec::from_iter(transforms.iter().map(Transform::name));
        let mut all: Vec<TransformActivity> = Vec::new();
        if transforms.is_empty() {
            return Ok(all);
        }
        let is_one_source = self.compiled().filter(|part| part.has(Listing::Remarks)).count() == 1;
        for record in self.records(cache)? {
            let key = cache::key(&("activity", record.key(cache)?, &names));
            let read = |_: &Path| remarks::activity(&record.remarks_of(&names)?, transforms);
            for mut next in cache.entry("listings", &key, read)?.value {
                let Some(known) = all.iter_mut().find(|known| known.name == next.name) else {
                    all.push(next);
                    continue;
                };
                next.declined.retain(|why| !known.declined.contains(why));
                known.declined.extend(next.declined);
                known.fired += next.fired;
                known.largest_loop =
                    known.largest_loop.take().or(next.largest_loop).filter(|_| is_one_source);
            }
        }
        Ok(all)
    }
}
