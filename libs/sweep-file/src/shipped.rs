//! The sweeps that are embedded in payoff: the studies, and the one to start from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use payoff_host::home;
use payoff_model::text::unknown;

static STUDIES: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../../studies");
static STARTER: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../../examples/starter");

#[derive(Clone, Copy)]
pub struct ShippedSweep(&'static Dir<'static>);

impl ShippedSweep {
    pub fn starter() -> Self {
        Self(&STARTER)
    }

    pub fn studies() -> impl Iterator<Item = Self> {
        STUDIES.dirs().map(Self)
    }

    pub fn study(name: &str) -> Result<Self> {
        let study = Self::studies().find(|study| study.name() == name);
        study.with_context(|| unknown("study", name, &Vec::from_iter(Self::studies().map(Self::name))))
    }

    pub fn name(self) -> &'static str {
        self.0.path().to_str().unwrap_or_default()
    }

    /// The comment on the first line of its sweep file.
    pub fn question(self) -> Option<&'static str> {
        self.0.get_file(self.0.path().join("sweep.toml"))?.contents_utf8()?.lines().next()?.strip_prefix("# ")
    }

    /// Its workloads are kernels, whose sources it holds, and not programs of the corpus.
    pub fn is_of_kernels(self) -> bool {
        self.0.files().any(|file| file.path().extension().is_some_and(|extension| extension == "c"))
    }

    /// Returns its folder in the cache.
    pub fn unpack(self) -> Result<PathBuf> {
        home::cache()?.unpack(self.0)
    }

    /// Writes all of its files or none, and never over the user's own. Returns how many.
    pub fn copy_to(self, folder: &Path) -> Result<usize> {
        let destinations: Vec<_> = self
            .0
            .files()
            .map(|file| (folder.join(file.path().file_name().unwrap_or_default()), file))
            .collect();
        if let Some((taken, _)) = destinations.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            bail!("{} already exists, so nothing was written; choose another folder", taken.display());
        }
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        for (path, file) in &destinations {
            payoff_host::whole_file::write(path, file.contents())?;
        }
        Ok(destinations.len())
    }
}
