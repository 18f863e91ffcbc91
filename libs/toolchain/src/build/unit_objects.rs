//! Compiles each source of a job by itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_host::cache::{Cache, Entry};
use payoff_model::build::BuildJob;
use payoff_model::language::Language;
use payoff_model::program::Unit;

use super::compile::{self, Compiled};
use super::profile::PgoProfile;
use super::recipe::{OBJECT, Recipe};
use crate::compiler::Toolchain;

enum Origin {
    Compiled(Box<Compiled>),
    /// The source was an object already. The entry holds its hash.
    Given(Entry<String>),
}

/// Machine code, or bitcode under `-flto`.
pub struct UnitObject {
    pub unit: Unit,
    origin: Origin,
}

impl UnitObject {
    pub fn compiled(&self) -> Option<&Compiled> {
        match &self.origin {
            Origin::Compiled(compiled) => Some(compiled),
            Origin::Given(_) => None,
        }
    }

    pub fn path(&self) -> PathBuf {
        match &self.origin {
            Origin::Compiled(compiled) => compiled.object(),
            Origin::Given(entry) => entry.folder.join(OBJECT),
        }
    }

    /// The hash of the source and of the user's own headers.
    pub fn sources(&self) -> String {
        match &self.origin {
            Origin::Compiled(compiled) => compiled.entry.value.sources(),
            Origin::Given(entry) => entry.value.clone(),
        }
    }

    pub fn for_linker(&self) -> Vec<String> {
        linker_words(&self.path(), self.unit.in_library)
    }
}

/// What passes an object to clang's link.
pub fn linker_words(object: &Path, in_library: bool) -> Vec<String> {
    let object = object.display().to_string();
    if in_library { vec!["-Wl,--start-lib".into(), object, "-Wl,--end-lib".into()] } else { vec![object] }
}

/// Also gives the first unit's toolchain. `profile` gives the one that guides a toolchain, if any does.
pub fn compile_each(
    job: &BuildJob,
    units: &[Unit],
    profile: impl Fn(&Toolchain) -> Result<Option<PgoProfile>>,
    cache: &Cache,
) -> Result<(Toolchain, Vec<UnitObject>)> {
    let (mut all, mut compilers, mut recipes) = (Vec::new(), IndexMap::new(), IndexMap::new());
    let mut profiles = IndexMap::new();
    for unit in units {
        let language = Language::of(&unit.source).context("a source of no known language")?;
        if !compilers.contains_key(&language) {
            let name = job.toolchain.as_deref();
            let toolchain = Toolchain::for_source(name, language, job.target.arch, &job.folder, cache)?;
            if !profiles.contains_key(&toolchain.identity.path) {
                profiles.insert(toolchain.identity.path.clone(), profile(&toolchain)?);
            }
            compilers.insert(language, toolchain);
        }
        let origin = if language == Language::Object {
            Origin::Given(compile::adopt(&job.folder.join(&unit.source), cache)?)
        } else {
            let (toolchain, kind) = (&compilers[&language], (&unit.flags, unit.source.extension()));
            let profile = &profiles[&toolchain.identity.path];
            if !recipes.contains_key(&kind) {
                recipes.insert(kind, Arc::new(Recipe::new(job, unit, profile.as_ref(), toolchain, cache)?));
            }
            Origin::Compiled(Box::new(Compiled::new(recipes[&kind].clone(), &unit.source, cache)?))
        };
        all.push(UnitObject { unit: unit.clone(), origin });
    }
    let toolchain = compilers.into_values().next().context("there is no source")?;
    Ok((toolchain, all))
}
