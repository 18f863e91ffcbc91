//! Runs one source's optimizer or back end up to a chosen pass.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::language::Language;
use payoff_model::program::Unit;

use super::pass_list::{self, Pass};
use crate::build::compile::Compiled;
use crate::build::inputs::as_argument;
use crate::build::recipe::{Chain, Recipe, TO_BITCODE};
use crate::build::training;
use crate::compiler::Toolchain;

/// Every pass runs, and is listed. Older releases take one more to mean that there is no bisection, and list nothing.
pub const NO_LIMIT: usize = i32::MAX as usize - 1;

pub(super) fn limiting(limit: usize) -> String {
    format!("-opt-bisect-limit={limit}")
}

pub(super) fn log(tool: &Tool) -> Result<String> {
    Ok(String::from_utf8_lossy(&tool.run()?.stderr).into_owned())
}

/// One source's way through one compiler.
#[derive(Clone)]
pub struct Pipeline {
    recipe: Arc<Recipe>,
    source: PathBuf,
    pub llvm_major: u32,
}

impl Pipeline {
    pub fn new(job: &BuildJob, unit: &Unit, cache: &Cache) -> Result<Self> {
        ensure!(
            matches!(Language::of(&unit.source), Some(Language::C | Language::Cpp | Language::Ir)),
            "{} is not C, C++ or IR, so its passes cannot be searched",
            unit.source.display()
        );
        let toolchain = Toolchain::resolve(job.toolchain.as_deref(), &job.folder, cache)?;
        toolchain.require_clang("a search of passes")?;
        let profile = training::record(job, &toolchain, cache)?;
        let recipe = Arc::new(Recipe::new(job, unit, profile.as_ref(), &toolchain, cache)?);
        Ok(Self { recipe, source: as_argument(&unit.source), llvm_major: toolchain.major })
    }

    pub(super) fn of(compiled: &Compiled) -> Self {
        let Compiled { recipe, source, .. } = compiled;
        Self { recipe: recipe.clone(), source: source.clone(), llvm_major: recipe.invocation.toolchain.major }
    }

    /// A loop is known by its header's name and its source line. A program has line tables already.
    fn naming(&self, clang: Tool) -> Tool {
        let has_lines =
            self.recipe.invocation.front_end.iter().any(|word| word.starts_with("-debug-info-kind="));
        clang.arg("-fno-discard-value-names").args((!has_lines).then_some("-gline-tables-only"))
    }

    /// The command that writes `bitcode`, and the flags that make it log its passes.
    fn optimizer(&self, limit: usize, bitcode: &Path) -> Result<(Tool, &'static [&'static str])> {
        let Self { recipe, source, .. } = self;
        let Chain::ClangAroundOpt(opt) = &recipe.chain else {
            let clang = self
                .naming(recipe.invocation.command.clone())
                .args(TO_BITCODE)
                .args(["-mllvm", &limiting(limit)]);
            return Ok((clang.arg(source).arg("-o").arg(bitcode), &["-Xclang", "-fdebug-pass-manager"]));
        };
        let unoptimized = bitcode.with_extension("front.bc");
        self.naming(recipe.front_end()).arg(source).arg("-o").arg(&unoptimized).run()?;
        Ok((
            opt.clone().arg(limiting(limit)).arg(unoptimized).arg("-o").arg(bitcode),
            &["-debug-pass-manager"],
        ))
    }

    /// Writes the bitcode after the first `limit` passes of the optimizer.
    pub fn optimize(&self, limit: usize, bitcode: &Path) -> Result<()> {
        self.optimizer(limit, bitcode)?.0.run().map(drop)
    }

    /// Writes the optimized bitcode on the way.
    pub fn optimizer_passes(&self, bitcode: &Path) -> Result<Vec<Pass>> {
        let (tool, logging) = self.optimizer(NO_LIMIT, bitcode)?;
        Ok(pass_list::of_optimizer(&log(&tool.args(logging))?))
    }

    fn back_end(&self, bitcode: &Path, limit: usize) -> Tool {
        let without_lto = self.recipe.lto().map(|_| ["-fno-lto", "-fno-whole-program-vtables"]);
        let clang = self.naming(self.recipe.without_optimizer()).args(without_lto.into_iter().flatten());
        clang.args(["-Wno-override-module", "-mllvm", &limiting(limit)]).arg(bitcode)
    }

    /// Writes the object that the first `limit` optional passes of the back end give.
    pub fn generate(&self, bitcode: &Path, limit: usize, object: &Path) -> Result<()> {
        self.back_end(bitcode, limit).args(["-c", "-o"]).arg(object).run().map(drop)
    }

    pub fn back_end_passes(&self, bitcode: &Path) -> Result<Vec<Pass>> {
        let logging = ["-mllvm", "-debug-pass=Executions", "-c", "-o", "/dev/null"];
        Ok(pass_list::of_back_end(&log(&self.back_end(bitcode, NO_LIMIT).args(logging))?))
    }

    pub fn assembly(&self, bitcode: &Path, limit: usize) -> Result<String> {
        self.back_end(bitcode, limit).args(["-fverbose-asm", "-S", "-o", "-"]).stdout_text()
    }

    pub fn ir(&self, bitcode: &Path) -> Result<String> {
        self.back_end(bitcode, NO_LIMIT).args(["-S", "-emit-llvm", "-o", "-"]).stdout_text()
    }
}
