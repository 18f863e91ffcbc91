//! A program of the corpus: its embedded files, and the workload that it becomes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, File, include_dir};
use payoff_host::cache::{self, Cache};
use payoff_model::artifact;
use payoff_model::program::{OutputCheck, Program, Script, Step, Unit};
use payoff_model::text::unknown;
use payoff_model::tolerance::Tolerance;
use payoff_model::workload::{Workload, WorkloadKind};

use crate::archive::Archive;
use crate::manifest::Manifest;

static CORPUS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../../corpus");

const MANIFEST: &str = "program.toml";
const EXPECTED: &str = "expected.txt";

#[derive(Clone, Debug)]
pub struct CorpusProgram {
    pub name: &'static str,
    pub manifest: Manifest,
    embedded: &'static Dir<'static>,
}

fn files_within(folder: &'static Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(files_within)).collect()
}

/// The files that the patterns match in a folder, relative to it.
fn matching(patterns: &[String], folder: &Path) -> Result<Vec<PathBuf>> {
    let (escaped, mut files) = (glob::Pattern::escape(&folder.to_string_lossy()), Vec::new());
    for pattern in patterns {
        let before = files.len();
        for path in glob::glob(&format!("{escaped}/{pattern}"))? {
            files.push(path?.strip_prefix(folder)?.to_owned());
        }
        ensure!(files.len() > before, "no file is or matches {}", folder.join(pattern).display());
    }
    Ok(files)
}

impl CorpusProgram {
    fn read(embedded: &'static Dir<'static>) -> Self {
        let path = embedded.path().join(MANIFEST);
        let text = embedded.get_file(&path).and_then(File::contents_utf8).unwrap_or_default();
        let manifest = toml::from_str(text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self { name: embedded.path().to_str().unwrap_or_default(), manifest, embedded }
    }

    /// By kind, and then by name. Nothing is downloaded.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::from_iter(CORPUS.dirs().map(Self::read));
        all.sort_by_key(|program| (program.manifest.kind, program.name));
        all
    }

    pub fn named(name: &str) -> Result<Self> {
        let all = Self::all();
        let names = Vec::from_iter(all.iter().map(|program| program.name));
        all.into_iter()
            .find(|program| program.name == name)
            .with_context(|| unknown("program of the corpus", name, &names))
    }

    /// Its own files and those that all programs share, each with its place beside the project's sources.
    fn our_files(&self) -> Vec<(PathBuf, &'static [u8])> {
        let shared = CORPUS.files().map(|file| (Path::new(self.name).join(file.path()), file.contents()));
        let own =
            files_within(self.embedded).into_iter().map(|file| (file.path().to_owned(), file.contents()));
        shared.chain(own).collect()
    }

    /// Its folder in the cache, with the project's files and ours. A file that was changed there is written again.
    /// `note` is told of a download, which is needed only if neither the cache nor cargo has the crate.
    pub fn unpack(&self, cache: &Cache, note: &dyn Fn(&str)) -> Result<PathBuf> {
        let ours = self.our_files();
        let key = cache::key(&Vec::from_iter(ours.iter().map(|(path, text)| (path, artifact::hash(text)))));
        let entry = cache.entry_with_inputs("corpus", &key, |root| {
            let folder = root.join(self.name);
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            let mut written = Archive::get(&self.manifest.origin, note)?.unpack(&folder)?;
            for (path, text) in &ours {
                let path = root.join(path);
                fs::create_dir_all(path.parent().unwrap_or(root))?;
                fs::write(&path, text)?;
                written.push(path);
            }
            Ok(((), written))
        });
        Ok(entry.with_context(|| format!("cannot get the sources of {}", self.name))?.folder.join(self.name))
    }

    /// These are the units' and not the workload's, because a series ends when a workload's flags change, and they
    /// name the cache.
    fn flags(&self, source: &Path, folder: &Path) -> Vec<String> {
        // A later clang may default to a standard that the sources predate.
        let is_c = source.extension().is_some_and(|ending| ending == "c");
        let standard = if is_c { "-std=gnu17" } else { "-std=gnu++17" };
        let mut flags = Vec::from([standard, "-w", "-DNDEBUG"].map(str::to_owned));
        // `__FILE__`, line tables and remarks then say `bzip2/blocksort.c` on every machine.
        flags.push(format!("-ffile-prefix-map={}={}", folder.display(), self.name));
        flags.push(format!("-I{}", folder.display()));
        flags.extend(self.manifest.include.iter().map(|path| format!("-I{}", folder.join(path).display())));
        flags.extend(self.manifest.flags.iter().cloned());
        flags
    }

    fn script(&self, folder: &Path, tolerance: Tolerance) -> Result<Script> {
        let inputs = matching(&self.manifest.inputs, folder)?;
        let args = inputs.iter().map(|input| input.display().to_string()).collect();
        Ok(Script {
            name: self.name.to_owned(),
            folder: folder.to_owned(),
            files: inputs.into_iter().chain([EXPECTED.into()]).collect(),
            steps: vec![Step { args, ..Step::default() }],
            checks: vec![OutputCheck {
                expected: Some(EXPECTED.into()),
                tolerance,
                ..OutputCheck::default()
            }],
            ..Script::default()
        })
    }

    /// Unpacks it. Every path is absolute, so the workload suits a plan in any folder.
    pub fn workload(&self, cache: &Cache, note: &dyn Fn(&str)) -> Result<Workload> {
        let folder = self.unpack(cache, note)?;
        let unit = |source: PathBuf| Unit {
            flags: self.flags(&source, &folder),
            source: folder.join(source),
            in_library: false,
        };
        let units = matching(&self.manifest.sources, &folder)?.into_iter().map(unit).collect();
        let tolerance = Tolerance { relative: self.manifest.tolerance, absolute: 0.0 };
        let program = Program { units, script: self.script(&folder, tolerance)? };
        Ok(Workload { tolerance, ..Workload::new(self.name, WorkloadKind::Program(program)) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_is_pinned_checked_and_credited_in_the_manual() {
        let manual = include_str!("../../../docs/corpus.md");
        for program in CorpusProgram::all() {
            let (name, Manifest { project, authors, licence, origin, tolerance, .. }) =
                (program.name, &program.manifest);
            assert_eq!(hex::decode(&origin.sha256).map(|hash| hash.len()), Ok(32), "{name}");
            assert!((0.0..0.1).contains(tolerance), "{name}");
            let expected = program.embedded.get_file(Path::new(name).join(EXPECTED));
            assert!(expected.is_some_and(|file| !file.contents().is_empty()), "{name} has no {EXPECTED}");
            let credit = format!("| `{name}` | {project} | {authors} | {licence} | {} |", origin.name);
            assert!(manual.contains(&credit), "docs/corpus.md lacks {credit}");
        }
    }
}
