//! Expands a sweep into builds and comparisons.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::build::{BuildJob, Training};
use crate::event::DEFAULT_EVENTS;
use crate::native;
use crate::param::{self, Axis, Point};
use crate::run::Rule;
use crate::sweep::{Evidence, Kernel, Sweep, Target};

/// How a sweep is to be judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// A change smaller than this share counts as none.
    pub margin: f64,
    /// Sample until each interval is this tight, in place of stopping at a verdict.
    pub precision: Option<f64>,
    /// Machine time for all measured comparisons together.
    pub budget_ns: Option<u64>,
    /// Run comparisons whose two sides have the same machine code.
    pub run_identical: bool,
    /// Compile each kernel several times, so that its compile time has an interval.
    pub time_builds: bool,
}

pub const TIMED_BUILD_REPEATS: usize = 7;

impl Options {
    pub fn validate(&self) -> Result<(), &'static str> {
        let shares = [self.margin].into_iter().chain(self.precision).all(|share| share > 0.0 && share < 1.0);
        let fits = self.budget_ns.is_none_or(|ns| i64::try_from(ns).is_ok());
        if shares && fits { Ok(()) } else { Err("the margin, precision or budget is out of range") }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { margin: 0.01, precision: None, budget_ns: None, run_identical: false, time_builds: false }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub sweep: Sweep,
    /// The folder that the sweep's paths are relative to.
    pub folder: PathBuf,
    #[serde(default)]
    pub options: Options,
    /// Present when the farm's builders make the builds.
    #[serde(default)]
    pub upload: Option<Upload>,
    /// The words that start it again, such as `payoff run FILE`.
    #[serde(default)]
    pub command: Vec<String>,
    /// The sweep that this one settles.
    #[serde(default)]
    pub tops_up: Option<i64>,
    /// The sweep whose cause this one helps to find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bisects: Option<i64>,
    /// Unless it is empty, the only comparisons to run.
    #[serde(default)]
    pub only: Vec<(Cell, Point)>,
}

/// The files that a sweep is built from, for a machine that does not have them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// The artifact that holds them, as a tar archive.
    pub archive: String,
    /// The plan's folder, within the archive.
    pub folder: PathBuf,
    /// For each variant, its compiler's fingerprint if the submitter has that compiler too.
    pub fingerprints: Vec<Option<String>>,
}

/// One build, by its indices in the sweep. Variant 0 is the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    pub target: usize,
    pub kernel: usize,
    pub variant: usize,
    /// Under `pgo`, which of the kernel's points it is for. Otherwise 0, and it serves them all.
    #[serde(default)]
    pub point: usize,
}

impl Cell {
    #[must_use]
    pub fn baseline(self) -> Self {
        Self { variant: 0, ..self }
    }
}

impl Kernel {
    pub fn most_points(&self) -> usize {
        self.params.values().map(Axis::most_values).fold(1, usize::saturating_mul)
    }
}

impl Sweep {
    /// An upper bound, which is exact unless a parameter is searched.
    pub fn most_comparisons(&self, include: impl Fn(&Target) -> bool) -> usize {
        let points = self.kernels.iter().map(Kernel::most_points).fold(0, usize::saturating_add);
        let targets = self.targets.iter().filter(|target| include(target));
        let pairs: usize = targets.map(|target| self.rivals_on(target).count()).sum();
        points.saturating_mul(pairs)
    }

    /// The variants compared with the baseline on a target.
    fn rivals_on(&self, target: &Target) -> impl Iterator<Item = usize> {
        (1..self.variants.len()).filter(|&variant| self.variants[variant].applies_to(target))
    }

