//! The optimizer's passes on one source.

use anyhow::Result;
use payoff_toolchain::build::stages::{Form, Linker, Module, NO_LIMIT, Pass, Pipeline};

use super::stage::{Scratch, Stage, newer};
use crate::listing::Listing;

pub struct Optimizer<'a> {
    pub pipelines: &'a [Pipeline; 2],
    /// One for each source. Only the one at `place` is compiled again.
    pub modules: &'a [Module],
    pub place: usize,
    /// Under LTO, the one that finishes both sides.
    pub linker: Option<&'a Linker<'a>>,
    pub scratch: Scratch,
}

impl Optimizer<'_> {
    pub fn optimized(&self, side: usize, limit: usize) -> Result<Vec<Module>> {
        let (mut modules, bitcode) = (self.modules.to_vec(), self.scratch.file(side, format!("{limit}.bc")));
        if !bitcode.exists() {
            self.pipelines[side].optimize(limit, &bitcode)?;
        }
        modules[self.place] = modules[self.place].moved(bitcode, Form::Bitcode);
        Ok(modules)
    }
}

impl Stage for Optimizer<'_> {
    fn name(&self) -> &'static str {
        "optimizer"
    }

    fn origins(&self) -> &'static str {
        "the source, the front end or a pass"
    }

    fn passes(&self, side: usize) -> Result<Vec<Pass>> {
        self.pipelines[side].optimizer_passes(&self.scratch.file(side, format!("{NO_LIMIT}.bc")))
    }

    fn objects(&self, side: usize, limit: usize) -> Result<Vec<Module>> {
        let modules = self.optimized(side, limit)?;
        if let Some(linker) = self.linker {
            return linker.link(&modules, &self.scratch.empty_folder(side)?);
        }
        let back_end = &self.pipelines[newer(self.pipelines)];
        modules.iter().map(|module| self.scratch.generate(side, back_end, module, NO_LIMIT)).collect()
    }

    fn listings(&self, side: usize, limit: usize) -> Result<Vec<Listing>> {
        Ok(vec![Listing::Ir(self.pipelines[side].ir(&self.optimized(side, limit)?[self.place].path)?)])
    }
}
