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
use super::recipe::{OPTIMIZED, Recording, UNOPTIMIZED};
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
    /// The command that runs the optimizer, with its input.
    fn optimizer(&self, out: &Path) -> Tool {
        match self.recipe.opt.clone() {
            Some(opt) => opt.arg(self.entry.folder.join(UNOPTIMIZED)),
            None => self.back_end(out).arg("-emit-llvm"),
        }
    }

    /// The clang that generates the code, with its input.
    fn back_end(&self, out: &Path) -> Tool {
        match self.recipe.opt {
            Some(_) => self.recipe.without_optimizer().arg(self.entry.folder.join(OPTIMIZED)),
            None => self.recipe.clang(out).arg(&self.source),
        }
    }

    /// A folder of what `make` gets by compiling the source again.
    fn derived(&self, what: &str, cache: &Cache, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let key = (self.entry.value.key(), &self.recipe.opt_key, cache.hash_file(&self.object())?, what);
        let entry = cache.entry("listings", &cache::key(&key), |out| {
            make(out)?;
            self.ensure_unchanged(cache)
        })?;
        Ok(entry.folder)
    }

    pub fn has_listings(&self) -> bool {
        !self.recipe.invocation.language.is_machine_code()
    }

    pub fn record(&self, cache: &Cache) -> Result<Record> {
        let folder = match self.recipe.recording {
            Recording::WithTheObject => self.entry.folder.clone(),
            Recording::Apart => self.derived("record", cache, |out| {
                Steps::run_recorded(self.recipe.steps(&self.source, out), &[], out).map(drop)
            })?,
        };
        Ok(Record { folder })
    }

    pub fn listing(&self, listing: Listing, cache: &Cache) -> Result<Vec<u8>> {
        let (tool, strip): (fn(&Self, &Path) -> Tool, fn(&str) -> String) = match listing {
            Listing::Remarks => return self.record(cache)?.remarks(),
            Listing::Ir => (Self::optimizer, debug_text::strip_ir),
            Listing::Assembly => (Self::back_end, debug_text::strip_assembly),
        };
        let folder = self.derived(&listing.kind().to_string(), cache, |out| {
            tool(self, out).args(["-S", "-o"]).arg(out.join(TEXT)).run().map(drop)
        })?;
        let text = fs::read(folder.join(TEXT))?;
        Ok(match self.recipe.recording {
            Recording::WithTheObject => strip(&String::from_utf8_lossy(&text)).into_bytes(),
            Recording::Apart => text,
        })
    }
}
