use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::param::Axis;
use crate::program::{Program, Script, Unit};
use crate::tolerance::Tolerance;
use crate::workload::{KERNEL_TIMEOUT_SECONDS, MEMORY_MB, Outputs, Workload, WorkloadKind};

/// A kernel, a program, or a test that was imported.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Workload")]
pub struct WorkloadJson {
    pub name: String,
    /// A program's first source. Empty for an import.
    source: PathBuf,
    /// Empty for a program or an import.
    driver: PathBuf,
    #[serde(default)]
    params: IndexMap<String, Axis>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    features: IndexMap<String, String>,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    tolerance: f64,
    #[serde(default)]
    absolute_tolerance: f64,
    #[serde(default = "timeout_seconds")]
    timeout_seconds: f64,
    #[serde(default = "memory_mb")]
    memory_mb: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    program: Option<ProgramJson>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Program")]
pub struct ProgramJson {
    units: Vec<Unit>,
    script: ScriptJson,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Script")]
pub struct ScriptJson {
    #[serde(flatten)]
    pub script: Script,
    /// The program times itself.
    pub google_benchmark: bool,
}

fn timeout_seconds() -> f64 {
    KERNEL_TIMEOUT_SECONDS
}

fn memory_mb() -> u32 {
    MEMORY_MB
}

/// The keys `source`, `driver` and `program`, which a workload and a build job both have.
pub type KindKeys = (PathBuf, PathBuf, Option<ProgramJson>);

pub fn keys_of(kind: WorkloadKind) -> KindKeys {
    let source = kind.first_source().to_owned();
    let json = |Program { units, script }, google_benchmark| {
        Some(ProgramJson { units, script: ScriptJson { script, google_benchmark } })
    };
    match kind {
        WorkloadKind::Kernel { driver, .. } => (source, driver, None),
        WorkloadKind::Program(program) => (source, PathBuf::new(), json(program, false)),
        WorkloadKind::GoogleBenchmark(program) => (source, PathBuf::new(), json(program, true)),
    }
}

pub fn kind_of((source, driver, program): KindKeys) -> WorkloadKind {
    let Some(ProgramJson { units, script: ScriptJson { script, google_benchmark } }) = program else {
        return WorkloadKind::Kernel { source, driver };
    };
    let program = Program { units, script };
    if google_benchmark { WorkloadKind::GoogleBenchmark(program) } else { WorkloadKind::Program(program) }
}

impl WorkloadJson {
    pub fn imported(test: &str) -> Self {
        Workload::new(test, WorkloadKind::Kernel { source: PathBuf::new(), driver: PathBuf::new() }).into()
    }
}

impl From<Workload> for WorkloadJson {
    fn from(workload: Workload) -> Self {
        let Workload {
            name,
            kind,
            params,
            features,
            flags,
            outputs: _,
            tolerance,
            timeout_seconds,
            memory_mb,
        } = workload;
        let (source, driver, program) = keys_of(kind);
        let Tolerance { relative: tolerance, absolute: absolute_tolerance } = tolerance;
        Self {
            name,
            source,
            driver,
            params,
            features,
            flags,
            tolerance,
            absolute_tolerance,
            timeout_seconds,
            memory_mb,
            program,
        }
    }
}

impl From<WorkloadJson> for Workload {
    fn from(json: WorkloadJson) -> Self {
        Self {
            name: json.name,
            kind: kind_of((json.source, json.driver, json.program)),
            params: json.params,
            features: json.features,
            flags: json.flags,
            outputs: Outputs::Checked,
            tolerance: Tolerance { relative: json.tolerance, absolute: json.absolute_tolerance },
            timeout_seconds: json.timeout_seconds,
            memory_mb: json.memory_mb,
        }
    }
}
