//! Keeps a compilation's results for as long as everything that it depends on is unchanged.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::language::Language;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::headers::{self, Headers};
use crate::compiler::{CompilerKind, Toolchain, planned_command};

const RULE: &str = "headers.d";

/// A compiler with its flags and its folder, for any number of sources in one language.
pub struct Invocation {
    pub toolchain: Toolchain,
    /// With the flags, and for the target's architecture.
    pub command: Tool,
    pub flags: Vec<String>,
    pub language: Language,
    /// The command that its driver would run, with `native`, response files and defaults spelled out.
    pub front_end: Vec<String>,
    folder: PathBuf,
    /// Plugins, profiles and the like.
    named_files: BTreeSet<PathBuf>,
}

/// What a compilation gave, and what it read.
#[derive(Serialize, Deserialize)]
pub struct Kept<T> {
    pub made: T,
    /// Covers the command and the source.
    key: String,
    headers: Headers,
}

impl<T> Kept<T> {
    pub fn key(&self) -> String {
        cache::key(&(&self.key, &self.headers.key))
    }

    /// The hash of the source and of the user's own headers.
    pub fn sources(&self) -> String {
        self.headers.own_key.clone()
    }
}

/// A path may be the word itself, follow an `=`, or be one of a list; and it may hold either character.
fn possible_paths(word: &str) -> impl Iterator<Item = &str> {
    let values = word.match_indices('=').map(|(place, _)| &word[place + 1..]);
    [word].into_iter().chain(values).chain(word.split(['=', ',']))
}

/// The files that a command's arguments name.
pub fn named_files(words: &[String], folder: &Path) -> BTreeSet<PathBuf> {
    let named = words.iter().flat_map(|word| possible_paths(word)).map(|piece| folder.join(piece));
    named.filter(|path| path.is_file()).collect()
}

/// Each folder of GCC's own headers, after `-isystem`. Unlike clang's front end, GCC's is not told them.
fn system_folders(gcc: &Toolchain, language: Language) -> Result<Vec<String>> {
    let name = if language == Language::Cpp { "c++" } else { "c" };
    let report = gcc.program().args(["-E", "-Wp,-v", "-x", name, "/dev/null"]).run()?.stderr;
    let report = String::from_utf8_lossy(&report);
    let folders = report.lines().filter_map(|line| Path::new(line.strip_prefix(' ')?).canonicalize().ok());
    Ok(folders.flat_map(|folder| ["-isystem".into(), folder.display().to_string()]).collect())
}

/// All that a command means on this machine, as words.
fn spelled_out(
    toolchain: &Toolchain,
    command: &Tool,
    flags: &[String],
    example: &Path,
) -> Result<Vec<String>> {
    let planned = |more: &[&str]| anyhow::Ok(planned_command(&command.clone().args(more).arg(example))?.1);
    // These have no driver. What they say of themselves holds the meaning of `native`.
    let with_answer = |question: Tool| {
        let program = toolchain.identity.path.display().to_string();
        anyhow::Ok([&[program], flags, &[question.stdout_text()?]].concat())
    };
    match toolchain.kind {
        CompilerKind::Clang => planned(&["-Qunused-arguments", "-c", "-o", "/dev/null"]),
        CompilerKind::Flang => planned(&["-c", "-o", "/dev/null"]),
        CompilerKind::Gcc => match Language::of(example) {
            Some(language) if !language.is_machine_code() => {
                Ok([planned(&["-S", "-o", "/dev/null"])?, system_folders(toolchain, language)?].concat())
            }
            _ => with_answer(toolchain.program().arg("-dumpmachine")),
        },
        CompilerKind::Rustc => with_answer(command.clone().arg("--print=cfg")),
        CompilerKind::Opt | CompilerKind::Llc => with_answer(toolchain.program().arg("--version")),
    }
}

impl Invocation {
    /// `example` is any one of the sources.
    pub fn new(toolchain: &Toolchain, job: &BuildJob, flags: Vec<String>, example: &Path) -> Result<Self> {
        let (language, folder) =
            (Language::of(example).context("a source of no known language")?, &job.folder);
        let command = toolchain.for_arch(job.target.arch).within(folder).args(&flags);
        let mut front_end = spelled_out(toolchain, &command, &flags, example)?;
        front_end.retain(|word| Path::new(word) != example && example.file_name() != Some(word.as_ref()));
        let named_files = named_files(&front_end[1..], folder);
        Ok(Self {
            toolchain: toolchain.clone(),
            command,
            flags,
            language,
            front_end,
            folder: folder.into(),
            named_files,
        })
    }

