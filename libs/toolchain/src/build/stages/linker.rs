//! Runs a build's link-time optimizer on other bitcode, or only up to a chosen pass.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use payoff_host::command::Tool;
use payoff_model::failure::Fault;

use super::module::{Form, Module};
use super::pass_list::{self, Pass};
use super::pipeline::{NO_LIMIT, Pipeline, limiting, log};
use crate::build::link_time::{self, LinkTime};
use crate::build::recipe::Lto;

/// How lld's `--save-temps` ends the name of a module that has been optimized.
const OPTIMIZED: &str = ".4.opt.bc";
/// Before this, lld cannot stop between its optimizer and its code generator.
const OLDEST_LLVM: u32 = 19;

/// Each method takes one module for each source, and an empty folder.
pub struct Linker<'a> {
    pub(super) link_time: &'a LinkTime,
    /// The build's own modules.
    pub unlinked: &'a [Module],
    /// That of the sources whose flags the link has.
    pub pipeline: Pipeline,
}

/// What the optimizer made, and then the machine code that it did not take.
fn with_the_rest(made: Vec<PathBuf>, form: Form, inputs: &[Module]) -> Vec<Module> {
    let rest = inputs.iter().filter(|input| input.form == Form::MachineCode).cloned();
    made.into_iter().map(|path| Module { path, form, in_library: false }).chain(rest).collect()
}

impl Linker<'_> {
    pub fn is_thin(&self) -> bool {
        self.link_time.mode == Lto::Thin
    }

    fn command(&self, inputs: &[Module], out: &Path) -> Result<Tool> {
        self.link_time.command(&Vec::from_iter(inputs.iter().map(|input| input.path.clone())), out)
    }

    /// The machine code that the whole link gives.
    pub fn link(&self, inputs: &[Module], out: &Path) -> Result<Vec<Module>> {
        self.command(inputs, out)?.run()?;
        Ok(with_the_rest(link_time::generated(out)?, Form::MachineCode, inputs))
    }

    /// It generates no code, so the limit counts only the optimizer's passes, through one module after another.
    fn optimizer(&self, inputs: &[Module], limit: usize, out: &Path) -> Result<Tool> {
        let major = self.pipeline.llvm_major;
        let why = format!(
            "the link-time passes of LLVM {major} cannot be searched; that needs {OLDEST_LLVM} or later"
        );
        ensure!(major >= OLDEST_LLVM, Fault::unsupported(why));
        Ok(self.command(inputs, out)?.args([
            "--lto-emit-llvm",
            "--save-temps=opt",
            "-mllvm",
            &limiting(limit),
        ]))
    }

    /// The bitcode after the first `limit` passes.
    pub fn optimize(&self, inputs: &[Module], limit: usize, out: &Path) -> Result<Vec<Module>> {
        self.optimizer(inputs, limit, out)?.run()?;
        let mut made = fs::read_dir(out)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        made.retain(|path| path.to_string_lossy().ends_with(OPTIMIZED));
        made.sort();
        Ok(with_the_rest(made, Form::Bitcode, inputs))
    }

    pub fn passes(&self, inputs: &[Module], out: &Path) -> Result<Vec<Pass>> {
        Ok(pass_list::of_optimizer(&log(&self
            .optimizer(inputs, NO_LIMIT, out)?
            .arg("--lto-debug-pass-manager"))?))
    }
}
