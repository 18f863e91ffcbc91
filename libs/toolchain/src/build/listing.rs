//! One source's IR, assembly and remarks.
//!
//! Each takes a compilation of its own. Asking the object's own for remarks would turn on the tracking of lines, which
//! changes the code that clang 19 makes of bzip2.

use std::fs;
use std::path::Path;

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::build::{ArtifactKind, TransformActivity};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::compile::Compiled;
use super::recipe::{OPTIMIZED, UNOPTIMIZED};
use super::remarks;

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

fn clangs_remarks(clang: Tool, file: &Path) -> Result<Vec<u8>> {
    let record = format!("-foptimization-record-file={}", file.display());
    clang.args(["-S", "-fsave-optimization-record", &record, "-o", "/dev/null"]).run()?;
    Ok(fs::read(file)?)
}

fn opts_remarks(opt: Tool, file: &Path) -> Result<Vec<u8>> {
    opt.arg(format!("-pass-remarks-output={}", file.display())).arg("-disable-output").run()?;
    Ok(fs::read(file)?)
}

impl Compiled {
    fn opt(&self) -> Option<Tool> {
        self.recipe.opt.clone().map(|opt| opt.arg(self.entry.folder.join(UNOPTIMIZED)))
    }

    /// The clang that generates the code, with its input.
    fn back_end(&self, out: &Path) -> Tool {
        match self.recipe.opt {
            Some(_) => self.recipe.without_optimizer().arg(self.entry.folder.join(OPTIMIZED)),
            None => self.recipe.clang(out).arg(&self.source),
        }
    }

    fn write(&self, listing: Listing, out: &Path) -> Result<()> {
        let (file, clang) = (out.join(TEXT), self.back_end(out));
        let tool = match (listing, self.opt()) {
            (Listing::Ir, Some(opt)) => opt,
            (Listing::Ir, None) => clang.arg("-emit-llvm"),
            (Listing::Assembly, _) => clang,
            (Listing::Remarks, None) => return clangs_remarks(clang, &file).map(drop),
            (Listing::Remarks, Some(opt)) => {
                let both = [opts_remarks(opt, &file)?, clangs_remarks(clang, &file)?];
                return Ok(fs::write(file, both.concat())?);
            }
        };
        tool.args(["-S", "-o"]).arg(file).run().map(drop)
    }

    fn derived<T: Serialize + DeserializeOwned>(
        &self,
        what: &impl Serialize,
        cache: &Cache,
        make: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<cache::Entry<T>> {
        let key = (self.entry.value.key(), &self.recipe.opt_key, cache.hash_file(&self.object())?, what);
        cache.entry("listings", &cache::key(&key), |out| {
            let value = make(out)?;
            self.ensure_unchanged(cache).map(|()| value)
        })
    }

    pub fn has_listings(&self) -> bool {
        !self.recipe.invocation.language.is_machine_code()
    }

    pub fn listing(&self, listing: Listing, cache: &Cache) -> Result<Vec<u8>> {
        let entry = self.derived(&listing, cache, |out| self.write(listing, out))?;
        Ok(fs::read(entry.folder.join(TEXT))?)
    }

    /// It stops after the optimizer, and leaves out the other passes' remarks, which can be many megabytes.
    fn transforms_remarks(&self, out: &Path) -> Result<Vec<u8>> {
        let names =
            Vec::from_iter(self.recipe.transforms.iter().map(payoff_passes::Transform::name)).join("|");
        if let Some(opt) = self.opt() {
            return opts_remarks(opt.arg(format!("-pass-remarks-filter={names}")), &out.join(TEXT));
        }
        let clang = self.back_end(out).arg("-emit-llvm").arg(format!("-foptimization-record-passes={names}"));
        clangs_remarks(clang, &out.join(TEXT))
    }

    /// What each of the plugin's transforms did.
    pub fn activity(&self, when: When, cache: &Cache) -> Result<Vec<TransformActivity>> {
        let transforms = &self.recipe.transforms;
        if transforms.is_empty() || !self.has_listings() {
            return Ok(Vec::new());
        }
        let read = |out: &Path| match when {
            When::WithTheBuild => remarks::activity(&self.listing(Listing::Remarks, cache)?, transforms),
            When::OnRequest => remarks::activity(&self.transforms_remarks(out)?, transforms),
        };
        Ok(self.derived(&"activity", cache, read)?.value)
    }
}
