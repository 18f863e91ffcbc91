//! The sweep file as it is written. The comments on its keys are what an editor shows, through the JSON Schema.

use std::path::PathBuf;

use indexmap::IndexMap;
use payoff_model::arch::Arch;
use payoff_model::evidence::{Counter, Evidence, MethodKeys};
use payoff_model::param::Axis;
use payoff_model::target::Target;
use payoff_model::workload::{KERNEL_TIMEOUT_SECONDS, MEMORY_MB, Outputs, PROGRAM_TIMEOUT_SECONDS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A payoff sweep. Its paths are relative to its file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SweepFile {
    /// Shown in lists and reports.
    pub name: String,
    /// The history that the results belong to, when they have a revision.
    pub series: Option<String>,
    /// Their place in that history: a number, a version, a date, or what `git describe` prints.
    pub revision: Option<String>,
    /// Events to count beside the default ones, by their `perf list` names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<String>,
    /// Build for each point with a profile of that point.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pgo: bool,
    /// Programs of payoff's corpus, by their names or by patterns. `["*"]` is all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corpus: Vec<String>,
    /// Functions, each with a driver that calls it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernel: Vec<KernelSection>,
    /// Whole programs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub program: Vec<ProgramSection>,
    /// Projects in llvm-test-suite's form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suite: Vec<SuiteSection>,
    /// Ways to build. The first is the baseline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variant: Vec<VariantSection>,
    /// Where to run. With none, time is measured on this machine's architecture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub target: Vec<TargetSection>,
}

/// A function, and the driver that calls it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KernelSection {
    /// Names it in the results.
    pub name: String,
    /// C, C++, Fortran, Rust, LLVM IR, assembly or an object file.
    pub source: PathBuf,
    /// C or C++ that includes `payoff.h`. Every variant gets the same one.
    pub driver: PathBuf,
    /// Each parameter's values, or a range to search. Every combination is run.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, Axis>,
    /// How a point gives its `trip_count` and `branch_probability`, for learning a policy.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub features: IndexMap<String, String>,
    /// For the kernel and its driver alike, such as `-DELEMENT=short`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// `none` declares that the driver has no `payoff_output`, so that the gate takes its results unchecked.
    #[serde(default = "checked")]
    pub outputs: Outputs,
    /// The relative difference allowed in float outputs.
    #[serde(default)]
    pub tolerance: f64,
    /// The absolute difference allowed in float outputs.
    #[serde(default)]
    pub absolute_tolerance: f64,
    /// For the set-up, and for each block of calls.
    #[serde(default = "kernel_timeout")]
    pub timeout_seconds: f64,
    /// The most memory that it may use.
    #[serde(default = "memory_mb")]
    pub memory_mb: u32,
}

/// A whole program, timed or counted from its start to its exit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramSection {
    /// Names it in the results, and is its `argv[0]`.
    pub name: String,
    /// Files, or patterns such as `src/*.c`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// A `compile_commands.json`, or its folder. It gives the sources of the executable that `run` names.
    pub project: Option<PathBuf>,
    /// The command that runs one of the project's executables, such as `build/app input.txt`.
    pub run: Option<String>,
    /// For every source, and for the link.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// Each parameter's values. `{name}` stands for one in `args` and in the names of files.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, Axis>,
    /// Its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// The file on its standard input.
    pub stdin: Option<PathBuf>,
    /// Files and folders that it reads. Each run gets a fresh copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<PathBuf>,
    /// What it must print. Without this, it must print what the baseline does.
    pub expected: Option<PathBuf>,
    /// Files that it writes, which must match the baseline's. `none` has the gate take its results unchecked.
    #[serde(default)]
    pub outputs: ProgramOutputs,
    /// Do not check what it prints.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignore_stdout: bool,
    /// The status that it must exit with.
    #[serde(default)]
    pub exit_status: u8,
    /// It is a Google Benchmark program, and its own times are used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub google_benchmark: bool,
    /// The relative difference allowed in the numbers that it writes.
    #[serde(default)]
    pub tolerance: f64,
    /// The absolute difference allowed in the numbers that it writes.
    #[serde(default)]
    pub absolute_tolerance: f64,
    /// For one run.
    #[serde(default = "program_timeout")]
    pub timeout_seconds: f64,
    /// The most memory that it may use.
    #[serde(default = "memory_mb")]
    pub memory_mb: u32,
}

/// A list of files, or the word that a kernel takes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a program's `outputs` is a list of files such as [\"out.txt\"], or \"none\"")]
pub enum ProgramOutputs {
    Files(Vec<PathBuf>),
    Declared(Outputs),
}

impl Default for ProgramOutputs {
    fn default() -> Self {
        Self::Files(Vec::new())
    }
}

impl ProgramOutputs {
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Files(files) => files,
            Self::Declared(_) => &[],
        }
    }

    pub fn declared(&self) -> Outputs {
        match self {
            Self::Files(_) => Outputs::Checked,
            Self::Declared(outputs) => *outputs,
        }
    }
}

