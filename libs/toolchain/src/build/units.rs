//! The sources of a kernel or a program, each compiled by itself.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_host::cache::{self, Cache, Entry};
use payoff_model::build::{BuildJob, TransformActivity};
use payoff_model::language::Language;
use payoff_model::program::Unit;
use payoff_passes::Transform;

use super::compile::{self, Compiled};
use super::listing::Listing;
use super::recipe::{OBJECT, Recipe};
use super::records::Record;
use super::{remarks, training};
use crate::compiler::Toolchain;

enum Object {
    Compiled(Box<Compiled>),
    /// The source was one already. The entry holds its hash.
    Given(Entry<String>),
}

pub struct Units {
    /// The first one's.
    pub toolchain: Toolchain,
    folder: PathBuf,
    all: Vec<(Unit, Object)>,
}

/// The listings of a large program are kept up to this size.
pub const MOST_LISTING_BYTES: usize = 32 << 20;

impl Units {
    pub fn compile(job: &BuildJob, units: &[Unit], cache: &Cache) -> Result<Self> {
        let (mut all, mut toolchains, mut recipes) = (Vec::new(), IndexMap::new(), IndexMap::new());
        for unit in units {
            let language = Language::of(&unit.source).context("a source of no known language")?;
            let is_fortran = language == Language::Fortran;
            if !toolchains.contains_key(&is_fortran) {
                let toolchain =
                    Toolchain::for_language(job.toolchain.as_deref(), language, &job.folder, cache)?;
                toolchains.insert(is_fortran, toolchain);
            }
            if language == Language::Object {
                all.push((
                    unit.clone(),
                    Object::Given(compile::adopt(&job.folder.join(&unit.source), cache)?),
                ));
                continue;
            }
            let (toolchain, kind) = (&toolchains[&is_fortran], (&unit.flags, unit.source.extension()));
            if !recipes.contains_key(&kind) {
                let profile = training::record(job, toolchain, cache)?;
                recipes.insert(kind, Arc::new(Recipe::new(job, unit, profile.as_ref(), toolchain, cache)?));
            }
            let compiled = Compiled::new(recipes[&kind].clone(), &unit.source, cache)?;
            all.push((unit.clone(), Object::Compiled(Box::new(compiled))));
        }
        let toolchain = toolchains.into_values().next().context("there is no source")?;
        Ok(Self { toolchain, folder: job.folder.clone(), all })
    }

    pub fn compiled(&self) -> impl Iterator<Item = &Compiled> {
        self.all.iter().filter_map(|(_, object)| match object {
            Object::Compiled(compiled) => Some(&**compiled),
            Object::Given(_) => None,
        })
    }

    pub fn objects(&self) -> Vec<PathBuf> {
        let path = |(_, object): &(Unit, Object)| match object {
            Object::Compiled(compiled) => compiled.object(),
            Object::Given(entry) => entry.folder.join(OBJECT),
        };
        self.all.iter().map(path).collect()
    }

    pub fn for_linker(&self) -> Vec<String> {
        let words = |((unit, _), object): (&(Unit, Object), PathBuf)| {
            let object = object.display().to_string();
            if unit.in_library {
                vec!["-Wl,--start-lib".into(), object, "-Wl,--end-lib".into()]
            } else {
                vec![object]
            }
        };
        self.all.iter().zip(self.objects()).flat_map(words).collect()
    }

    /// A program's texts follow one another under their sources' names. None is read once they pass `most_bytes`.
    fn joined<'a>(
        &self,
        parts: impl Iterator<Item = &'a Compiled>,
        comment: &str,
        most_bytes: usize,
        read: impl Fn(&Compiled) -> Result<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>> {
        let mut text: Option<Vec<u8>> = None;
        for part in parts {
            let text = text.get_or_insert_default();
            let fits = text.len() < most_bytes;
            if self.all.len() > 1 {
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
        self.joined(self.compiled(), "//", MOST_LISTING_BYTES, |part| {
            Ok(fs::read(self.folder.join(&part.source))?)
        })
    }

    /// None if every source is machine code.
    pub fn listing(&self, listing: Listing, most_bytes: usize, cache: &Cache) -> Result<Option<Vec<u8>>> {
        let comment = match listing {
            Listing::Ir => ";",
            Listing::Assembly | Listing::Remarks => "#",
        };
        let parts = self.compiled().filter(|part| part.has_listings());
        self.joined(parts, comment, most_bytes, |part| part.listing(listing, cache))
    }

    pub fn profile_listing(&self) -> Option<&Path> {
        self.compiled().find_map(|compiled| compiled.recipe.profile_listing.as_deref())
    }

    pub fn commands(&self) -> Vec<String> {
        self.compiled().flat_map(|compiled| compiled.entry.value.made.commands.clone()).collect()
    }

    pub fn sources(&self) -> Vec<String> {
        let hash = |(_, object): &(Unit, Object)| match object {
            Object::Compiled(compiled) => compiled.entry.value.sources(),
            Object::Given(entry) => entry.value.clone(),
        };
        self.all.iter().map(hash).collect()
    }

    pub fn compile_ns(&self) -> u64 {
        self.compiled().map(|compiled| compiled.entry.value.made.cpu_ns).sum()
    }

    pub fn were_reused(&self) -> bool {
        self.compiled().all(|compiled| compiled.entry.reused)
    }

    /// The remarks and statistics of each compilation. A kernel's take a compilation of their own, once.
    pub fn records(&self, cache: &Cache) -> Result<Vec<Record>> {
        self.compiled().filter(|part| part.has_listings()).map(|part| part.record(cache)).collect()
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
                (known.fired, known.largest_loop) = (known.fired + next.fired, None);
            }
        }
        Ok(all)
    }
}
