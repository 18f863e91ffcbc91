//! What was compared, for the top of a page and the foot of a picture.

use indexmap::IndexMap;
use maud::{Markup, html};
use payoff_analysis::changes;
use payoff_analysis::setup::{self, Setting};
use payoff_model::evidence::Evidence;
use payoff_model::figures;
use payoff_model::plan::{Options, Plan};
use payoff_model::report::{Comparison, Report};
use payoff_model::sweep::Variant;
use payoff_model::target::RecordedTarget;
use payoff_model::text::shell_line;

use crate::html;
use crate::view::View;

const MOST_VARIANTS: usize = 24;
/// Of the different sets of flags that kernels give both sides.
const MOST_SETS_OF_FLAGS: usize = 3;

/// Plain words, and the code that follows them. Either may be empty.
type Part = (String, String);

pub struct Fact {
    role: &'static str,
    name: String,
    evidence: Option<Evidence>,
    parts: Vec<Part>,
}

fn words(text: impl Into<String>) -> Part {
    (text.into(), String::new())
}

fn side(report: &Report, role: &'static str, variant: &Variant) -> Fact {
    let setting = |Setting { lead, value, target }: Setting<'_>| {
        (target.map_or_else(|| lead.to_owned(), |target| format!("on {target} {lead}")), value)
    };
    let compilers = setup::compilers(report, &variant.name).into_iter().map(words);
    let parts = compilers.chain(setup::settings(variant).into_iter().map(setting)).collect();
    Fact { role, name: variant.name.clone(), evidence: None, parts }
}

fn both_sides(plan: &Plan, view: &View) -> Option<Fact> {
    let workloads =
        Vec::from_iter(plan.sweep.workloads.iter().filter(|each| view.admits("kernel", &each.name)));
    let mut sets: IndexMap<&[String], Vec<&str>> = IndexMap::new();
    for workload in workloads.iter().filter(|each| !each.flags.is_empty()) {
        sets.entry(&workload.flags).or_default().push(&workload.name);
    }
    let set = |(flags, names): (&&[String], &Vec<&str>)| match names[..] {
        _ if names.len() == workloads.len() => (String::new(), shell_line(*flags)),
        [name] => (format!("{name} "), shell_line(*flags)),
        _ => (format!("{} and {} more ", names[0], names.len() - 1), shell_line(*flags)),
    };
    let mut parts = if sets.len() > MOST_SETS_OF_FLAGS {
        vec![words("each workload's own flags, which its comparisons show")]
    } else {
        sets.iter().map(set).collect()
    };
    parts.extend(plan.sweep.pgo.then(|| words("built with a profile of each point")));
    (!parts.is_empty()).then(|| Fact { role: "Both sides", name: String::new(), evidence: None, parts })
}

fn target(report: &Report, target: &RecordedTarget) -> Fact {
    let rows: Vec<&Comparison> =
        report.comparisons.iter().filter(|each| each.target == target.name).collect();
    let vectors = target.vector_length().map(|bits| format!(", {bits}-bit vectors")).unwrap_or_default();
    let mut parts = vec![words(format!("{}{vectors}", target.arch))];
    parts.extend(setup::instruments(report, &rows).into_iter().map(words));
    parts.extend((!target.flags.is_empty()).then(|| (String::new(), shell_line(&target.flags))));
    let name = if rows.is_empty() { target.name.clone() } else { setup::place(report, &rows) };
    Fact { role: "Target", name, evidence: (!report.options.no_run).then(|| target.method.evidence()), parts }
}

fn rule(options: &Options) -> Fact {
    let (name, parts) = if options.no_run {
        (String::new(), vec![words("only built; nothing was run")])
    } else {
        let said = [
            Some("a smaller change counts as none".to_owned()),
            options.precision.map(|share| format!("sampled to a precision of {}", changes::setting(share))),
            options.budget_ns.map(|ns| format!("a budget of {}", figures::duration(ns as f64))),
            options.run_identical.then(|| "unchanged code is run too".to_owned()),
        ];
        (
            format!("margin {}", changes::setting(options.margin)),
            said.into_iter().flatten().map(words).collect(),
        )
    };
    Fact { role: "Judged by", name, evidence: None, parts }
}

/// Those that bear on the kernel, variant and target of `view`.
pub fn of(report: &Report, view: &View) -> Vec<Fact> {
    let targets = report.targets.iter().filter(|each| view.admits("target", &each.name));
    let targets = targets.map(|each| target(report, each));
    let Some(plan) = report.origin.plan() else { return targets.collect() };
    let variants = match view.get("variant") {
        "" => plan.sweep.variants_as_written().split_off(1),
        name => plan.sweep.variants[1..].iter().filter(|each| each.name == name).collect(),
    };
    let mut facts = vec![side(report, "Baseline", &plan.sweep.variants[0])];
    facts.extend(variants.iter().take(MOST_VARIANTS).map(|each| side(report, "Variant", each)));
    if variants.len() > MOST_VARIANTS {
        let parts = vec![words(format!("and {} more", variants.len() - MOST_VARIANTS))];
        facts.push(Fact { role: "Variant", name: String::new(), evidence: None, parts });
    }
    facts.into_iter().chain(both_sides(plan, view)).chain(targets).chain([rule(&report.options)]).collect()
}

impl Fact {
    pub fn line(&self) -> String {
        let name =
            [self.name.clone(), self.evidence.map(|evidence| evidence.to_string()).unwrap_or_default()];
        let parts = name.into_iter().chain(self.parts.iter().map(|(words, code)| format!("{words}{code}")));
        format!("{}: {}", self.role, Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" · "))
    }
}

pub fn render(facts: &[Fact]) -> Markup {
    html! { dl.setup.card #setup aria-label="What was compared" { @for same in facts.chunk_by(|a, b| a.role == b.role) {
        dt { (same[0].role) }
        @for fact in same { dd {
            @if !fact.name.is_empty() { strong { (fact.name) } " " }
            @if let Some(evidence) = fact.evidence { (html::evidence(evidence)) " " }
            @for (words, code) in &fact.parts { span.part { (words) @if !code.is_empty() { code { (code) } } } " " }
        } }
    } } }
}
