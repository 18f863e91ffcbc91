//! A part of the compiler in which both sides can be stopped at any pass.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_model::artifact;
use payoff_toolchain::build::stages::{Form, Module, Pass, Pipeline};

use crate::listing::Listing;

pub const ROLES: [&str; 2] = ["baseline", "variant"];

/// A side is 0 for the baseline and 1 for the variant. A limit is the number of passes that run.
pub trait Stage: Sync {
    fn name(&self) -> &'static str;
    /// What may differ between the sides before its first pass.
    fn origins(&self) -> &'static str;
    fn passes(&self, side: usize) -> Result<Vec<Pass>>;
    /// The machine code of the whole workload. Whatever follows this stage is the same for both sides.
    fn objects(&self, side: usize, limit: usize) -> Result<Vec<Module>>;
    fn listings(&self, side: usize, limit: usize) -> Result<Vec<Listing>>;
}

/// Does both sides' work at once.
pub fn both<T: Send>(work: impl Fn(usize) -> Result<T> + Sync) -> Result<[T; 2]> {
    std::thread::scope(|scope| {
        let variant = scope.spawn(|| work(1));
        Ok([work(0)?, variant.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?])
    })
}

/// The side whose tools can read both sides' bitcode.
pub fn newer(pipelines: &[Pipeline; 2]) -> usize {
    usize::from(pipelines[1].llvm_major > pipelines[0].llvm_major)
}

/// A folder for each side's files.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new(cache: &Cache) -> Result<Self> {
        let scratch = Self(tempfile::tempdir_in(cache.shelf("scratch")?)?);
        (0..2).try_for_each(|side| fs::create_dir(scratch.file(side, "")))?;
        Ok(scratch)
    }

    pub fn file(&self, side: usize, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(ROLES[side]).join(name)
    }

    pub fn empty_folder(&self, side: usize) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.file(side, ""))?.keep())
    }

    /// The module as machine code. It is kept, so a side must always use the same back end.
    pub fn generate(
        &self,
        side: usize,
        back_end: &Pipeline,
        module: &Module,
        limit: usize,
    ) -> Result<Module> {
        if module.form == Form::MachineCode {
            return Ok(module.clone());
        }
        let object = self.file(side, format!("{}-{limit}.o", artifact::hash(&fs::read(&module.path)?)));
        if !object.exists() {
            back_end.generate(&module.path, limit, &object)?;
        }
        Ok(module.moved(object, Form::MachineCode))
    }
}

pub fn bitcode(modules: &[Module]) -> impl Iterator<Item = &Path> {
    modules.iter().filter(|module| module.form == Form::Bitcode).map(|module| module.path.as_path())
}
