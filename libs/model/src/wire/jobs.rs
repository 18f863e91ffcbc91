//! An agent refuses a job with a key that it does not know, so a new key is written only where it is used.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::workload::{ProgramJson, ScriptJson, keys_of, kind_of};
use crate::build::{BuildJob, CompileTiming, Executables, Training, Upload};
use crate::machine::Machine;
use crate::param::Point;
use crate::rewritten::ProbedBuilds;
use crate::run::{Allowance, Budget, Launch, RunJob, RunOutcome, StoppingRule};
use crate::target::Target;
use crate::tolerance::Tolerance;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BuildJobJson {
    folder: PathBuf,
    upload: Option<Upload>,
    runs_on: Option<Machine>,
    own_machine: Option<Machine>,
    target: Target,
    source: PathBuf,
    toolchain: Option<String>,
    flags: Vec<String>,
    passes: Option<String>,
    transforms: Vec<String>,
    policy: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    training: Option<Training>,
    /// The first release timed each side alone, and its agents require this key.
    times_itself: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timed_against: Option<Box<BuildJob>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    estimated_against: Option<Box<BuildJob>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    probed_against: Option<Box<BuildJob>>,
    driver: PathBuf,
    driver_toolchain: Option<String>,
    driver_flags: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    program: Option<ProgramJson>,
}

serialized_as!(BuildJob, BuildJobJson);

impl From<BuildJob> for BuildJobJson {
    fn from(job: BuildJob) -> Self {
        let BuildJob {
            workload,
            folder,
            upload,
            runs_on,
            own_machine,
            target,
            toolchain,
            flags,
            passes,
            transforms,
            policy,
            training,
            compile_timing,
            probed_against,
            driver_toolchain,
            driver_flags,
        } = job;
        let (source, driver, program) = keys_of(workload);
        let (timed_against, estimated_against) = match compile_timing {
            CompileTiming::None => (None, None),
            CompileTiming::Whole(baseline) => (Some(baseline), None),
            CompileTiming::Estimate(baseline) => (None, Some(baseline)),
        };
        Self {
            folder,
            upload,
            runs_on,
            own_machine,
            target,
            source,
            toolchain,
            flags,
            passes,
            transforms,
            policy,
            training,
            times_itself: false,
            timed_against,
            estimated_against,
            probed_against,
            driver,
            driver_toolchain,
            driver_flags,
            program,
        }
    }
}

impl From<BuildJobJson> for BuildJob {
    fn from(json: BuildJobJson) -> Self {
        Self {
            workload: kind_of((json.source, json.driver, json.program)),
            folder: json.folder,
            upload: json.upload,
            runs_on: json.runs_on,
            own_machine: json.own_machine,
            target: json.target,
            toolchain: json.toolchain,
            flags: json.flags,
            passes: json.passes,
            transforms: json.transforms,
            policy: json.policy,
            training: json.training,
            compile_timing: match (json.timed_against, json.estimated_against) {
                (Some(baseline), _) => CompileTiming::Whole(baseline),
                (None, Some(baseline)) => CompileTiming::Estimate(baseline),
                (None, None) => CompileTiming::None,
            },
            probed_against: json.probed_against,
            driver_toolchain: json.driver_toolchain,
            driver_flags: json.driver_flags,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RunJobJson {
    target: Target,
    params: Point,
    baseline: Executables,
    variant: Executables,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    probed: Option<ProbedBuilds>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    script: Option<ScriptJson>,
    tolerance: Tolerance,
    timeout_seconds: f64,
    memory_mb: u32,
    events: Vec<String>,
    rule: StoppingRule,
    allowance_ns: u64,
    #[serde(default)]
    budget: Budget,
    earlier: Option<RunOutcome>,
}

serialized_as!(RunJob, RunJobJson);

impl From<RunJob> for RunJobJson {
    fn from(job: RunJob) -> Self {
        let RunJob {
            launch,
            target,
            params,
            baseline,
            variant,
            probed,
            tolerance,
            timeout_seconds,
            memory_mb,
            events,
            rule,
            allowance: Allowance { ns: allowance_ns, budget },
            earlier,
        } = job;
        let script = match launch {
            Launch::Kernel => None,
            Launch::Program(script) => Some(ScriptJson { script, google_benchmark: false }),
            Launch::GoogleBenchmark(script) => Some(ScriptJson { script, google_benchmark: true }),
        };
        Self {
            target,
            params,
            baseline,
            variant,
            probed,
            script,
            tolerance,
            timeout_seconds,
            memory_mb,
            events,
            rule,
            allowance_ns,
            budget,
            earlier,
        }
    }
}

impl From<RunJobJson> for RunJob {
    fn from(json: RunJobJson) -> Self {
        let launch = match json.script {
            None => Launch::Kernel,
            Some(ScriptJson { script, google_benchmark: false }) => Launch::Program(script),
            Some(ScriptJson { script, google_benchmark: true }) => Launch::GoogleBenchmark(script),
        };
        Self {
            launch,
            target: json.target,
            params: json.params,
            baseline: json.baseline,
            variant: json.variant,
            probed: json.probed,
            tolerance: json.tolerance,
            timeout_seconds: json.timeout_seconds,
            memory_mb: json.memory_mb,
            events: json.events,
            rule: json.rule,
            allowance: Allowance { ns: json.allowance_ns, budget: json.budget },
            earlier: json.earlier,
        }
    }
}
