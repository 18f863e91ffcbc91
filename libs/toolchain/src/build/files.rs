//! Packs the files that a program reads, so that they travel with its executables.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use payoff_model::artifact::MOST_ARTIFACT_BYTES;
use payoff_model::failure::Fault;
use payoff_model::program::{Script, tidy};
use walkdir::WalkDir;

/// The same bytes wherever and whenever it is made.
pub fn pack(script: &Script, sweep_folder: &Path) -> Result<Vec<u8>> {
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
