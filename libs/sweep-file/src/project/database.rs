//! Reads a `compile_commands.json`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use payoff_model::language::Language;
use payoff_model::program::tidy;
use serde::Deserialize;

const FILE_NAME: &str = "compile_commands.json";
const MOST_BYTES: u64 = 256 << 20;
const MOST_RESPONSE_FILES: usize = 100;

#[derive(Deserialize)]
#[serde(expecting = "an entry with `directory`, `file`, and `command` or `arguments`")]
struct EntryJson {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
    output: Option<PathBuf>,
}

/// One source, as the project compiles it. The paths are absolute.
pub struct Compilation {
    pub directory: PathBuf,
    pub source: PathBuf,
    pub language: Language,
    pub object: Option<PathBuf>,
    /// The whole command.
    pub words: Vec<String>,
}

/// With no `..` and no link among its folders. A link to a file stays, since its neighbours are what it includes.
pub fn resolved(path: &Path) -> PathBuf {
    let within_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let real = if path.is_dir() { path.canonicalize().ok() } else { within_real_folder() };
    real.unwrap_or_else(|| tidy(path))
}

fn text_of(path: &Path) -> Result<String> {
    let status = fs::metadata(path)?;
    ensure!(status.is_file(), "it is not a file");
    ensure!(status.len() <= MOST_BYTES, "it is larger than {} MiB", MOST_BYTES >> 20);
    let mut text = fs::read_to_string(path)?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

fn split(command: &str) -> Result<Vec<String>> {
    shlex::split(&command.replace("\r\n", "\n")).context("a quote is not closed")
}

impl Compilation {
    /// The command with each `@FILE` replaced by that file's words.
    pub fn expanded_words(&self) -> Result<Vec<String>> {
        let mut words = self.words.clone();
        for _ in 0..MOST_RESPONSE_FILES {
            let Some(at) = words.iter().position(|word| word.starts_with('@')) else { return Ok(words) };
            let path = self.directory.join(&words[at][1..]);
            let inner = text_of(&path).and_then(|text| split(&text));
            words.splice(at..=at, inner.with_context(|| format!("cannot read {}", path.display()))?);
        }
        bail!("its command reads more than {MOST_RESPONSE_FILES} response files")
    }

    /// The folder that holds the objects of one executable or library, as `CMake` and Meson name it.
    pub fn target_folder(&self) -> Option<&Path> {
        self.object.as_ref()?.ancestors().skip(1).find(|folder| match folder.extension() {
            Some(ending) if ending == "dir" => folder.parent().is_some_and(|up| up.ends_with("CMakeFiles")),
            ending => ending.is_some_and(|ending| ending == "p"),
        })
    }

    /// None for what makes no code, such as a precompiled header.
    fn read(entry: EntryJson, folder: &Path) -> Result<Option<Self>> {
        let words = match (entry.arguments, entry.command) {
            (Some(words), _) => words,
            (None, Some(command)) => split(&command)?,
            (None, None) => bail!("it has neither `command` nor `arguments`"),
        };
        ensure!(!words.is_empty(), "its command is empty");
        let directory = resolved(&folder.join(entry.directory));
        let named = words.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| PathBuf::from(&pair[1]));
        // Some versions of CMake give an `output` that is not relative to `directory`.
        let object = named.or(entry.output).map(|object| resolved(&directory.join(object)));
        let makes_no_code = |word: &String| {
            ["-E", "-cc1", "-fsyntax-only", "c-header", "c++-header"].contains(&word.trim_start_matches("-x"))
        };
        let source = resolved(&directory.join(entry.file));
        let language = Language::of(&source).filter(|_| !words.iter().any(makes_no_code));
        Ok(language.map(|language| Self { directory, source, language, object, words }))
    }
}

pub struct Database {
    pub path: PathBuf,
    pub compilations: Vec<Compilation>,
}

impl Database {
    /// `path` is the file, or its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        ensure!(
            path.exists(),
            "{} does not exist; Meson always writes it, CMake with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and other \
             builds under `bear`",
            path.display()
        );
        let read = || {
            // Editors are often given a link to it, at the top of the project.
            let path = path.canonicalize()?;
            let entries: Vec<EntryJson> = serde_json::from_str(&text_of(&path)?)?;
            let (folder, mut compilations) = (path.parent().unwrap_or(&path), Vec::new());
            for (index, entry) in entries.into_iter().enumerate() {
                let place = format!("entry {}, for {}", index + 1, entry.file.display());
                compilations.extend(Compilation::read(entry, folder).context(place)?);
            }
            ensure!(!compilations.is_empty(), "it compiles no source");
            Ok(Self { path, compilations })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
