//! The parts of a job that an agent may be too old to understand.

use crate::build::PIPELINE_SWITCHES;
use crate::keyword::keyword_enum;
use crate::plan::{Options, Plan};
use crate::sweep::{Sweep, Variant};
use crate::workload::{Workload, WorkloadKind};

keyword_enum!(
    /// An agent lists those that it understands, and gets no job that uses another.
    JobFeature, "job feature", {
    Programs = "programs",
    GoogleBenchmark = "google-benchmark",
    Pgo = "pgo",
    Policies = "policies",
    PairedBuilds = "paired-builds",
    CompileEstimates = "compile-estimates",
    Lto = "lto",
    ProgramPgo = "program-pgo",
    /// `-fno-vectorize` and its like reach the link-time optimizer.
    LtoSwitches = "lto-switches",
    ModelledPrograms = "modelled-programs",
    ProbedLoops = "probed-loops",
});

impl JobFeature {
    /// Agents of 0.1.0 understand these, and list none.
    pub const IN_THE_FIRST_RELEASE: &[Self] =
        &[Self::Programs, Self::GoogleBenchmark, Self::Pgo, Self::Policies];

    /// Every feature is a builder's business. These are a runner's too.
    pub fn changes_runs(self) -> bool {
        match self {
            Self::Programs | Self::GoogleBenchmark | Self::ModelledPrograms | Self::ProbedLoops => true,
            Self::Pgo
            | Self::Policies
            | Self::PairedBuilds
            | Self::CompileEstimates
            | Self::Lto
            | Self::LtoSwitches
            | Self::ProgramPgo => false,
        }
    }

    /// The patterns name every field, so that whoever adds one must decide here whether an old agent could overlook it.
    pub fn used_by(plan: &Plan) -> Vec<Self> {
        let Sweep { pgo, workloads, variants, name: _, series: _, counters: _, tunings: _, targets } =
            &plan.sweep;
        let Options {
            time_builds,
            estimate_compile_time,
            loops,
            no_run: _,
            margin: _,
            precision: _,
            budget_ns: _,
            run_identical: _,
        } = plan.options;
        let of_workload = |workload: &Workload| {
            let Workload {
                kind,
                name: _,
                params: _,
                features: _,
                flags: _,
                outputs: _,
                tolerance: _,
                timeout_seconds: _,
                memory_mb: _,
            } = workload;
            match kind {
                WorkloadKind::Kernel { source: _, driver: _ } => None,
                WorkloadKind::Program(_) => Some(Self::Programs),
                WorkloadKind::GoogleBenchmark(_) => Some(Self::GoogleBenchmark),
            }
        };
        let of_variant = |variant: &Variant| {
            let Variant {
                policy,
                name: _,
                toolchain: _,
                flags: _,
                passes: _,
                transforms: _,
                sources: _,
                targets: _,
                target_flags: _,
            } = variant;
            policy.as_ref().map(|_| Self::Policies)
        };
        let programs = Vec::from_iter(workloads.iter().filter_map(|workload| workload.kind.program()));
        let flags = (targets.iter().map(|target| &target.flags))
            .chain(workloads.iter().map(|workload| &workload.flags))
            .chain(programs.iter().flat_map(|program| &program.units).map(|unit| &unit.flags))
            .chain(variants.iter().flat_map(|variant| variant.target_flags.values().chain([&variant.flags])))
            .flatten();
        let has_lto = flags.clone().any(|flag| flag == "-flto" || flag.starts_with("-flto="));
        let is_switch =
            |flag: &String| PIPELINE_SWITCHES.iter().any(|switch| switch.off.contains(&flag.as_str()));
        let of_sweep = [
            pgo.then_some(Self::Pgo),
            time_builds.then_some(Self::PairedBuilds),
            (estimate_compile_time && !programs.is_empty()).then_some(Self::CompileEstimates),
            has_lto.then_some(Self::Lto),
            (has_lto && flags.clone().any(is_switch)).then_some(Self::LtoSwitches),
            (*pgo && !programs.is_empty()).then_some(Self::ProgramPgo),
            (loops && !programs.is_empty()).then_some(Self::ProbedLoops),
        ];
        let used = workloads.iter().map(of_workload).chain(variants.iter().map(of_variant)).chain(of_sweep);
        indexmap::IndexSet::<Self>::from_iter(used.flatten()).into_iter().collect()
    }
}
