//! The syntax of a program's `program.toml`.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub kind: Kind,
    /// The outside project's own name and version.
    pub project: String,
    pub authors: String,
    pub licence: String,
    /// What one run does.
    pub workload: String,
    /// Files or patterns.
    pub(crate) sources: Vec<String>,
    /// Folders to search for headers, after the program's own.
    #[serde(default)]
    pub(crate) include: Vec<PathBuf>,
    #[serde(default)]
    pub(crate) flags: Vec<String>,
    /// Files or patterns. A run gets the files' names as its arguments.
    #[serde(default)]
    pub(crate) inputs: Vec<String>,
    /// How far a number in the output may be from the expected one, as a fraction of it.
    #[serde(default)]
    pub(crate) tolerance: f64,
    #[serde(rename = "crate")]
    pub origin: Crate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Compression,
    Interpreter,
    Database,
    Image,
    Audio,
    Geometry,
    Numeric,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A crate that holds a copy of the project's sources.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crate {
    pub name: String,
    pub version: String,
    /// Of the crate's archive, as in a `Cargo.lock`.
    pub sha256: String,
    /// The part of the crate that becomes the program's folder.
    pub(crate) folder: PathBuf,
}

impl fmt::Display for Crate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
