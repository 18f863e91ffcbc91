//! The release's files, its backup, and what it printed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Project, Ran};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

pub fn read(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
}

pub fn printed(file: &str) -> String {
    read(&format!("printed/{file}"))
}

pub fn printed_json(file: &str) -> Value {
    serde_json::from_str(&printed(file)).unwrap()
}

/// Something that the release was asked, and its answer.
pub struct Exchange {
    /// The answer, under `printed/`.
    pub file: String,
    /// An exit code, or an HTTP status.
    pub code: i32,
    /// `payoff`'s arguments, or a route.
    pub request: String,
}

impl Exchange {
    /// `index` is `commands.tsv`, `routes.tsv` or `runs.tsv`.
    pub fn all(index: &str) -> Vec<Self> {
        let parse = |line: &str| {
            let [file, code, request] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            Self { file: file.into(), code: code.parse().unwrap(), request: request.into() }
        };
        let all: Vec<_> = read(index).lines().map(parse).collect();
        assert!(!all.is_empty(), "{index} is empty");
        all
    }

    pub fn command(file: &str) -> Self {
        let found = Self::all("commands.tsv").into_iter().find(|each| each.file == file);
        found.unwrap_or_else(|| panic!("no command printed {file}"))
    }

    pub fn run(&self, project: &Project) -> Ran {
        project.payoff(&self.request.split(' ').collect::<Vec<_>>())
    }
}

/// Adds the release's sweep files, sources and policies.
pub fn with_files(project: Project) -> Project {
    for file in fs::read_dir(path("project")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), project.path("").join(file.file_name())).unwrap();
    }
    project
}

/// A project with the release's files, and its backup restored.
pub fn restored() -> Project {
    let project = with_files(Project::new());
    project.payoff(&["restore", path("backup.dump").to_str().unwrap()]).exits(0);
    project
}
