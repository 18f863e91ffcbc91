//! The link-time optimizer's passes, on the whole program.

use anyhow::Result;
use payoff_toolchain::build::stages::{Linker, Module, NO_LIMIT, Pass, Pipeline};

use super::stage::{Scratch, Stage, bitcode};
use crate::listing::Listing;

pub struct LinkTime<'a> {
    pub linkers: &'a [Linker<'a>; 2],
    /// Each side's module for each source.
    pub inputs: [&'a [Module]; 2],
    /// It serves both sides.
    pub back_end: &'a Pipeline,
    pub scratch: Scratch,
}

impl LinkTime<'_> {
    pub fn optimized(&self, side: usize, limit: usize) -> Result<Vec<Module>> {
        self.linkers[side].optimize(self.inputs[side], limit, &self.scratch.empty_folder(side)?)
    }
}

impl Stage for LinkTime<'_> {
    fn name(&self) -> &'static str {
        "link-time optimizer"
    }

    fn origins(&self) -> &'static str {
        "the sources, their compilation or a pass"
    }

    fn passes(&self, side: usize) -> Result<Vec<Pass>> {
        self.linkers[side].passes(self.inputs[side], &self.scratch.empty_folder(side)?)
    }

    fn objects(&self, side: usize, limit: usize) -> Result<Vec<Module>> {
        let modules = self.optimized(side, limit)?;
        modules.iter().map(|module| self.scratch.generate(side, self.back_end, module, NO_LIMIT)).collect()
    }

    fn listings(&self, side: usize, limit: usize) -> Result<Vec<Listing>> {
        bitcode(&self.optimized(side, limit)?)
            .map(|module| Ok(Listing::Ir(self.back_end.ir(module)?)))
            .collect()
    }
}
