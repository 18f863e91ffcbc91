use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use payoff_model::text::shell_line;

static STARTER: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../examples/starter");

/// Writes an embedded sweep's files, all or none, and never over the user's own.
pub fn write_sweep(files: &Dir<'_>, folder: &Path) -> Result<()> {
    let destinations: Vec<_> =
        files.files().map(|file| (folder.join(file.path().file_name().unwrap_or_default()), file)).collect();
    if let Some((taken, _)) = destinations.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} already exists, so nothing was written; choose another folder", taken.display());
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (path, file) in &destinations {
        fs::write(path, file.contents()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let sweep = folder.join("sweep.toml").display().to_string();
    crate::print(format!("Wrote {} files. Next: payoff run {}\n", destinations.len(), shell_line([&sweep])))
}

pub fn init(folder: &Path) -> Result<()> {
    write_sweep(&STARTER, folder)
}
