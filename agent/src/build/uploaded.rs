//! Builds from files that were sent to the farm.

use anyhow::Result;
use payoff_model::build::{BuildJob, BuildOutcome};
use payoff_model::plan::Upload;
use payoff_model::text::shell_line;

use crate::cache::Cache;

pub fn build(job: &BuildJob, upload: &Upload, archive: &[u8], cache: &Cache) -> Result<BuildOutcome> {
    let name = crate::cache::key(&upload.archive);
    let entry =
        cache.entry("uploads", &name, |out| Ok(tar::Archive::new(archive).unpack(out.join("files"))?))?;
    let folder = entry.folder.join("files").join(&upload.folder);
    std::fs::create_dir_all(&folder)?;
    let mut outcome = super::build(&BuildJob { folder: folder.clone(), ..job.clone() }, cache)?;
    // The submitter has the same sources in another place, and none of this cache.
    if let BuildOutcome::Failed(failure) = &mut outcome
        && let Some(command) = &mut failure.reproduce
    {
        let [here, there] = [&folder, &job.folder].map(|path| shell_line([&path.display().to_string()]));
        *command = command.replacen(&here, &there, 1);
        if let Some((compile, _)) = command.rsplit_once(" -o ") {
            *command = format!("{compile} -o /dev/null");
        }
    }
    Ok(outcome)
}
