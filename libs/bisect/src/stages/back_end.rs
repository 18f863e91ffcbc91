//! The code generator's passes, on one module after another.

use anyhow::Result;
use payoff_toolchain::build::stages::{Form, Module, Pass, Pipeline};

use super::stage::{Scratch, Stage, both};
use crate::listing::Listing;

pub struct BackEnd<'a> {
    pipelines: &'a [Pipeline; 2],
    /// Each side's modules, with the passes that run on each.
    modules: [Vec<(Module, Vec<Pass>)>; 2],
    scratch: Scratch,
}

impl<'a> BackEnd<'a> {
    pub fn new(pipelines: &'a [Pipeline; 2], modules: [&[Module]; 2], scratch: Scratch) -> Result<Self> {
        let with_passes = |side: usize, module: &Module| match module.form {
            Form::Bitcode => Ok((module.clone(), pipelines[side].back_end_passes(&module.path)?)),
            Form::MachineCode => Ok((module.clone(), Vec::new())),
        };
        let modules = both(|side| modules[side].iter().map(|module| with_passes(side, module)).collect())?;
        Ok(Self { pipelines, modules, scratch })
    }

    /// Each module, with how many of the first `limit` passes are its own.
    fn limits(&self, side: usize, limit: usize) -> impl Iterator<Item = (&Module, usize)> {
        self.modules[side].iter().scan(limit, |left, (module, passes)| {
            let own = passes.len().min(*left);
            *left -= own;
            Some((module, own))
        })
    }
}

impl Stage for BackEnd<'_> {
    fn name(&self) -> &'static str {
        "back end"
    }

    fn origins(&self) -> &'static str {
        "instruction selection or another pass"
    }

    fn passes(&self, side: usize) -> Result<Vec<Pass>> {
        Ok(self.modules[side].iter().flat_map(|(_, passes)| passes).cloned().collect())
    }

    fn objects(&self, side: usize, limit: usize) -> Result<Vec<Module>> {
        let generate = |(module, limit)| self.scratch.generate(side, &self.pipelines[side], module, limit);
        self.limits(side, limit).map(generate).collect()
    }

    fn listings(&self, side: usize, limit: usize) -> Result<Vec<Listing>> {
        let pipeline = &self.pipelines[side];
        let listing = |(module, limit): (&Module, usize)| {
            Ok(Listing::Assembly {
                text: pipeline.assembly(&module.path, limit)?,
                ir: pipeline.ir(&module.path)?,
            })
        };
        self.limits(side, limit).filter(|(module, _)| module.form == Form::Bitcode).map(listing).collect()
    }
}
