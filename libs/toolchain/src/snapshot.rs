//! Holds a sweep that is built in the user's own folder to the inputs that it began with.
//!
//! Builds run in that folder for as long as nothing changes, so that they share the cache with earlier sweeps and
//! their commands name the user's files. After an edit they run in a copy that was made at the start.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_model::artifact;
use payoff_model::build::{BuildJob, BuildOutcome, Upload};
use payoff_model::failure::{FailureKind, Fault};
use payoff_model::plan::Plan;

use crate::build::{self, When};
use crate::compiler::{self, Toolchain};
use crate::sources::{Archive, Sources};

/// Changes whenever the file is written or replaced. None if it is absent.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|status| (status.ino(), status.len(), status.ctime(), status.ctime_nsec()))
}

struct KnownFile {
    path: PathBuf,
    stamp: Stamp,
    hash: Option<String>,
}

pub struct Snapshot {
    listings: When,
    files: Vec<KnownFile>,
    /// None where a copy would not build alike, as when a flag holds an absolute path.
    copy: Option<Archive>,
    /// The fingerprint of each compiler and `opt` when the sweep first used it. They are too large to copy.
    tools: Mutex<HashMap<PathBuf, String>>,
}

fn changed(path: &Path) -> BuildOutcome {
    let message = format!("{} changed after the sweep began; run the sweep again", path.display());
    BuildOutcome::Failed(Fault::new(FailureKind::InputsChanged, message))
}

impl Snapshot {
    pub fn take(plan: &Plan, listings: When, cache: &Cache) -> Self {
        let sources = Sources::of(plan);
        let known = |path: &PathBuf| KnownFile {
            path: path.clone(),
            stamp: stamp(path),
            hash: cache.hash_file(path).ok(),
        };
        let files = sources.files.iter().filter(|path| !path.is_dir()).map(known).collect();
        Self { listings, files, copy: sources.archive().ok(), tools: Mutex::default() }
    }

    /// Without a copy, a file that was only touched must not fail the sweep.
    fn changed_file(&self, cache: &Cache) -> Option<&Path> {
        let differs = |file: &&KnownFile| {
            stamp(&file.path) != file.stamp
                && (self.copy.is_some() || cache.hash_file(&file.path).ok() != file.hash)
        };
        self.files.iter().find(differs).map(|file| file.path.as_path())
    }

    fn build_from_sources(&self, job: &BuildJob, cache: &Cache) -> Result<BuildOutcome> {
        let in_place = self.changed_file(cache).is_none().then(|| build::build(job, self.listings, cache));
        let (file, copy) = match (self.changed_file(cache), in_place) {
            (None, Some(outcome)) => return outcome,
            (None, None) => return self.build_from_sources(job, cache),
            (Some(file), _) => (file, &self.copy),
        };
        let Some(Archive { tar, folder }) = copy else { return Ok(changed(file)) };
        // A compiler may be named by a path from the sweep's folder.
        let located = |name: &Option<String>| {
            name.as_deref().map(|name| {
                compiler::locate(Some(name), &job.folder)
                    .map_or(name.into(), |path| path.display().to_string())
            })
        };
        let job = BuildJob {
            toolchain: located(&job.toolchain),
            driver_toolchain: located(&job.driver_toolchain),
            ..job.clone()
        };
        let upload =
            Upload { archive: artifact::hash(tar), folder: folder.clone(), fingerprints: Vec::new() };
        build::build_uploaded(&job, &upload, tar, self.listings, cache)
    }

    /// As [`build::build`] would have at the start of the sweep, or else a failure that names what changed.
    pub fn build(&self, job: &BuildJob, cache: &Cache) -> Result<BuildOutcome> {
        let outcome = self.build_from_sources(job, cache)?;
        let Some(built) = outcome.built() else { return Ok(outcome) };
        let mut used = vec![(built.toolchain.path.clone(), built.toolchain.fingerprint.clone())];
        if job.passes.is_some() {
            let opt = Toolchain::resolve(job.toolchain.as_deref(), &job.folder, cache)?.companion("opt")?;
            used.push((opt.clone(), compiler::fingerprint(&opt, cache)?));
        }
        if built.compile_time.is_some() {
            let baseline = Toolchain::resolve(job.driver_toolchain.as_deref(), &job.folder, cache)?.identity;
            used.push((baseline.path, baseline.fingerprint));
        }
        let mut tools = self.tools.lock().unwrap_or_else(PoisonError::into_inner);
        let replaced = used
            .into_iter()
            .find(|(path, now)| tools.entry(path.clone()).or_insert_with(|| now.clone()) != now);
        Ok(replaced.map_or(outcome, |(path, _)| changed(&path)))
    }
}
