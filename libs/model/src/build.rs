//! A build job and what it yields.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::failure::Fault;
use crate::keyword::keyword_enum;
use crate::machine::Machine;
use crate::param::Point;
use crate::program::Unit;
use crate::rewritten::ProbedBuilds;
use crate::target::Target;
use crate::workload::WorkloadKind;

#[derive(Clone, Debug, PartialEq)]
pub struct BuildJob {
    pub folder: PathBuf,
    pub upload: Option<Upload>,
    /// The core that `native` means, unless that is the builder's own.
    pub runs_on: Option<Machine>,
    /// The builder, which fills this in.
    pub own_machine: Option<Machine>,
    pub target: Target,
    /// With the variant's own sources in place.
    pub workload: WorkloadKind,
    pub toolchain: Option<String>,
    /// Follow the target's flags.
    pub flags: Vec<String>,
    pub passes: Option<String>,
    pub transforms: Vec<String>,
    pub policy: Option<PathBuf>,
    pub training: Option<Training>,
    pub compile_timing: CompileTiming,
    /// The baseline's job, if both sides are to be built with probes too.
    pub probed_against: Option<Box<BuildJob>>,

    /// The baseline's, so that every variant gets the same driver.
    pub driver_toolchain: Option<String>,
    pub driver_flags: Vec<String>,
}

/// Flags that turn a pass off in clang's own pipeline, and leave no trace in the bitcode for `-flto`.
pub struct PipelineSwitch {
    pub off: &'static [&'static str],
    pub on: &'static [&'static str],
    /// LLVM's option that does the same as `off`.
    pub option: &'static str,
}

pub const PIPELINE_SWITCHES: [PipelineSwitch; 3] = [
    PipelineSwitch {
        off: &["-fno-vectorize", "-fno-tree-vectorize"],
        on: &["-fvectorize", "-ftree-vectorize"],
        option: "-vectorize-loops=false",
    },
    PipelineSwitch {
        off: &["-fno-slp-vectorize", "-fno-tree-slp-vectorize"],
        on: &["-fslp-vectorize", "-ftree-slp-vectorize"],
        option: "-vectorize-slp=false",
    },
    PipelineSwitch {
        off: &["-fno-unroll-loops"],
        on: &["-funroll-loops"],
        option: "-interleave-loops=false",
    },
];

/// How a variant's compile time is set against that of its baseline, whose job this holds.
#[derive(Clone, Debug, PartialEq)]
pub enum CompileTiming {
    None,
    /// Both are compiled in turn, many times over.
    Whole(Box<BuildJob>),
    /// If their code differs, some of their sources are compiled side by side.
    Estimate(Box<BuildJob>),
}

/// The files that a sweep is built from, for a machine that does not have them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    /// The artifact that holds them, as a tar archive.
    pub archive: String,
    /// The plan's folder, within the archive.
    pub folder: PathBuf,
    /// For each variant, its compiler's fingerprint if the submitter has that compiler too.
    pub fingerprints: Vec<Option<String>>,
}

/// The run whose profile guides a build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Training {
    pub point: Point,
    pub timeout_seconds: f64,
}

impl BuildJob {
    /// Its baseline's job, with the folder, machines and compiler that this one has been given since.
    #[must_use]
    pub fn placed_alike(&self, baseline: &Self) -> Self {
        Self {
            folder: self.folder.clone(),
            runs_on: self.runs_on.clone(),
            own_machine: self.own_machine.clone(),
            toolchain: self.driver_toolchain.clone(),
            ..baseline.clone()
        }
    }

