//! The files that the preprocessor read for one source.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use indexmap::{IndexMap, IndexSet};
use payoff_host::cache::{self, Cache};
use payoff_model::artifact;
use payoff_model::language::Language;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Headers {
    /// The source comes first. Each has its hash, if it can be read.
    files: Vec<(PathBuf, Option<String>)>,
    pub key: String,
    /// The same without the system's headers. Series are stored under it.
    pub own_key: String,
    /// The assembler finds some files by itself, as the compilers of Fortran and Rust do modules.
    pub are_all_known: bool,
    /// One may have been edited after the compiler read it, and before it was hashed.
    pub may_be_newer: bool,
}

/// The words of a Makefile's first rule.
fn words(rule: &str) -> Vec<String> {
    let rule = rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let words = rule.lines().next().unwrap_or_default().split(' ').filter(|word| !word.is_empty());
    words.map(|word| word.replace('\0', " ")).collect()
}

/// The files that a rule's target depends on.
pub fn prerequisites(rule: &str, folder: &Path) -> Vec<PathBuf> {
    words(rule).iter().skip(1).map(|word| folder.join(word)).collect()
}

/// The source and its headers. What a rule has before the source is its target, and files that flags name.
pub fn listed(rule: &str, folder: &Path, source: &Path) -> IndexSet<PathBuf> {
    let (source, paths) =
        (folder.join(source), Vec::from_iter(words(rule).iter().map(|word| folder.join(word))));
    let start = paths.iter().position(|path| *path == source).unwrap_or(0);
    [source].into_iter().chain(paths.into_iter().skip(start)).collect()
}

/// By the innermost folder of the search path that holds it.
fn is_the_systems(header: &Path, front_end: &[String], folder: &Path) -> bool {
    let searched = front_end.windows(2).filter_map(|pair| {
        let is_system = pair[0].ends_with("-isystem") || pair[0] == "-idirafter";
        let path = (is_system || pair[0] == "-I" || pair[0] == "-iquote").then(|| folder.join(&pair[1]))?;
        header.starts_with(&path).then(|| (path.components().count(), is_system))
    });
    searched.max().is_some_and(|(_, is_system)| is_system)
}

fn has_the_assembler_read(text: &[u8]) -> bool {
    [".incbin", ".include "]
        .iter()
        .any(|directive| memchr::memmem::find(text, directive.as_bytes()).is_some())
}

fn may_have_changed_since(file: &Path, time: SystemTime) -> bool {
    fs::metadata(file).map_or(true, |status| {
        // A change time lags by a tick of the kernel's clock, and some file systems keep only whole seconds.
        let lag = Duration::from_millis(if status.ctime_nsec() == 0 { 3000 } else { 20 });
        UNIX_EPOCH + Duration::new(status.ctime() as u64, status.ctime_nsec() as u32) + lag >= time
    })
}

impl Headers {
    pub fn read(paths: IndexSet<PathBuf>, front_end: &[String], folder: &Path, cache: &Cache) -> Self {
        let mut are_all_known = !matches!(Language::of(&paths[0]), Some(Language::Fortran | Language::Rust))
            && !front_end.iter().any(|word| has_the_assembler_read(word.as_bytes()));
        let mut files = Vec::new();
        for path in paths {
            let content = fs::read(&path).ok();
            are_all_known &= content.as_ref().is_some_and(|text| !has_the_assembler_read(text));
            files.push((path, content.as_deref().map(artifact::hash)));
        }
        let unpacked = cache.root().join(cache::UNPACKED_SHELF);
        let is_own = |path: &Path| !path.starts_with(&unpacked) && !is_the_systems(path, front_end, folder);
        let own = files[..1].iter().chain(files[1..].iter().filter(|(path, _)| is_own(path)));
        // A rule names a header once for each way in which it was spelled.
        let own = own.filter_map(|(path, hash)| Some((path.canonicalize().ok()?, hash.as_ref()?)));
        let own_key = cache::key(&Vec::from_iter(IndexMap::<_, _>::from_iter(own).into_values()));
        Self { key: cache::key(&files), own_key, files, are_all_known, may_be_newer: false }
    }

    /// For headers that were only hashed after a compilation that began at `started`.
    pub fn read_since(self, started: SystemTime) -> Self {
        let may_be_newer = self.files[1..].iter().any(|(file, _)| may_have_changed_since(file, started));
        Self { may_be_newer, ..self }
    }

    /// Whether a compilation with these would read just what an earlier one did.
    pub fn match_those_of(&self, earlier: &Self) -> bool {
        self.are_all_known && !earlier.may_be_newer && self.key == earlier.key
    }

    pub fn are_unchanged(&self) -> bool {
        self.files.iter().all(|(file, hash)| fs::read(file).ok().as_deref().map(artifact::hash) == *hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_gives_the_source_and_then_its_headers() {
        let rule = "o: ignore.txt a\\ b.c \\\n  x\\#$$.h /usr/include/y.h\n\nx.h:\n";
        let paths = listed(rule, Path::new("/p"), Path::new("./a b.c"));
        assert_eq!(Vec::from_iter(paths), ["/p/a b.c", "/p/x#$.h", "/usr/include/y.h"].map(PathBuf::from));
    }
}
