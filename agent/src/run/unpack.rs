//! Holds a build's executables in memory, so that no disk write runs beside a measurement.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use payoff_model::build::Executables;

use crate::command::memory_file;

pub struct Unpacked {
    pub bundle: String,
    files: Vec<File>,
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
        Ok(Self { bundle: executables.bundle.clone(), files })
    }

    /// Layouts repeat once they are used up.
    pub fn path(&self, layout: usize) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.files[layout % self.files.len()].as_raw_fd())
    }
}

/// The few bundles used last. Comparisons arrive grouped by build, so few are enough.
#[derive(Default)]
pub struct Recent(Mutex<Vec<Arc<Unpacked>>>);

impl Recent {
    const MOST: usize = 4;

    pub fn get(&self, bundle: &str) -> Option<Arc<Unpacked>> {
        let mut recent = self.0.lock().ok()?;
        let index = recent.iter().position(|unpacked| unpacked.bundle == bundle)?;
        recent[..=index].rotate_right(1);
        Some(recent[0].clone())
    }

    pub fn keep(&self, unpacked: Unpacked) -> Arc<Unpacked> {
        let unpacked = Arc::new(unpacked);
        if let Ok(mut recent) = self.0.lock() {
            recent.insert(0, unpacked.clone());
            recent.truncate(Self::MOST);
        }
        unpacked
    }
}
