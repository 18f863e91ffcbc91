//! Works out everything that a compilation depends on.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::artifact;
use payoff_model::language::Language;

use crate::compiler::{Toolchain, planned_command};

pub struct Inputs {
    pub key: String,
    /// The hash of the source and of the user's own headers.
    pub sources: String,
    cacheable: bool,
    /// The command that clang's driver would run, with `native`, response files and defaults spelled out.
    pub front_end: Vec<String>,
}

impl Inputs {
    /// Fails if a file was edited during the compilation: its output would be filed under the old text.
    pub fn ensure_unchanged(&self, now: &Self) -> Result<()> {
        anyhow::ensure!(!self.cacheable || self.key == now.key, "a source changed during the build");
        Ok(())
    }
}

/// A path may be the word itself, follow an `=`, or be one of a list; and it may hold either character.
fn possible_paths(word: &str) -> impl Iterator<Item = &str> {
    let values = word.match_indices('=').map(|(place, _)| &word[place + 1..]);
    [word].into_iter().chain(values).chain(word.split(['=', ',']))
}

/// The preprocessor writes `# 1 "FILE" 1` on entering a header, and adds a 3 for the system's.
fn own_headers(preprocessed: &str) -> impl Iterator<Item = &Path> {
    preprocessed
        .lines()
        .filter_map(|line| Some(Path::new(line.strip_prefix("# 1 \"")?.strip_suffix("\" 1")?)))
}

/// `clang` already has its flags and its folder.
pub fn inputs(
    toolchain: &Toolchain,
    clang: &Tool,
    folder: &Path,
    source: &Path,
    cache: &Cache,
) -> Result<Inputs> {
    let language = Language::of(source).context("a source of no known language")?;
    let quiet =
        clang.clone().args((language != Language::Fortran).then_some("-Qunused-arguments")).arg(source);
    let (_, front_end) = planned_command(&quiet.clone().args(["-c", "-o", "/dev/null"]))?;
    // Preprocessing again sees a new header that shadows an old one, which a list of headers would miss.
    let text = if language.is_preprocessed() {
        quiet.arg("-E").run()?.stdout
    } else {
        std::fs::read(folder.join(source))?
    };
    let code = String::from_utf8_lossy(&text);
    // The assembler finds these files itself, as flang does modules, so such a source is never taken from the cache.
    let cacheable = language != Language::Fortran && !code.contains(".incbin") && !code.contains(".include ");
    let unknown = (!cacheable).then(rand::random::<u64>);
    // Plugins, profiles and the like are named somewhere in the command.
    let named = front_end[1..].iter().flat_map(|word| possible_paths(word)).map(|piece| folder.join(piece));
    let files: BTreeSet<_> = named.filter(|path| path.is_file()).collect();
    let files = files.iter().map(|path| cache.hash_file(path)).collect::<Result<Vec<_>>>()?;
    let key = cache::key(&(
        &toolchain.identity.fingerprint,
        clang.line(),
        &front_end,
        artifact::hash(&text),
        files,
        unknown,
    ));
    let own = own_headers(&code).filter(|header| !header.starts_with(cache.root()));
    let own: indexmap::IndexSet<_> = [source].into_iter().chain(own).collect();
    let sources = cache::key(
        &own.iter().filter_map(|file| cache.hash_file(&folder.join(file)).ok()).collect::<Vec<_>>(),
    );
    Ok(Inputs { key, sources, cacheable, front_end })
}

/// A path that no tool can take for a flag.
pub fn as_argument(path: &Path) -> std::path::PathBuf {
    if path.to_string_lossy().starts_with(['-', '@']) { Path::new(".").join(path) } else { path.to_owned() }
}
