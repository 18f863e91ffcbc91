//! Sets the results of two runs beside each other. They did not take turns, so there is no interval and no verdict.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use payoff_model::build::Built;
use payoff_model::evidence::Evidence;
use payoff_model::machine::Machine;
use payoff_model::param::Point;
use payoff_model::report::{BuildIndex, Comparison, Report};
use serde::Serialize;

use crate::line_figures::{self, Figure};

/// Each pair in here is the base's and then the head's.
#[derive(Serialize)]
pub struct SideBySide<'a> {
    pub groups: Vec<Group<'a>>,
    /// The results that have nothing of their own kind on the other side.
    pub unmatched: [Vec<Unmatched<'a>>; 2],
}

/// One variant on one target, in one kind of evidence and one metric.
#[derive(Serialize)]
pub struct Group<'a> {
    pub targets: [&'a str; 2],
    pub variants: [&'a str; 2],
    pub evidence: Evidence,
    pub metric: &'a str,
    /// The machines, emulators and models behind the figures.
    pub instruments: [BTreeSet<String>; 2],
    /// The geometric mean of the rows' ratios.
    pub mean_ratio: Option<f64>,
    /// New failures first, then the other failures, and then the largest changes.
    pub rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub kernel: &'a str,
    pub params: &'a Point,
    pub comparisons: [i64; 2],
    #[serde(rename = "results")]
    pub figures: [Figure<'a>; 2],
    /// The head's cost over the base's, if both have one above zero.
    pub ratio: Option<f64>,
    /// Both ran the same machine code.
    pub same_code: bool,
    /// The sources, headers or flags differ, and not only the compiler.
    pub other_inputs: bool,
}

#[derive(Serialize)]
pub struct Unmatched<'a> {
    pub comparison: i64,
    pub kernel: &'a str,
    pub params: &'a Point,
    pub target: &'a str,
    pub variant: &'a str,
    pub evidence: Evidence,
    #[serde(rename = "result")]
    pub figure: Figure<'a>,
}

struct Entry<'a> {
    comparison: &'a Comparison,
    variant: &'a str,
    figure: Figure<'a>,
    built: Option<&'a Built>,
    machine: Option<&'a Machine>,
}

/// The target, the variant, the evidence and the metric.
type GroupKey<'a> = (&'a str, &'a str, Evidence, &'a str);
type Entries<'a> = IndexMap<Rc<str>, Entry<'a>>;

/// Its kernel and settings, whatever their order.
fn test_key(comparison: &Comparison) -> Rc<str> {
    let mut settings = Vec::from_iter(&comparison.params);
    settings.sort_unstable_by_key(|&(name, _)| name);
    let mut key = comparison.kernel.clone();
    for (name, value) in settings {
        _ = write!(key, "\0{name}\0{value}");
    }
    key.into()
}

/// Where several sweeps have a result, the first one's counts.
fn entries(reports: &[Report]) -> IndexMap<GroupKey<'_>, Entries<'_>> {
    let mut groups: IndexMap<_, Entries> = IndexMap::new();
    for report in reports {
        let builds = BuildIndex::new(report);
        for comparison in &report.comparisons {
            let (test, machine) = (test_key(comparison), report.machine_of(comparison));
            for (_, variant, figure) in line_figures::of(comparison) {
                let group = (&*comparison.target, variant.as_str(), comparison.evidence, &*comparison.metric);
                let entry =
                    Entry { comparison, variant, figure, built: builds.get(comparison, variant), machine };
                groups.entry(group).or_default().entry(test.clone()).or_insert(entry);
            }
        }
    }
    groups
}

