//! What a report holds about one variant on one target.

use std::cmp::Ordering;

use indexmap::IndexMap;
use payoff_model::change::{CodeChange, OfBuild, Trigger};
use payoff_model::evidence::Evidence;
use payoff_model::finding::Verdict;
use payoff_model::param::{self, Point};
use payoff_model::report::{Comparison, Mean, Report};
use payoff_model::target::RecordedTarget;

pub struct Group<'a> {
    pub target: &'a RecordedTarget,
    pub variant: &'a str,
    pub comparisons: Vec<&'a Comparison>,
    pub code_changes: Vec<&'a OfBuild<CodeChange>>,
    /// Each build's most telling comes first.
    pub triggers: Vec<&'a OfBuild<Trigger>>,
}

impl<'a> Group<'a> {
    /// Those that have anything to show, target by target.
    pub fn all(report: &'a Report) -> Vec<Self> {
        let mut groups = IndexMap::new();
        for target in &report.targets {
            for variant in report.origin.variant_names() {
                let (comparisons, code_changes, triggers) = Default::default();
                groups.insert(
                    [&*target.name, variant],
                    Self { target, variant, comparisons, code_changes, triggers },
                );
            }
        }
        for each in &report.comparisons {
            groups.entry([&each.target, &each.variant]).and_modify(|group| group.comparisons.push(each));
        }
        for each in &report.code_changes {
            groups
                .entry([&each.build.target, &each.build.variant])
                .and_modify(|group| group.code_changes.push(each));
        }
        for each in report.triggers.iter().flatten() {
            groups
                .entry([&each.build.target, &each.build.variant])
                .and_modify(|group| group.triggers.push(each));
        }
        groups.into_values().filter(|group| group.comparisons.len() + group.code_changes.len() > 0).collect()
    }

    pub fn evidence(&self) -> Evidence {
        self.target.method.evidence()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.comparisons.iter().filter(|each| each.finding.verdict == verdict).count()
    }

    pub fn mean<'r>(&self, report: &'r Report) -> Option<&'r Mean> {
        report.means.iter().find(|mean| mean.variant == self.variant && mean.target == self.target.name)
    }

    pub fn miscompiles(&self) -> Vec<&'a Comparison> {
        self.comparisons.iter().copied().filter(|each| each.finding.shows_a_miscompile()).collect()
    }

    /// The largest change that has this verdict, and its speedup.
    pub fn extreme(&self, verdict: Verdict) -> Option<(f64, &'a Comparison)> {
        let having = self.comparisons.iter().filter(|each| each.finding.verdict == verdict);
        let figures = having.filter_map(|&each| Some((each.finding.speedup?, each)));
        figures.rev().max_by(|a, b| a.0.ln().abs().total_cmp(&b.0.ln().abs()))
    }

    /// Those whose machine code differs, worst first.
    pub fn changed(&self) -> Vec<&'a Comparison> {
        let mut changed = self.comparisons.clone();
        changed.retain(|each| each.finding.verdict != Verdict::Identical);
        changed.sort_by(|a, b| worse_first(a, b));
        changed
    }

    /// What a row is, which is not a program if any has several.
    pub fn row_noun(&self, report: &Report) -> &'static str {
        if self.comparisons.iter().all(|each| each.params.is_empty()) { noun(report) } else { "point" }
    }
}

/// What is shown to be worse comes before what only seems so.
pub fn worse_first(a: &Comparison, b: &Comparison) -> Ordering {
    let rank = |each: &Comparison| match each.finding.verdict {
        Verdict::Wrong => 0,
        Verdict::Failed => 1,
        Verdict::Slower => 2,
        Verdict::Inconclusive | Verdict::Same | Verdict::Identical | Verdict::Unpaired => 3,
        Verdict::Faster => 4,
    };
    let speedup = |each: &Comparison| each.finding.speedup.unwrap_or(1.0);
    rank(a).cmp(&rank(b)).then(speedup(a).total_cmp(&speedup(b)))
}

/// A workload's name, and its point if it has one.
pub fn subject<'a>(kernel: &str, point: impl Into<Option<&'a Point>>) -> String {
    format!("{kernel} {}", point.into().map(param::describe).unwrap_or_default()).trim_end().to_owned()
}

/// What the sweep's workloads are called.
pub fn noun(report: &Report) -> &'static str {
    if has_programs(report) { "program" } else { "kernel" }
}

pub fn has_programs(report: &Report) -> bool {
    let mut workloads = report.origin.plan().into_iter().flat_map(|plan| &plan.sweep.workloads);
    workloads.any(|workload| workload.kind.program().is_some())
}
