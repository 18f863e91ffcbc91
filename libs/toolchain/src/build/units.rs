//! The sources of a kernel or a program, each compiled by itself.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_host::cache::{Cache, Entry};
use payoff_model::build::{ArtifactKind, BuildJob, TransformActivity};
use payoff_model::language::Language;
use payoff_model::program::Unit;

use super::compile::{self, Compiled};
use super::{profile, training};
use crate::compiler::Toolchain;

struct CompiledUnit {
    source: PathBuf,
    in_library: bool,
    entry: Entry<Compiled>,
}

pub struct Units {
    /// The first one's.
    pub toolchain: Toolchain,
    folder: PathBuf,
    all: Vec<CompiledUnit>,
}

/// The listings of a large program are kept up to this size.
const MOST_LISTING_BYTES: usize = 32 << 20;

impl Units {
    pub fn compile(job: &BuildJob, units: &[Unit], cache: &Cache) -> Result<Self> {
        let (mut all, mut toolchains) = (Vec::new(), IndexMap::new());
        for unit in units {
            let language = Language::of(&unit.source).context("a source of no known language")?;
            let is_fortran = language == Language::Fortran;
            if !toolchains.contains_key(&is_fortran) {
                let toolchain =
                    Toolchain::for_language(job.toolchain.as_deref(), language, &job.folder, cache)?;
                toolchains.insert(is_fortran, toolchain);
            }
            let toolchain = &toolchains[&is_fortran];
            let entry = compile::unit(job, unit, training::record(job, toolchain, cache)?, toolchain, cache)?;
            all.push(CompiledUnit { source: unit.source.clone(), in_library: unit.in_library, entry });
        }
        let toolchain = toolchains.into_values().next().context("there is no source")?;
        Ok(Self { toolchain, folder: job.folder.clone(), all })
    }

    fn values(&self) -> impl Iterator<Item = &Compiled> {
        self.all.iter().map(|unit| &unit.entry.value)
    }

    pub fn objects(&self) -> Vec<PathBuf> {
        self.all.iter().map(|unit| unit.entry.folder.join(compile::OBJECT)).collect()
    }

    pub fn for_linker(&self) -> Vec<String> {
        let words = |(unit, object): (&CompiledUnit, PathBuf)| {
            let object = object.display().to_string();
            if unit.in_library {
                vec!["-Wl,--start-lib".into(), object, "-Wl,--end-lib".into()]
            } else {
                vec![object]
            }
        };
        self.all.iter().zip(self.objects()).flat_map(words).collect()
    }

    /// Each kind of listing, with a program's one after another under their sources' names.
    pub fn artifacts(&self, cache: &Cache) -> Result<IndexMap<ArtifactKind, String>> {
        let kinds = [
            (ArtifactKind::Source, "//", None),
            (ArtifactKind::Ir, ";", Some(compile::IR)),
            (ArtifactKind::Assembly, "#", Some(compile::ASSEMBLY)),
            (ArtifactKind::Remarks, "#", Some(compile::REMARKS)),
            (ArtifactKind::Profile, "#", Some(profile::LISTING)),
        ];
        let mut artifacts = IndexMap::new();
        for (kind, comment, name) in kinds {
            let mut text: Option<Vec<u8>> = None;
            for unit in &self.all {
                let path =
                    name.map_or_else(|| self.folder.join(&unit.source), |name| unit.entry.folder.join(name));
                if !path.exists() || Language::of(&path) == Some(Language::Object) {
                    continue;
                }
                let text = text.get_or_insert_default();
                let fits = text.len() < MOST_LISTING_BYTES;
                if self.all.len() > 1 {
                    let remark = if fits { "" } else { " is left out, for its size" };
                    text.extend(format!("{comment} {}{remark}\n", unit.source.display()).bytes());
                }
                if fits {
                    text.extend(fs::read(path)?);
                }
            }
            if let Some(text) = text {
                artifacts.insert(kind, cache.put(&text)?);
            }
        }
        Ok(artifacts)
    }

    pub fn commands(&self) -> Vec<String> {
        self.values().flat_map(|compiled| compiled.commands.clone()).collect()
    }

    pub fn sources(&self) -> Vec<String> {
        self.values().map(|compiled| compiled.sources.clone()).collect()
    }

    pub fn compile_ns(&self) -> u64 {
        self.values().map(|compiled| compiled.compile_ns).sum()
    }

    pub fn repeats_ns(&self) -> Vec<u64> {
        let repeats = self.values().map(|compiled| compiled.repeats_ns.len()).max().unwrap_or(0);
        (0..repeats)
            .map(|repeat| self.values().filter_map(|compiled| compiled.repeats_ns.get(repeat)).sum())
            .collect()
    }

    pub fn were_reused(&self) -> bool {
        self.all.iter().all(|unit| unit.entry.reused)
    }

    /// No one loop stands for a program, so only a single source gives features to learn from.
    pub fn activity(&self) -> Vec<TransformActivity> {
        let mut all: Vec<TransformActivity> = Vec::new();
        for next in self.values().flat_map(|compiled| &compiled.transforms) {
            let Some(known) = all.iter_mut().find(|known| known.name == next.name) else {
                all.push(next.clone());
                continue;
            };
            let new =
                Vec::from_iter(next.declined.iter().filter(|why| !known.declined.contains(why)).cloned());
            known.declined.extend(new);
            (known.fired, known.largest_loop) = (known.fired + next.fired, None);
        }
        all
    }
}
