//! Writes a project's paths relative to the sweep's folder, so that a copy of its files builds anywhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::database::{Database, resolved};

pub struct Places<'a> {
    /// The sweep's.
    folder: &'a Path,
    /// What lies outside these is the system's.
    roots: BTreeSet<&'a Path>,
}

pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let relative = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
    if relative.as_os_str().is_empty() { ".".into() } else { relative }
}

impl<'a> Places<'a> {
    pub fn new(database: &'a Database, folder: &'a Path) -> Self {
        let all = &database.compilations;
        let mut roots = BTreeSet::from_iter(all.iter().map(|each| each.directory.as_path()));
        let holds_all = |root: &&Path| all.iter().all(|each| each.source.starts_with(root));
        roots.extend(all.first().and_then(|first| first.source.ancestors().skip(1).find(holds_all)));
        roots.extend(database.path.parent().into_iter().chain([folder]));
        roots.retain(|root| root.parent().is_some());
        Self { folder, roots }
    }

    /// Of a path that a command names when it runs in `directory`.
    pub fn name(&self, directory: &Path, path: &Path) -> PathBuf {
        let whole = resolved(&directory.join(path));
        let is_own = path.is_relative() || whole.ancestors().any(|folder| self.roots.contains(folder));
        if is_own { relative(&whole, self.folder) } else { path.to_owned() }
    }
}
