//! What a report holds about one variant on one target.

use indexmap::IndexMap;
use payoff_model::change::{CodeChange, OfBuild, Trigger};
use payoff_model::evidence::Evidence;
use payoff_model::param::{self, Point};
use payoff_model::report::{Comparison, Report};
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
