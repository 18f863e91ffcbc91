//! Takes comparisons apart, since other tools know one build's figures and not a pair's.

use std::collections::HashSet;

use indexmap::IndexMap;
use payoff_model::build::Built;
use payoff_model::failure::Side;
use payoff_model::param;
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::target::RecordedTarget;
use payoff_stats::change_points::median;

/// One variant on one target.
pub struct VariantResults<'a> {
    pub target: &'a RecordedTarget,
    pub name: &'a str,
    pub results: Vec<SideResult<'a>>,
}

/// The baseline's or the variant's part in a comparison.
pub struct SideResult<'a> {
    pub comparison: &'a Comparison,
    pub side: Side,
    pub built: Option<&'a Built>,
}

impl SideResult<'_> {
    /// "clamp/n=16"
    pub fn test(&self) -> String {
        let Comparison { kernel, params, evidence, .. } = self.comparison;
        if params.is_empty() || !evidence.is_paired() {
            return kernel.clone();
        }
        format!("{kernel}/{}", param::describe(params))
    }

    pub fn value(&self) -> Option<f64> {
        let finding = &self.comparison.finding;
        match self.side {
            Side::Baseline => finding.baseline_value,
            Side::Variant => finding.value,
        }
    }

    pub fn is_broken(&self) -> bool {
        let finding = &self.comparison.finding;
        // What neither side is to blame for is laid on the variant, which has no figure then.
        let failed = finding.failure.as_ref().and_then(|failure| failure.side).unwrap_or(Side::Variant);
        finding.verdict.is_broken() && failed == self.side
    }

    /// For each process, its layout and the time of a call in each block.
    pub fn processes(&self) -> impl Iterator<Item = (usize, Vec<f64>)> {
        self.comparison.samples.iter().flat_map(move |samples| {
            samples.pairs.iter().map(move |pair| {
                let blocks = match self.side {
                    Side::Baseline => &pair.baseline_ns,
                    Side::Variant => &pair.variant_ns,
                };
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

impl<'a> VariantResults<'a> {
    /// A baseline is run against every variant. The first run that gave a figure stands for it.
    pub fn distinct(&self) -> Vec<&SideResult<'a>> {
        let key = |result: &SideResult<'a>| (result.test(), &result.comparison.metric);
        let mut results: Vec<_> = self.results.iter().collect();
        results.sort_by_key(|result| result.side == Side::Baseline && result.value().is_none());
        let mut seen = HashSet::new();
        results.retain(|result| seen.insert(key(result)));
        results
    }
}

pub fn of(report: &Report) -> Vec<VariantResults<'_>> {
    let builds = BuildIndex::new(report);
    let mut variants = IndexMap::new();
    for target in &report.targets {
        for comparison in report.comparisons.iter().filter(|each| each.target == target.name) {
            let baseline = Some((&comparison.baseline, Side::Baseline))
                .filter(|_| comparison.baseline != comparison.variant);
            for (name, side) in baseline.into_iter().chain([(&comparison.variant, Side::Variant)]) {
                let built = builds.get(comparison, name);
                let variant = variants.entry((&target.name, name)).or_insert(VariantResults {
                    target,
                    name,
                    results: Vec::new(),
                });
                variant.results.push(SideResult { comparison, side, built });
            }
        }
    }
    variants.into_values().collect()
}
