//! One source's IR, assembly and remarks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::build::ArtifactKind;
use serde::Serialize;

use super::compile::{Compiled, Steps};
use super::debug_text;
use super::object_file::Code;
use super::recipe::{Chain, Product, Recording, UNOPTIMIZED};
use super::records::Record;

const TEXT: &str = "listing";

/// When a program's listings are made. A kernel's cost little, and always come with its build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// For a sweep whose readers cannot reach this machine.
    WithTheBuild,
    OnRequest,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum Listing {
    Ir,
    Assembly,
    Remarks,
}

impl Listing {
    pub const ALL: [Self; 3] = [Self::Ir, Self::Assembly, Self::Remarks];

    pub fn kind(self) -> ArtifactKind {
        match self {
            Self::Ir => ArtifactKind::Ir,
            Self::Assembly => ArtifactKind::Assembly,
            Self::Remarks => ArtifactKind::Remarks,
        }
    }

    pub fn of(kind: ArtifactKind) -> Option<Self> {
        Self::ALL.into_iter().find(|listing| listing.kind() == kind)
    }
}

impl Compiled {
    /// The command that writes a product, less its output.
    fn writer(&self, product: Product, out: &Path) -> Tool {
        let flags = product.flags(self.recipe.kind()).unwrap_or_default();
        match (product, &self.recipe.chain) {
            (Product::Ir, Chain::ClangAroundOpt(opt)) => {
                opt.clone().arg(self.entry.folder.join(UNOPTIMIZED)).arg("-S")
            }
            (Product::Ir, _) => self.recipe.compiler(out).arg(&self.source).args(flags),
            _ => self.recipe.back_end(product, &self.source, &self.entry.folder, out),
        }
    }

    /// Covers all that the compilation read.
    fn key(&self, cache: &Cache) -> Result<String> {
        Ok(cache::key(&(self.entry.value.key(), &self.recipe.opt_key, cache.hash_file(&self.object())?)))
    }

    /// Covers the machine code, its names and its syntax, but not the compiler. A patch leaves most of a program's
    /// sources as they were, and those share the baseline's assembly.
    fn assembly_key(&self) -> Result<String> {
        let syntax = self
            .recipe
            .invocation
            .front_end
            .iter()
            .filter(|word| word.starts_with('-') && word.contains("asm"));
        let code = Code::read(&self.object())?.hash;
        let syntax = (self.recipe.kind().to_string(), Vec::from_iter(syntax));
        Ok(cache::key(&(code, &self.source, self.entry.value.sources(), syntax)))
    }

    /// A folder of what `make` gets by compiling the source again.
    fn derived(
        &self,
        key: &impl Serialize,
        cache: &Cache,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let entry = cache.entry("listings", &cache::key(key), |out| {
            make(out)?;
            self.ensure_unchanged(cache)
        })?;
        Ok(entry.folder)
    }

    pub fn has(&self, listing: Listing) -> bool {
        match listing {
            _ if self.recipe.invocation.language.is_machine_code() => false,
            Listing::Ir => Product::Ir.flags(self.recipe.kind()).is_some(),
            Listing::Assembly => true,
            Listing::Remarks => self.recipe.recorder().is_some(),
        }
    }

    pub fn record(&self, cache: &Cache) -> Result<Record> {
        let folder = match self.recipe.recording {
            Recording::WithTheObject => self.entry.folder.clone(),
            Recording::Apart => self.derived(&("record", self.key(cache)?), cache, |out| {
                Steps::run_recorded(self.recipe.steps(&self.source, out), &[], out).map(drop)
            })?,
        };
        Ok(Record { folder, format: self.recipe.remark_format })
    }

    pub fn listing(&self, listing: Listing, cache: &Cache) -> Result<Vec<u8>> {
        let is_of_a_program = self.recipe.recording == Recording::WithTheObject;
        let key = match listing {
            Listing::Remarks => return self.record(cache)?.remarks()?.into_yaml(),
            Listing::Assembly if is_of_a_program => self.assembly_key()?,
            Listing::Assembly | Listing::Ir => self.key(cache)?,
        };
        let folder = self.derived(&(listing, key), cache, |out| {
            let (tool, strip): (_, fn(&str) -> String) = match listing {
                Listing::Ir => (self.writer(Product::Ir, out), debug_text::strip_ir),
                _ => (self.writer(Product::Assembly, out), debug_text::strip_assembly),
            };
            let file = out.join(TEXT);
            tool.arg("-o").arg(&file).run()?;
            if is_of_a_program {
                fs::write(&file, strip(&String::from_utf8_lossy(&fs::read(&file)?)))?;
            }
            Ok(())
        })?;
        Ok(fs::read(folder.join(TEXT))?)
    }
}