    /// Each source under test, with its own flags and then the job's.
    pub fn units(&self) -> Vec<Unit> {
        match &self.workload {
            WorkloadKind::Kernel { source, .. } => {
                vec![Unit { source: source.clone(), flags: self.flags.clone(), in_library: false }]
            }
            WorkloadKind::Program(program) | WorkloadKind::GoogleBenchmark(program) => {
                let with_flags =
                    |unit: &Unit| Unit { flags: [&unit.flags[..], &self.flags].concat(), ..unit.clone() };
                program.units.iter().map(with_flags).collect()
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BuildOutcome {
    Built(Box<Built>),
    Failed(Fault),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// CPU time of the commands that made the kernel's object. It is one sample: compare only `compile_time`.
    pub compile_ns: u64,
    /// The same, from each further run that `--time-builds` asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compile_repeats_ns: Vec<u64>,
    /// A variant's, under `--time-builds`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compile_time: Option<CompileTime>,
    /// A changed program's, under `--estimate-compile-time`, if that could give a true interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compile_estimate: Option<CompileEstimate>,
    pub cached: bool,
    pub executables: Executables,
    /// The hash of each file that the build kept.
    pub artifacts: IndexMap<ArtifactKind, String>,
    /// The hash of its inventory of functions, remarks and statistics. An older agent takes none.
    // Not among `artifacts`, since a released reader refuses a kind that it does not know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inventory: Option<String>,
    pub transforms: Vec<TransformActivity>,
    /// A program's variant's, under `--loops`, if the plugin rewrote some loop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probed: Option<ProbedBuilds>,
}

/// A variant and its baseline, compiled in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CompileTime {
    /// The variant's CPU time over the baseline's.
    pub ratio: f64,
    /// The ends of its 95% interval.
    pub low: f64,
    pub high: f64,
    /// The baseline's CPU time and the variant's, in each pair.
    pub pairs_ns: Vec<[u64; 2]>,
}

/// From some or all of a variant's sources, each compiled side by side with the baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CompileEstimate {
    /// The variant's CPU time over the baseline's, for the whole program.
    pub ratio: f64,
    /// The ends of its 95% interval.
    pub low: f64,
    pub high: f64,
    /// The part of the baseline's compile time that was timed, from 0 to 1.
    pub share: f64,
}

impl CompileTime {
    /// The baseline's and the variant's.
    pub fn sides_ns(&self) -> [Vec<u64>; 2] {
        [0, 1].map(|side| self.pairs_ns.iter().map(|pair| pair[side]).collect())
    }

    /// Each side's geometric mean, so that the two agree with the ratio.
    pub fn typical_ns(&self) -> [f64; 2] {
        self.sides_ns()
            .map(|times| (times.iter().map(|&ns| (ns as f64).ln()).sum::<f64>() / times.len() as f64).exp())
    }
}

keyword_enum!(ArtifactKind, "artifact", {
    Source = "source",
    Driver = "driver",
    /// After the optimizer.
    Ir = "ir",
    Assembly = "asm",
    Remarks = "remarks",
    /// The one that guided the build.
    Profile = "profile",
});

impl BuildOutcome {
    pub fn built(&self) -> Option<&Built> {
        match self {
            Self::Built(built) => Some(built),
            Self::Failed(_) => None,
        }
    }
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
        self.artifacts.contains_key(&ArtifactKind::Profile)
    }

    pub fn artifact_hashes(&self) -> impl Iterator<Item = &String> {
        let probed = self.probed.iter().flat_map(|probed| [&probed.baseline.bundle, &probed.variant.bundle]);
        self.artifacts.values().chain(&self.inventory).chain([&self.executables.bundle]).chain(probed)
    }
}

/// One static executable for each layout, in one artifact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Executables {
    pub bundle: String,
    /// Each layout's length within the unpacked bundle.
    pub sizes: Vec<usize>,
    /// The offsets in a cache line that the code's alignment allows.
    /// Layout `k` has offset number `k % placements`.
    pub placements: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolchainIdentity {
    pub version: String,
    pub path: PathBuf,
    /// Covers the compiler's executable and every library that it loads.
    pub fingerprint: String,
}

/// What one of the plugin's transforms said in its remarks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TransformActivity {
    pub name: String,
    pub fired: usize,
    pub declined: Vec<String>,
    /// The features of the largest loop that it could rewrite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest_loop: Option<Point>,
}
