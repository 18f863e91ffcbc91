//! What a sweep compares, and the builds and comparisons that it comes to.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::DEFAULT_EVENTS;
use crate::native;
use crate::param::{self, Point};
use crate::revision::SeriesPlace;
use crate::target::Target;
use crate::tuning::{Setting, Tried, Tuning};
use crate::workload::Workload;

pub const MOST_COMPARISONS: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    pub name: String,
    /// Without one, its results are in no history.
    pub series: Option<SeriesPlace>,
    /// Counter events to record beside the default ones.
    pub counters: Vec<String>,
    /// Each point gets builds of its own, guided by a profile of that point.
    pub pgo: bool,
    pub workloads: Vec<Workload>,
    /// The first is the baseline.
    pub variants: Vec<Variant>,
    /// Those that were written with parameters. Each of their settings is among `variants`.
    pub tunings: Vec<Tuning>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub name: String,
    pub toolchain: Option<String>,
    #[serde(default)]
    pub flags: Vec<String>,
    pub passes: Option<String>,
    #[serde(default)]
    pub transforms: Vec<String>,
    pub policy: Option<PathBuf>,
    #[serde(default)]
    pub sources: IndexMap<String, PathBuf>,
    /// The targets that this variant applies to; all of them if absent.
    pub targets: Option<Vec<String>>,
    #[serde(default)]
    pub target_flags: IndexMap<String, Vec<String>>,
}

impl Variant {
    pub fn applies_to(&self, target: &Target) -> bool {
        self.targets.as_ref().is_none_or(|names| names.contains(&target.name))
    }

    pub fn source_of<'a>(&'a self, workload: &'a Workload) -> &'a Path {
        self.sources.get(&workload.name).map_or(workload.kind.first_source(), PathBuf::as_path)
    }
}

/// One build, by its indices in the sweep. Variant 0 is the baseline.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Cell {
    pub target: usize,
    /// The workload.
    pub kernel: usize,
    pub variant: usize,
    /// Under `pgo`, which of the workload's points it is for. Otherwise 0, and it serves them all.
    #[serde(default)]
    pub point: usize,
}

impl Cell {
    #[must_use]
    pub fn baseline(self) -> Self {
        Self { variant: 0, ..self }
    }
}

impl Sweep {
    /// An upper bound, which is exact unless a parameter is searched.
    pub fn most_comparisons(&self, include: impl Fn(&Target) -> bool) -> usize {
        let points = self.workloads.iter().map(Workload::most_points).fold(0, usize::saturating_add);
        let targets = self.targets.iter().filter(|target| include(target));
        let variants = |target: &Target| {
            let tunings = self.tunings.iter().filter(|tuning| tuning.template.applies_to(target));
            let first = self.variants_on(target).filter(|&variant| !self.is_held_back(variant));
            first.count() + tunings.map(Tuning::most_added).sum::<usize>()
        };
        points.saturating_mul(targets.map(variants).sum())
    }

    /// None for a variant that was written without parameters.
    pub fn setting_of(&self, variant: &str) -> Option<(&Tuning, &Setting)> {
        self.tunings.iter().find_map(|tuning| {
            Some((tuning, tuning.settings.iter().find(|setting| setting.variant == variant)?))
        })
    }

    /// The values of a variant's parameters.
    pub fn variant_params(&self, variant: &str) -> Point {
        self.setting_of(variant).map(|(_, setting)| setting.params.clone()).unwrap_or_default()
    }

    /// The variant itself, or the template that it was made from.
    pub fn as_written<'a>(&'a self, variant: &'a Variant) -> &'a Variant {
        self.setting_of(&variant.name).map_or(variant, |(tuning, _)| &tuning.template)
    }

    pub fn variants_as_written(&self) -> Vec<&Variant> {
        let mut variants = Vec::from_iter(self.variants.iter().map(|variant| self.as_written(variant)));
        variants.dedup();
        variants
    }

    /// It is built only if a search comes to it.
    pub fn is_held_back(&self, variant: usize) -> bool {
        self.setting_of(&self.variants[variant].name)
            .is_some_and(|(_, setting)| setting.tried != Tried::Always)
    }

    /// The builds known before anything has run.
    pub fn first_cells(&self) -> Vec<Cell> {
        self.cells().into_iter().filter(|cell| !self.is_held_back(cell.variant)).collect()
    }

    /// The variants compared with the baseline on a target.
    fn variants_on(&self, target: &Target) -> impl Iterator<Item = usize> {
        (1..self.variants.len()).filter(|&variant| self.variants[variant].applies_to(target))
    }

    /// Every build that the sweep may come to.
    pub fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for (target, description) in self.targets.iter().enumerate() {
            let mut variants: Vec<_> = self.variants_on(description).collect();
            if !variants.is_empty() {
                variants.insert(0, 0);
            }
            for kernel in 0..self.workloads.len() {
                let points = if self.pgo { self.workloads[kernel].most_points() } else { 1 };
                for &variant in &variants {
                    cells.extend((0..points).map(|point| Cell { target, kernel, variant, point }));
                }
            }
        }
        cells
    }

    /// The one point that a build is for, if it is profile-guided.
    pub fn trained_at(&self, cell: Cell) -> Option<Point> {
        self.pgo.then(|| param::nth_point(&self.workloads[cell.kernel].params, cell.point))
    }

    /// The comparisons that these builds begin with.
    pub fn comparisons_of(&self, cells: &[Cell]) -> Vec<(Cell, Point)> {
        let points: Vec<_> = self.workloads.iter().map(|workload| param::cross(&workload.params)).collect();
        let compared = cells.iter().copied().filter(|cell| cell.variant > 0);
        let served = |cell: Cell| {
            let all = &points[cell.kernel][..];
            if self.pgo { &all[cell.point..=cell.point] } else { all }
        };
        compared.flat_map(|cell| served(cell).iter().map(move |point| (cell, point.clone()))).collect()
    }

    /// Its builds depend on the core that will run them.
    pub fn builds_for_native(&self, target: &Target) -> bool {
        let variants = self.variants.iter().filter(|variant| variant.applies_to(target));
        let variants = variants.flat_map(|variant| {
            variant.flags.iter().chain(variant.target_flags.get(&target.name).into_iter().flatten())
        });
        let units = self
            .workloads
            .iter()
            .filter_map(|workload| workload.kind.program())
            .flat_map(|program| &program.units);
        let workloads = self
            .workloads
            .iter()
            .flat_map(|workload| &workload.flags)
            .chain(units.flat_map(|unit| &unit.flags));
        let mut flags = target.flags.iter().chain(workloads).chain(variants);
        let obeys_a_policy = self.variants.iter().any(|variant| variant.policy.is_some());
        target.method.has_real_core() && (obeys_a_policy || flags.any(|flag| native::is_native(flag)))
    }

    pub fn events(&self, target: &Target) -> Vec<String> {
        let asked_for = self
            .counters
            .iter()
            .chain(target.method.hardware().into_iter().flat_map(|hardware| &hardware.counters));
        let all = DEFAULT_EVENTS.into_iter().chain(asked_for.map(String::as_str));
        all.collect::<indexmap::IndexSet<_>>().into_iter().map(str::to_owned).collect()
    }
}
