//! Compiles up to a chosen pass, or only as far as objects, for a bisection.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::language::Language;
use payoff_model::program::Unit;

use super::inputs::as_argument;
use super::listing::Listing;
use super::object_file::Code;
use super::recipe::{Recipe, TO_BITCODE};
use super::training;
use super::units::{MOST_LISTING_BYTES, Units};
use crate::compiler::Toolchain;

/// A pass at work on a function, loop or module, as `-opt-bisect-limit` numbers them from 1.
#[derive(Clone, Debug)]
pub struct Pass {
    pub name: String,
    pub unit: String,
}

/// What each source of a job compiles to.
pub struct Objects {
    pub paths: Vec<PathBuf>,
    pub hashes: Vec<String>,
    units: Units,
}

impl Objects {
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

pub fn objects(job: &BuildJob, units: &[Unit], cache: &Cache) -> Result<Objects> {
    let units = Units::compile(job, units, cache)?;
    let paths = units.objects();
    let hashes = paths.iter().map(|path| Ok(Code::read(path)?.hash)).collect::<Result<_>>()?;
    Ok(Objects { paths, hashes, units })
}

/// Makes one object of a job's, keeping their sections apart so that each keeps its own alignment.
pub fn merge(job: &BuildJob, objects: &[PathBuf], out: &Path, cache: &Cache) -> Result<()> {
    if let [only] = objects {
        return Ok(fs::copy(only, out).map(drop)?);
    }
    let mut lld = Tool::new(Toolchain::resolve(None, &job.folder, cache)?.linker()?)
        .args(["-r", "--unique", "-o"])
        .arg(out);
    for (object, unit) in objects.iter().zip(job.units()) {
        lld = if unit.in_library {
            lld.arg("--start-lib").arg(object).arg("--end-lib")
        } else {
            lld.arg(object)
        };
    }
    lld.run().map(drop)
}

fn passes(report: &[u8]) -> Vec<Pass> {
    let pass = |line: &str| {
        let (name, unit) =
            line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1.split_once(" on ")?;
        Some(Pass { name: name.to_owned(), unit: unit.to_owned() })
    };
    String::from_utf8_lossy(report).lines().filter_map(pass).collect()
}

/// With no limit every pass runs, and is listed all the same.
fn limiting(limit: Option<usize>) -> String {
    format!("-opt-bisect-limit={}", limit.unwrap_or(i32::MAX as usize))
}

/// One source's way through one compiler.
pub struct Pipeline {
    recipe: Recipe,
    source: PathBuf,
    pub llvm_major: u32,
}

impl Pipeline {
    pub fn new(job: &BuildJob, unit: &Unit, cache: &Cache) -> Result<Self> {
        let language = Language::of(&unit.source).context("a source of no known language")?;
        ensure!(
            matches!(language, Language::C | Language::Cpp | Language::Ir),
            "{} is not C, C++ or IR, so its passes cannot be searched",
            unit.source.display()
        );
        let toolchain = Toolchain::resolve(job.toolchain.as_deref(), &job.folder, cache)?;
        let profile = training::record(job, &toolchain, cache)?;
        let recipe = Recipe::new(job, unit, profile.as_ref(), &toolchain, cache)?;
        Ok(Self { recipe, source: as_argument(&unit.source), llvm_major: toolchain.major })
    }

    /// Writes the bitcode after the first `limit` passes of the optimizer, and lists those.
    pub fn optimize(&self, limit: Option<usize>, bitcode: &Path) -> Result<Vec<Pass>> {
        let Self { recipe, source, .. } = self;
        let tool = if let Some(opt) = &recipe.opt {
            let unoptimized = bitcode.with_extension("front.bc");
            recipe.front_end().arg(source).arg("-o").arg(&unoptimized).run()?;
            opt.clone().arg(limiting(limit)).arg(unoptimized)
        } else {
            recipe
                .invocation
                .clang
                .clone()
                .args(TO_BITCODE)
                .args(["-fno-discard-value-names", "-mllvm", &limiting(limit)])
                .arg(source)
        };
        Ok(passes(&tool.arg("-o").arg(bitcode).run()?.stderr))
    }

    fn back_end(&self, bitcode: &Path, limit: Option<usize>) -> Tool {
        self.recipe
            .without_optimizer()
            .args(["-Wno-override-module", "-mllvm", &limiting(limit)])
            .arg(bitcode)
    }

    /// Writes the object that the first `limit` optional passes of the back end give, and lists those.
    pub fn generate(&self, bitcode: &Path, limit: Option<usize>, object: &Path) -> Result<Vec<Pass>> {
        Ok(passes(&self.back_end(bitcode, limit).args(["-c", "-o"]).arg(object).run()?.stderr))
    }

    pub fn assembly(&self, bitcode: &Path, limit: Option<usize>) -> Result<String> {
        self.back_end(bitcode, limit).args(["-S", "-o", "-"]).stdout_text()
    }

    pub fn ir(&self, bitcode: &Path) -> Result<String> {
        self.back_end(bitcode, None)
            .args(["-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-"])
            .stdout_text()
    }
}
