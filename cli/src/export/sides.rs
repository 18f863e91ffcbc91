//! Takes comparisons apart, since other tools know one build's figures and not a pair's.

use std::collections::HashSet;

use indexmap::IndexMap;
use payoff_model::build::Built;
use payoff_model::param;
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::sweep::{Evidence, Target};
use payoff_stats::change_points::median;

/// One variant on one target.
pub struct Side<'a> {
    pub target: &'a Target,
    pub variant: &'a str,
    pub halves: Vec<Half<'a>>,
}

/// The baseline's or the variant's part in a comparison.
pub struct Half<'a> {
    pub comparison: &'a Comparison,
    pub is_baseline: bool,
    pub built: Option<&'a Built>,
}

impl Half<'_> {
    /// "clamp/n=16"
    pub fn test(&self) -> String {
        let Comparison { kernel, params, evidence, .. } = self.comparison;
        if params.is_empty() || *evidence == Evidence::Imported {
            return kernel.clone();
        }
        format!("{kernel}/{}", param::describe(params))
    }

    pub fn value(&self) -> Option<f64> {
        let finding = &self.comparison.finding;
        if self.is_baseline { finding.baseline_value } else { finding.value }
    }

    pub fn is_broken(&self) -> bool {
        let finding = &self.comparison.finding;
        finding.verdict.is_broken() && self.is_baseline == finding.blames_the_baseline()
    }

    /// For each process, its layout and the time of a call in each block.
    pub fn processes(&self) -> impl Iterator<Item = (usize, Vec<f64>)> {
        self.comparison.samples.iter().flat_map(move |samples| {
            samples.pairs.iter().map(move |pair| {
                let blocks = if self.is_baseline { &pair.baseline_ns } else { &pair.variant_ns };
                (pair.layout, blocks.iter().map(|&ns| ns as f64 / samples.design.calls as f64).collect())
            })
        })
    }

    /// One figure for each independent run.
    pub fn runs(&self) -> Vec<f64> {
        let mut runs: Vec<_> = self.processes().map(|(_, blocks)| median(blocks)).collect();
        runs.extend(&self.comparison.finding.runs);
        if runs.is_empty() { Vec::from_iter(self.value()) } else { runs }
    }
}

impl<'a> Side<'a> {
    /// A baseline is run against every variant. The first run that gave a figure stands for it.
    pub fn distinct(&self) -> Vec<&Half<'a>> {
        let key = |half: &Half<'a>| (half.test(), &half.comparison.metric);
        let mut halves: Vec<_> = self.halves.iter().collect();
        halves.sort_by_key(|half| half.is_baseline && half.value().is_none());
        let mut seen = HashSet::new();
        halves.retain(|half| seen.insert(key(half)));
        halves
    }
}

pub fn of(report: &Report) -> Vec<Side<'_>> {
    let builds = BuildIndex::new(report);
    let mut sides = IndexMap::new();
    for target in &report.targets {
        for comparison in report.comparisons.iter().filter(|each| each.target == target.name) {
            let baseline =
                Some((&comparison.baseline, true)).filter(|_| comparison.baseline != comparison.variant);
            for (variant, is_baseline) in baseline.into_iter().chain([(&comparison.variant, false)]) {
                let built = builds.get(comparison, variant);
                let side = sides.entry((&target.name, variant)).or_insert(Side {
                    target,
                    variant,
                    halves: Vec::new(),
                });
                side.halves.push(Half { comparison, is_baseline, built });
            }
        }
    }
    sides.into_values().collect()
}