    pub fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for (target, description) in self.targets.iter().enumerate() {
            let mut variants: Vec<_> = self.rivals_on(description).collect();
            if !variants.is_empty() {
                variants.insert(0, 0);
            }
            for kernel in 0..self.kernels.len() {
                let points = if self.pgo { self.kernels[kernel].most_points() } else { 1 };
                for &variant in &variants {
                    cells.extend((0..points).map(|point| Cell { target, kernel, variant, point }));
                }
            }
        }
        cells
    }

    /// The one point that a build is for, if it is profile-guided.
    pub fn trained_at(&self, cell: Cell) -> Option<Point> {
        self.pgo.then(|| param::nth_point(&self.kernels[cell.kernel].params, cell.point))
    }

    /// The comparisons known before anything has run.
    pub fn first_comparisons(&self) -> Vec<(Cell, Point)> {
        let points: Vec<_> = self.kernels.iter().map(|kernel| param::cross(&kernel.params)).collect();
        let rivals = self.cells().into_iter().filter(|cell| cell.variant > 0);
        let served = |cell: Cell| {
            let all = &points[cell.kernel][..];
            if self.pgo { &all[cell.point..=cell.point] } else { all }
        };
        rivals.flat_map(|cell| served(cell).iter().map(move |point| (cell, point.clone()))).collect()
    }

    /// Its builds depend on the core that will run them.
    pub fn builds_for_native(&self, target: &Target) -> bool {
        let variants = self.variants.iter().filter(|variant| variant.applies_to(target));
        let variants = variants.flat_map(|variant| {
            variant.flags.iter().chain(variant.target_flags.get(&target.name).into_iter().flatten())
        });
        let units = self.kernels.iter().flat_map(|kernel| &kernel.program).flat_map(|program| &program.units);
        let kernels =
            self.kernels.iter().flat_map(|kernel| &kernel.flags).chain(units.flat_map(|unit| &unit.flags));
        let mut flags = target.flags.iter().chain(kernels).chain(variants);
        let obeys_a_policy = self.variants.iter().any(|variant| variant.policy.is_some());
        !target.evidence.is_emulated() && (obeys_a_policy || flags.any(|flag| native::is_native(flag)))
    }

    pub fn events(&self, target: &Target) -> Vec<String> {
        let asked_for = self.counters.iter().chain(&target.counters);
        let all = DEFAULT_EVENTS.into_iter().chain(asked_for.map(String::as_str));
        all.collect::<indexmap::IndexSet<_>>().into_iter().map(str::to_owned).collect()
    }
}

impl Plan {
    pub fn new(sweep: Sweep, folder: PathBuf, options: Options) -> Self {
        Self {
            sweep,
            folder,
            options,
            upload: None,
            command: Vec::new(),
            tops_up: None,
            bisects: None,
            only: Vec::new(),
        }
    }

    pub fn cells(&self) -> Vec<Cell> {
        let wanted: HashSet<_> = self.only.iter().flat_map(|(cell, _)| [*cell, cell.baseline()]).collect();
        self.sweep.cells().into_iter().filter(|cell| wanted.is_empty() || wanted.contains(cell)).collect()
    }

    pub fn first_comparisons(&self) -> Vec<(Cell, Point)> {
        if self.only.is_empty() { self.sweep.first_comparisons() } else { self.only.clone() }
    }

    pub fn rule(&self) -> Rule {
        let family = if self.only.is_empty() {
            self.sweep.most_comparisons(|target| target.evidence == Evidence::Measured)
        } else {
            self.only.len()
        };
        Rule { margin: self.options.margin, precision: self.options.precision, family: family.max(1) }
    }

    pub fn build_job(&self, cell: Cell) -> BuildJob {
        let target = &self.sweep.targets[cell.target];
        let kernel = &self.sweep.kernels[cell.kernel];
        let variant = &self.sweep.variants[cell.variant];
        let on_target = variant.target_flags.get(&target.name).map_or(&[][..], Vec::as_slice);
        BuildJob {
            folder: self.folder.clone(),
            upload: self.upload.clone(),
            runs_on: None,
            own_machine: None,
            target: target.clone(),
            source: variant.source_of(kernel).to_owned(),
            toolchain: variant.toolchain.clone(),
            flags: [&kernel.flags, &variant.flags, on_target].concat(),
            passes: variant.passes.clone(),
            transforms: variant.transforms.clone(),
            policy: variant.policy.clone(),
            training: self
                .sweep
                .trained_at(cell)
                .map(|point| Training { point, timeout_seconds: kernel.timeout_seconds }),
            times_itself: self.options.time_builds,
            driver: kernel.driver.clone(),
            driver_toolchain: self.sweep.variants[0].toolchain.clone(),
            driver_flags: kernel.flags.clone(),
            program: kernel
                .program
                .as_ref()
                .map(|program| program.for_building(variant.sources.get(&kernel.name), &kernel.params)),
        }
    }
}