/// A `CMake` project whose build holds lit `.test` files. Each test becomes a program.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteSection {
    /// The project's folder.
    pub cmake: PathBuf,
    /// Arguments for configuring it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// Patterns of the tests to run. With none, all are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    /// Patterns of the tests to leave out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// `none` declares that some tests verify nothing, so that the gate takes their results unchecked.
    #[serde(default = "checked")]
    pub outputs: Outputs,
    /// For one run of a test.
    #[serde(default = "program_timeout")]
    pub timeout_seconds: f64,
    /// The most memory that a test may use.
    #[serde(default = "memory_mb")]
    pub memory_mb: u32,
}

/// One way to build every workload.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariantSection {
    /// Names it in the results.
    pub name: String,
    /// A clang on PATH, or a path to one or to an LLVM build. Without this, the newest on PATH.
    pub toolchain: Option<String>,
    /// Compiler flags, one to a string.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// Each parameter's values, or a range to search. `{name}` stands for one in the flags, and the values are ranked.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, Axis>,
    /// An `opt` pipeline, in place of clang's optimizer.
    pub passes: Option<String>,
    /// Transforms of payoff's pass plugin to switch on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transforms: Vec<String>,
    /// A learned policy, which decides where the plugin's transforms apply.
    pub policy: Option<PathBuf>,
    /// By a workload's name, a source to use in place of its own.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sources: IndexMap<String, PathBuf>,
    /// The targets that it applies to. Without this, all of them.
    pub targets: Option<Vec<String>>,
    /// By a target's name, more flags for that target.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub target_flags: IndexMap<String, Vec<String>>,
}

/// Where the code runs, and how it is judged there.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetSection {
    /// Names it in the results. With no `arch` it is a known target: `native`, `neon`, `sve-BITS`, `rvv-BITS`, or a core to model.
    pub name: String,
    /// The architecture to build for.
    pub arch: Option<Arch>,
    /// Compiler flags for every variant, such as `-march=`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The length of SVE or RISC-V V registers.
    pub vector_bits: Option<u32>,
    /// How the cost is obtained. Without this, it is measured.
    pub evidence: Option<Evidence>,
    /// The core whose llvm-mca model gives modelled evidence.
    pub model: Option<String>,
    /// What counts the instructions, for counted evidence.
    pub counted_by: Option<Counter>,
    /// Run only on an agent with this core, or on this board.
    pub core: Option<String>,
    /// Run only on an agent whose core has these extensions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// Run only on an agent with this frequency governor.
    pub governor: Option<String>,
    /// Run only on an agent that can count these events, and count them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<String>,
    /// Run only on an agent with these labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

fn checked() -> Outputs {
    Outputs::Checked
}

fn kernel_timeout() -> f64 {
    KERNEL_TIMEOUT_SECONDS
}

fn program_timeout() -> f64 {
    PROGRAM_TIMEOUT_SECONDS
}

fn memory_mb() -> u32 {
    MEMORY_MB
}

impl KernelSection {
    pub fn new(name: &str, source: PathBuf, driver: PathBuf) -> Self {
        Self {
            name: name.to_owned(),
            source,
            driver,
            params: IndexMap::new(),
            features: IndexMap::new(),
            flags: Vec::new(),
            outputs: checked(),
            tolerance: 0.0,
            absolute_tolerance: 0.0,
            timeout_seconds: kernel_timeout(),
            memory_mb: memory_mb(),
        }
    }
}

impl ProgramSection {
    /// It is named after its executable.
    pub fn of_project(project: PathBuf, run: String) -> Self {
        let executable = shlex::Shlex::new(&run).next().unwrap_or_default();
        Self {
            name: executable.rsplit('/').next().unwrap_or_default().to_owned(),
            sources: Vec::new(),
            project: Some(project),
            run: Some(run),
            flags: Vec::new(),
            params: IndexMap::new(),
            args: Vec::new(),
            stdin: None,
            inputs: Vec::new(),
            expected: None,
            outputs: ProgramOutputs::default(),
            ignore_stdout: false,
            exit_status: 0,
            google_benchmark: false,
            tolerance: 0.0,
            absolute_tolerance: 0.0,
            timeout_seconds: program_timeout(),
            memory_mb: memory_mb(),
        }
    }
}

/// With every key spelled out, for a person to edit.
impl From<Target> for TargetSection {
    fn from(Target { name, arch, flags, vector_bits, method, labels }: Target) -> Self {
        let MethodKeys { evidence, model, counted_by, hardware } = (&method).into();
        Self {
            name,
            arch: Some(arch),
            flags,
            vector_bits,
            evidence: Some(evidence),
            model,
            counted_by,
            core: hardware.core,
            features: hardware.features,
            governor: hardware.governor,
            counters: hardware.counters,
            labels,
        }
    }
}