    /// For flags that the driver hands on as they are, and that name no file.
    pub fn with_front_end_flags(mut self, flags: Vec<String>) -> Self {
        self.front_end.extend_from_slice(&flags);
        self.flags.extend_from_slice(&flags);
        Self { command: self.command.args(flags), ..self }
    }

    /// It is for the compiler to complain of a file that is missing.
    fn key(&self, source: &Path, cache: &Cache) -> String {
        let path = self.folder.join(source);
        let files =
            Vec::from_iter(self.named_files.iter().chain([&path]).map(|file| cache.hash_file(file).ok()));
        cache::key(&(
            &self.toolchain.identity.fingerprint,
            self.command.line(),
            &self.front_end,
            source,
            files,
        ))
    }

    fn headers(&self, source: &Path, rule: &str, cache: &Cache) -> Headers {
        Headers::read(headers::listed(rule, &self.folder, source), &self.front_end, &self.folder, cache)
    }

    /// Preprocessing again sees a new header that shadows an old one, which the old list would miss.
    fn present_headers(&self, source: &Path, cache: &Cache) -> Result<Headers> {
        let mut rule = String::new();
        if self.language.is_preprocessed() {
            let quiet = (self.toolchain.kind == CompilerKind::Clang).then_some("-Qunused-arguments");
            let command = self.command.clone().args(quiet).args(["-M", "-MT", "o", "-MF", "-"]);
            rule = command.arg(source).args(["-o", "/dev/null"]).stdout_text()?;
        }
        Ok(self.headers(source, &rule, cache))
    }

    /// Fails if a file was edited meanwhile: a compiler's output would be filed under the old text.
    pub fn ensure_unchanged<T>(&self, source: &Path, kept: &Kept<T>, cache: &Cache) -> Result<()> {
        ensure!(kept.headers.are_unchanged(), "a source changed during the build");
        self.ensure_key_holds(source, &kept.key, cache)
    }

    fn ensure_key_holds(&self, source: &Path, key: &str, cache: &Cache) -> Result<()> {
        ensure!(self.key(source, cache) == key, "a source changed during the build");
        self.toolchain.ensure_unchanged(cache)
    }

    /// Calls `make` with an empty folder and the last flags for its front end, unless its results are at hand.
    /// `also` is whatever else they depend on.
    ///
    /// Preprocessing a small source costs a quarter as much as compiling it. So the first compilation of a source
    /// lists its headers as it goes, and only later ones look beforehand.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        source: &Path,
        also: &str,
        cache: &Cache,
        make: impl Fn(&Path, &[String]) -> Result<T>,
    ) -> Result<Entry<Kept<T>>> {
        let key = self.key(source, cache);
        // The headers have just been read.
        let keep = |made, headers| {
            self.ensure_key_holds(source, &key, cache).map(|()| Kept { made, key: key.clone(), headers })
        };
        let first = cache.entry("kernels", &cache::key(&(&key, also)), |out| {
            let (started, rule) = (SystemTime::now(), out.join(RULE));
            if !self.language.is_preprocessed() {
                return keep(make(out, &[])?, self.headers(source, "", cache));
            }
            let made = make(out, &["-MD", "-MT", "o", "-MF", &rule.to_string_lossy()].map(str::to_owned))?;
            let headers = self.headers(source, &String::from_utf8_lossy(&std::fs::read(rule)?), cache);
            keep(made, headers.read_since(started))
        })?;
        if !first.reused && !first.value.headers.may_be_newer {
            return Ok(first);
        }
        let headers = self.present_headers(source, cache)?;
        if headers.match_those_of(&first.value.headers) {
            return Ok(first);
        }
        let unknown = (!headers.are_all_known).then(rand::random::<u64>);
        cache.entry("kernels", &cache::key(&(&key, also, &headers.key, unknown)), |out| {
            let made = make(out, &[])?;
            ensure!(
                self.present_headers(source, cache)?.key == headers.key,
                "a source changed during the build"
            );
            keep(made, headers)
        })
    }
}

/// A path that no tool can take for a flag.
pub fn as_argument(path: &Path) -> PathBuf {
    if path.to_string_lossy().starts_with(['-', '@']) { Path::new(".").join(path) } else { path.to_owned() }
}
