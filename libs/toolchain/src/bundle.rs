//! Holds a build's executables in memory, so that no disk write runs beside a measurement.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use payoff_host::cache::Cache;
use payoff_host::command::{memory_file, path_for_children};
use payoff_model::build::Executables;

pub struct Unpacked {
    pub bundle: String,
    files: Vec<File>,
    /// A program's input files, as a tar archive.
    pub inputs: Vec<u8>,
}

impl Unpacked {
    pub fn new(executables: &Executables, bundle: &[u8]) -> Result<Self> {
        let mut decoder = zstd::Decoder::new(bundle)?;
        let unpack = |&size: &usize| {
            let mut file = memory_file()?;
            let copied = std::io::copy(&mut (&mut decoder).take(size as u64), &mut file)?;
            ensure!(
                copied == size as u64,
                "the bundle {} is shorter than its build says",
                executables.bundle
            );
            Ok(file)
        };
        let files: Vec<_> = executables.sizes.iter().map(unpack).collect::<Result<_>>()?;
        ensure!(!files.is_empty(), "the bundle {} holds no executable", executables.bundle);
        let mut inputs = Vec::new();
        decoder.read_to_end(&mut inputs)?;
        Ok(Self { bundle: executables.bundle.clone(), files, inputs })
    }

    /// "BUNDLE:START:SIZE", by which `payoff executable` finds a layout again.
    pub fn address(&self, layout: usize) -> Result<String> {
        let sizes = self.files[..=layout % self.files.len()].iter().map(|file| Ok(file.metadata()?.len()));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        let (before, size) = sizes.split_at(sizes.len() - 1);
        Ok(format!("{}:{}:{}", self.bundle, before.iter().sum::<u64>(), size[0]))
    }

    /// Writes a layout where a person can run it.
    pub fn save(&self, layout: usize, cache: &Cache) -> Result<PathBuf> {
        let (shelf, content) = (cache.shelf("reproducers")?, fs::read(self.path(layout))?);
        let path = shelf.join(&payoff_model::artifact::hash(&content)[..16]);
        let partial = tempfile::NamedTempFile::new_in(shelf)?;
        fs::write(&partial, content)?;
        fs::set_permissions(&partial, Permissions::from_mode(0o755))?;
        partial.persist(&path)?;
        Ok(path)
    }

    /// Layouts repeat once they are used up.
    pub fn path(&self, layout: usize) -> String {
        path_for_children(&self.files[layout % self.files.len()])
    }
}

/// The few bundles used last. Comparisons arrive grouped by build, so few are enough.
#[derive(Default)]
pub struct Recent(Mutex<Vec<Arc<Unpacked>>>);

impl Recent {
    const MOST: usize = 4;

    pub fn unpack(&self, executables: &Executables, bundle: &[u8]) -> Result<Arc<Unpacked>> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let unpacked = match recent.iter().position(|unpacked| unpacked.bundle == executables.bundle) {
            Some(index) => recent.remove(index),
            None => Arc::new(Unpacked::new(executables, bundle)?),
        };
        recent.insert(0, unpacked.clone());
        recent.truncate(Self::MOST);
        Ok(unpacked)
    }
}
