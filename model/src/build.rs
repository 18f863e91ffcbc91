//! A build job and what it yields.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::param::Point;
use crate::plan::Upload;
use crate::program::{Program, Unit};
use crate::sweep::Target;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuildJob {
    pub folder: PathBuf,
    pub upload: Option<Upload>,
    /// The core that `native` means, unless that is the builder's own.
    pub runs_on: Option<Machine>,
    /// The builder, which fills this in.
    pub own_machine: Option<Machine>,
    pub target: Target,
    pub source: PathBuf,
    pub toolchain: Option<String>,
    /// Follow the target's flags.
    pub flags: Vec<String>,
    pub passes: Option<String>,
    pub transforms: Vec<String>,
    pub policy: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub training: Option<Training>,
    pub times_itself: bool,
    pub driver: PathBuf,
    /// The baseline's, so that every variant gets the same driver.
    pub driver_toolchain: Option<String>,
    pub driver_flags: Vec<String>,
    /// In place of `source` and `driver`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
}

/// The run whose profile guides a build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub point: Point,
    pub timeout_seconds: f64,
}

impl BuildJob {
    /// A job for each source, and whether that source is in a library.
    pub fn units(&self) -> Vec<(Self, bool)> {
        let Some(program) = &self.program else { return vec![(self.clone(), false)] };
        let plain = Self { program: None, ..self.clone() };
        let job = |unit: &Unit| Self {
            source: unit.source.clone(),
            flags: [&unit.flags[..], &self.flags].concat(),
            ..plain.clone()
        };
        program.units.iter().map(|unit| (job(unit), unit.in_library)).collect()
    }
}

/// The user's code or flags did not work. Trying again would not help.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{error}")]
pub struct Failure {
    pub error: String,
    /// A shell command that shows the same failure.
    pub reproduce: Option<String>,
}

impl Failure {
    pub fn new(error: impl Into<String>) -> Self {
        Self { error: error.into(), reproduce: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BuildOutcome {
    Built(Box<Built>),
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub toolchain: ToolchainIdentity,
    pub commands: Vec<String>,
    /// Equal for two builds that link the same code, data and alignment.
    pub code_hash: String,
    /// The same for the driver and the harness, which both sides of a comparison must share.
    pub driver_hash: String,
    /// The hashes of the linker and the static libraries, by path.
    #[serde(default)]
    pub libraries: IndexMap<PathBuf, String>,
    /// Equal where the user's sources, headers and flags are, whatever the compiler.
    #[serde(default)]
    pub recipe_hash: String,
    pub code_bytes: u64,
    /// CPU time of the commands that made the kernel's object.
    pub compile_ns: u64,
    /// The same, from each further run that `--time-builds` asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compile_repeats_ns: Vec<u64>,
    pub cached: bool,
    pub executables: Executables,
    /// Artifact hashes by kind: `source`, `ir`, `asm`, `remarks`, `profile`.
    pub artifacts: IndexMap<String, String>,
    pub transforms: Vec<TransformActivity>,
}

impl Built {
    /// A linker or library that was replaced between the two builds.
    pub fn replaced_library(&self, other: &Self) -> Option<&PathBuf> {
        let differs = |(path, hash): &(&PathBuf, &String)| {
            other.libraries.get(*path).is_some_and(|theirs| theirs != *hash)
        };
        self.libraries.iter().find(differs).map(|(path, _)| path)
    }

    pub fn has_profile(&self) -> bool {
        self.artifacts.contains_key("profile")
    }

    pub fn artifact_hashes(&self) -> impl Iterator<Item = &String> {
        self.artifacts.values().chain([&self.executables.bundle])
    }
}

/// One static executable for each layout, in one artifact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Executables {
    pub bundle: String,
    /// Each layout's length within the unpacked bundle.
    pub sizes: Vec<usize>,
    /// The offsets in a cache line that the code's alignment allows.
    /// Layout `k` has offset number `k % placements`.
    pub placements: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolchainIdentity {
    pub version: String,
    pub path: PathBuf,
    /// Covers the compiler's executable and every library that it loads.
    pub fingerprint: String,
}

/// What one of the plugin's transforms said in its remarks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TransformActivity {
    pub name: String,
    pub fired: usize,
    pub declined: Vec<String>,
    /// The features of the largest loop that it could rewrite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest_loop: Option<Point>,
}