/// What the head calls each of the base's names. If each has just one that the other lacks, those two go together.
fn counterpart<'a>([base, head]: [IndexSet<&'a str>; 2]) -> impl Fn(&'a str) -> &'a str {
    let renamed =
        match (&Vec::from_iter(base.difference(&head))[..], &Vec::from_iter(head.difference(&base))[..]) {
            (&[&from], &[&to]) => Some((from, to)),
            _ => None,
        };
    move |name| renamed.filter(|(from, _)| *from == name).map_or(name, |(_, to)| to)
}

fn instruments<'a>(entries: impl Iterator<Item = &'a Entry<'a>>) -> BTreeSet<String> {
    let sources = entries.filter(|entry| matches!(entry.figure, Figure::Cost(_))).map(|entry| {
        let finding = &entry.comparison.finding;
        let host = entry.machine.map(|machine| (&machine.hostname, machine.core_name(), &machine.kernel));
        // An emulator counts the same on any host.
        (finding.model.as_ref().or(finding.emulator.as_ref()), host.filter(|_| finding.emulator.is_none()))
    });
    let describe = |(tool, host): (Option<&String>, Option<_>)| {
        tool.cloned().or_else(|| host.map(|(name, core, linux)| format!("{name} ({core}, Linux {linux})")))
    };
    let mut sources = Vec::from_iter(sources);
    sources.dedup();
    sources.into_iter().filter_map(describe).collect()
}

fn row<'a>([base, head]: &[Entry<'a>; 2]) -> Row<'a> {
    let builds = base.built.zip(head.built);
    Row {
        kernel: &head.comparison.kernel,
        params: &head.comparison.params,
        comparisons: [base.comparison.id, head.comparison.id],
        figures: [base.figure, head.figure],
        ratio: match (base.figure, head.figure) {
            (Figure::Cost(base), Figure::Cost(head)) if base > 0.0 && head > 0.0 => Some(head / base),
            _ => None,
        },
        same_code: builds.is_some_and(|(base, head)| base.code_hash == head.code_hash),
        other_inputs: builds.is_some_and(|(base, head)| base.recipe_hash != head.recipe_hash),
    }
}

fn group<'a>(pairs: &[[Entry<'a>; 2]]) -> Option<Group<'a>> {
    let first = pairs.first()?;
    let mut rows = Vec::from_iter(pairs.iter().map(row));
    let weight = |row: &Row| match row.figures {
        [Figure::Cost(_), Figure::Failed(_)] => (2, 0),
        [Figure::Failed(_), _] => (1, 0),
        // A cost that was zero has risen without bound. The bits of a float that is not negative sort as it does.
        [Figure::Cost(base), Figure::Cost(head)] => (0, (head / base).ln().abs().max(0.0).to_bits()),
    };
    rows.sort_by_cached_key(|row| Reverse(weight(row)));
    let logs = Vec::from_iter(rows.iter().filter_map(|row| Some(row.ratio?.ln())));
    Some(Group {
        targets: first.each_ref().map(|entry| &*entry.comparison.target),
        variants: first.each_ref().map(|entry| entry.variant),
        evidence: first[0].comparison.evidence,
        metric: &first[0].comparison.metric,
        instruments: [0, 1].map(|side| instruments(pairs.iter().map(|pair| &pair[side]))),
        mean_ratio: (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp()),
        rows,
    })
}

fn unmatched(Entry { comparison, variant, figure, .. }: Entry<'_>) -> Unmatched<'_> {
    let Comparison { id, kernel, params, target, evidence, .. } = comparison;
    Unmatched { comparison: *id, kernel, params, target, variant, evidence: *evidence, figure }
}

impl<'a> SideBySide<'a> {
    /// Each side is one sweep, or all those of a revision with the newest first.
    pub fn of(sides: [&'a [Report]; 2]) -> Self {
        let [base, mut head] = sides.map(entries);
        let target = counterpart([&base, &head].map(|side| side.keys().map(|key| key.0).collect()));
        let variant = counterpart([&base, &head].map(|side| side.keys().map(|key| key.1).collect()));
        let (mut groups, mut only_in_base) = (Vec::new(), Vec::new());
        for ((own_target, own_variant, evidence, metric), entries) in base {
            let others =
                head.entry((target(own_target), variant(own_variant), evidence, metric)).or_default();
            let mut pairs = Vec::new();
            for (test, entry) in entries {
                match others.swap_remove(&test) {
                    Some(other) => pairs.push([entry, other]),
                    None => only_in_base.push(unmatched(entry)),
                }
            }
            groups.extend(group(&pairs));
        }
        let only_in_head = head.into_values().flat_map(Entries::into_values).map(unmatched).collect();
        Self { groups, unmatched: [only_in_base, only_in_head] }
    }
}
