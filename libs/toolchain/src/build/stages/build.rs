//! What a job's own build makes, short of its executables.

use std::sync::Arc;

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_model::build::BuildJob;
use payoff_model::program::Unit;

use super::linker::Linker;
use super::module::{Form, Module};
use super::pipeline::Pipeline;
use crate::build::listing::Listing;
use crate::build::units::{MOST_LISTING_BYTES, Units};

/// A job's code, as its own build makes it.
pub struct Build {
    /// One for each source: its machine code, or under LTO its bitcode.
    unlinked: Vec<Module>,
    units: Units,
}

impl Build {
    pub fn new(job: &BuildJob, cache: &Cache) -> Result<Self> {
        let sources = job.units();
        let units = Units::compile(job, &sources, cache)?;
        let machine_code = units.objects();
        let module = |(path, unit): (_, &Unit)| {
            let form = if machine_code.contains(&path) { Form::MachineCode } else { Form::Bitcode };
            Module { path, form, in_library: unit.in_library }
        };
        Ok(Self { unlinked: units.unlinked().into_iter().zip(&sources).map(module).collect(), units })
    }

    /// Its machine code. Without LTO there is one for each source.
    pub fn objects(&self) -> Vec<Module> {
        let module = |path| {
            let in_library = self.unlinked.iter().any(|own| own.path == path && own.in_library);
            Module { path, form: Form::MachineCode, in_library }
        };
        self.units.objects().into_iter().map(module).collect()
    }

    /// None without LTO.
    pub fn linker(&self) -> Option<Linker<'_>> {
        let link_time = self.units.link_time()?;
        let typical = self.units.compiled().find(|each| Arc::ptr_eq(&each.recipe, &link_time.recipe))?;
        Some(Linker { link_time, unlinked: &self.unlinked, pipeline: Pipeline::of(typical) })
    }

    fn listing(&self, listing: Listing, cache: &Cache) -> Result<String> {
        let text = self.units.listing(listing, MOST_LISTING_BYTES, cache)?;
        Ok(String::from_utf8_lossy(&text.unwrap_or_default()).into_owned())
    }

    pub fn ir(&self, cache: &Cache) -> Result<String> {
        self.listing(Listing::Ir, cache)
    }

    pub fn assembly(&self, cache: &Cache) -> Result<String> {
        self.listing(Listing::Assembly, cache)
    }
}
