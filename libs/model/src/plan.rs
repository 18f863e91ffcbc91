//! A sweep that is ready to run: where its files are, how it is to be judged, and the jobs that it makes.

use std::collections::HashSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::build::{BuildJob, CompileTiming, Training, Upload};
use crate::change::Bounds;
use crate::param::Point;
use crate::program::Script;
use crate::run::{Launch, StoppingRule};
use crate::sweep::{Cell, Sweep};
use crate::target::Target;
use crate::workload::WorkloadKind;

/// How a sweep is to be judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a key of the JSON and a flag of the command")]
pub struct Options {
    /// A change smaller than this share counts as none.
    pub margin: f64,
    /// Sample until each interval is this tight, in place of stopping at a verdict.
    pub precision: Option<f64>,
    /// Machine time for all measured comparisons together.
    pub budget_ns: Option<u64>,
    /// Run comparisons whose two sides have the same machine code.
    pub run_identical: bool,
    /// Compile each variant in turn with its baseline, and compare their compile times.
    pub time_builds: bool,
    /// Estimate the compile time of each program whose code changes, where a few seconds suffice for that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimate_compile_time: bool,
    /// Only build. The sweep has no comparisons.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_run: bool,
    /// Also compare each loop of a program that the plugin rewrites.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loops: bool,
}

impl Options {
    pub fn validate(&self) -> Result<(), &'static str> {
        let shares = [self.margin].into_iter().chain(self.precision).all(|share| share > 0.0 && share < 1.0);
        let fits = self.budget_ns.is_none_or(|ns| i64::try_from(ns).is_ok());
        if shares && fits { Ok(()) } else { Err("the margin, precision or budget is out of range") }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            margin: 0.01,
            precision: None,
            budget_ns: None,
            run_identical: false,
            time_builds: false,
            estimate_compile_time: false,
            no_run: false,
            loops: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub sweep: Sweep,
    /// The folder that the sweep's paths are relative to.
    pub folder: PathBuf,
    pub options: Options,
    /// Present when the farm's builders make the builds.
    pub upload: Option<Upload>,
    /// The words that start it again, such as `payoff run FILE`.
    pub command: Vec<String>,
    /// The words that chose among its parts and points, such as `--target=neon`.
    pub narrowing: Vec<String>,
    pub scope: Scope,
}

/// Which of a sweep's comparisons are to run.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// All of them, and those that a search adds.
    Whole,
    Only(Vec<(Cell, Point)>),
}

impl Plan {
    pub fn new(sweep: Sweep, folder: PathBuf, options: Options) -> Self {
        let (command, narrowing) = Default::default();
        Self { sweep, folder, options, upload: None, command, narrowing, scope: Scope::Whole }
    }

    /// The builds known before anything has run.
    pub fn cells(&self) -> Vec<Cell> {
        let Scope::Only(points) = &self.scope else { return self.sweep.first_cells() };
        let wanted: HashSet<_> = points.iter().flat_map(|(cell, _)| [*cell, cell.baseline()]).collect();
        self.sweep.cells().into_iter().filter(|cell| wanted.contains(cell)).collect()
    }

    /// Whether results may lead to further builds.
    pub fn builds_as_it_goes(&self) -> bool {
        self.scope == Scope::Whole
            && !self.options.no_run
            && self.sweep.tunings.iter().any(|tuning| tuning.most_added() > 0)
    }

    pub fn first_comparisons(&self) -> Vec<(Cell, Point)> {
        match &self.scope {
            _ if self.options.no_run => Vec::new(),
            Scope::Whole => self.sweep.comparisons_of(&self.cells()),
            Scope::Only(points) => points.clone(),
        }
    }

    /// Even a sweep that runs nothing needs the core that `native` is to mean.
    pub fn needs_a_runner(&self, target: &Target) -> bool {
        !self.options.no_run || self.sweep.builds_for_native(target)
    }

    fn compile_timing(&self, cell: Cell) -> CompileTiming {
        let baseline = || Box::new(self.build_job(cell.baseline()));
        let is_program = self.sweep.workloads[cell.kernel].kind.program().is_some();
        match self.options {
            _ if cell == cell.baseline() => CompileTiming::None,
            Options { time_builds: true, .. } => CompileTiming::Whole(baseline()),
            Options { estimate_compile_time: true, .. } if is_program => CompileTiming::Estimate(baseline()),
            _ => CompileTiming::None,
        }
    }

    /// A top-up has its sweep's.
    pub fn bounds(&self) -> Bounds {
        Bounds::for_builds(self.sweep.first_cells().iter().filter(|cell| **cell != cell.baseline()).count())
    }

    pub fn stopping_rule(&self) -> StoppingRule {
        let family = match &self.scope {
            Scope::Whole => self.sweep.most_comparisons(|target| target.method.is_timed()),
            Scope::Only(points) => points.len(),
        };
        StoppingRule { margin: self.options.margin, precision: self.options.precision, family: family.max(1) }
    }

    pub fn build_job(&self, cell: Cell) -> BuildJob {
        let target = &self.sweep.targets[cell.target];
        let workload = &self.sweep.workloads[cell.kernel];
        let variant = &self.sweep.variants[cell.variant];
        let on_target = variant.target_flags.get(&target.name).map_or(&[][..], Vec::as_slice);
        let training = |point| Training { point, timeout_seconds: workload.timeout_seconds };
        // Probes time or count, and a count must not stand beside modelled cycles.
        let can_probe =
            matches!(workload.kind, WorkloadKind::Program(_)) && target.method.modelled_core().is_none();
        let is_probed = self.options.loops && can_probe && cell != cell.baseline();
        BuildJob {
            folder: self.folder.clone(),
            upload: self.upload.clone(),
            runs_on: None,
            own_machine: None,
            target: target.clone(),
            workload: workload.for_building(variant.sources.get(&workload.name)),
            toolchain: variant.toolchain.clone(),
            flags: [&workload.flags, &variant.flags, on_target].concat(),
            passes: variant.passes.clone(),
            transforms: variant.transforms.clone(),
            policy: variant.policy.clone(),
            training: self.sweep.trained_at(cell).map(training),
            compile_timing: self.compile_timing(cell),
            probed_against: is_probed.then(|| Box::new(self.build_job(cell.baseline()))),
            driver_toolchain: self.sweep.variants[0].toolchain.clone(),
            driver_flags: workload.flags.clone(),
        }
    }

    pub fn launch(&self, cell: Cell) -> Launch {
        let placed = |script: &Script| Script { folder: self.folder.join(&script.folder), ..script.clone() };
        match &self.sweep.workloads[cell.kernel].kind {
            WorkloadKind::Kernel { .. } => Launch::Kernel,
            WorkloadKind::Program(program) => Launch::Program(placed(&program.script)),
            WorkloadKind::GoogleBenchmark(program) => Launch::GoogleBenchmark(placed(&program.script)),
        }
    }
}
