//! Packs the files that a program reads, so that they travel with its executables.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_model::artifact::{self, MOST_ARTIFACT_BYTES};
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_model::program::{Script, tidy};
use walkdir::WalkDir;

const COMPRESSED: &str = "inputs.tar.zst";

pub struct Inputs {
    /// Empty for a kernel.
    pub archive: Vec<u8>,
    pub hash: String,
}

impl Inputs {
    fn new(archive: Vec<u8>) -> Self {
        Self { hash: artifact::hash(&archive), archive }
    }

    pub fn none() -> Self {
        Self::new(Vec::new())
    }

    pub fn of(job: &BuildJob) -> Result<Self> {
        job.workload
            .program()
            .map_or(Ok(Self::none()), |program| pack(&program.script, &job.folder).map(Self::new))
    }

    /// A zstd frame. Every variant and target has the same one, so it is made once.
    pub fn compressed(&self, cache: &Cache) -> Result<File> {
        let compress = |out: &Path| {
            Ok(zstd::stream::copy_encode(&self.archive[..], File::create(out.join(COMPRESSED))?, 1)?)
        };
        let entry = cache.entry("links", &cache::key(&(COMPRESSED, &self.hash)), compress)?;
        Ok(File::open(entry.folder.join(COMPRESSED))?)
    }
}

/// A tar archive, with the same bytes wherever and whenever it is made.
fn pack(script: &Script, sweep_folder: &Path) -> Result<Vec<u8>> {
    let (folder, nest) = (sweep_folder.join(&script.folder), script.nest());
    let mut archive = tar::Builder::new(Vec::new());
    archive.mode(tar::HeaderMode::Deterministic);
    let (mut packed, mut bytes) = (BTreeSet::new(), 0);
    for file in &script.files {
        let (root, inside) = (folder.join(file), tidy(&nest.join(file)));
        for entry in WalkDir::new(&root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| Fault::tool(format!("cannot read an input: {error}")))?;
            let name = tidy(&inside.join(entry.path().strip_prefix(&root)?));
            if name.as_os_str().is_empty() || !packed.insert(name.clone()) {
                continue;
            }
            bytes += entry.metadata()?.len();
            if bytes > MOST_ARTIFACT_BYTES as u64 / 2 {
                let (most, last) = (MOST_ARTIFACT_BYTES >> 21, entry.path().display());
                return Err(Fault::unsupported(format!(
                    "with {last}, the inputs are larger than {most} MiB"
                ))
                .into());
            }
            archive.append_path_with_name(entry.path(), name)?;
        }
    }
    Ok(archive.into_inner()?)
}
