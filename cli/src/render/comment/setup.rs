//! What was compared: the compilers, their flags and the cores.

use indexmap::IndexSet;
use payoff_corpus::CorpusProgram;
use payoff_model::plan::Plan;
use payoff_model::report::Report;
use payoff_model::sweep::{Sweep, Variant};
use payoff_model::text::shell_line;

use crate::render::document::{Block, Table, Text};
use crate::render::results;

fn settings(variant: &Variant) -> Text {
    let Variant {
        flags,
        passes,
        transforms,
        policy,
        sources,
        target_flags,
        name: _,
        toolchain: _,
        targets: _,
    } = variant;
    let with = |what: &str, value: String| Text::from(format!("{what} ")) + Text::code(value);
    let mut parts = Vec::from_iter((!flags.is_empty()).then(|| Text::code(shell_line(flags))));
    parts.extend(passes.iter().map(|passes| with("passes", passes.clone())));
    parts.extend(transforms.iter().map(|name| with("transform", name.clone())));
    parts.extend(policy.iter().map(|file| with("policy", file.display().to_string())));
    parts.extend(sources.values().map(|file| with("source", file.display().to_string())));
    parts.extend(
        target_flags
            .iter()
            .map(|(target, flags)| Text::code(shell_line(flags)) + with(" on", target.clone())),
    );
    Text::list(parts, usize::MAX)
}

/// A plan's own command names no program or target, so that any can be added.
pub fn command(plan: &Plan) -> Option<String> {
    let (Sweep { workloads, targets, .. }, mut words) = (&plan.sweep, plan.command.clone());
    if words.iter().any(|word| word == "--corpus") && workloads.len() < CorpusProgram::all().len() {
        words.extend(workloads.iter().map(|each| format!("--kernel={}", each.name)));
    }
    if targets.iter().any(|target| target.name != "native") {
        words.extend(targets.iter().map(|target| format!("--target={}", target.name)));
    }
    (!plan.command.is_empty()).then(|| shell_line(&words))
}

pub fn describe(report: &Report) -> Vec<Block> {
    let Some(plan) = report.origin.plan() else { return Vec::new() };
    let mut table = Table::new(&["side", "compiler", "flags"], &[]);
    for variant in &plan.sweep.variants {
        let builds = report.builds.iter().filter(|build| build.variant == variant.name);
        let compilers = builds.filter_map(|build| Some(&build.outcome.built()?.toolchain));
        // Two builds of one tree have one version, so the fingerprint tells them apart.
        let compilers = IndexSet::<_>::from_iter(
            compilers.map(|each| format!("{} [{:.8}]", each.version, each.fingerprint)),
        );
        table.push([
            Text::code(&variant.name),
            Text::list(compilers.iter().map(Text::code), 2),
            settings(variant),
        ]);
    }
    let mut blocks = vec![Block::Table(table)];
    for target in &report.targets {
        let comparisons = Vec::from_iter(report.comparisons.iter().filter(|each| each.target == target.name));
        let mut line = if report.comparisons.is_empty() {
            Text::code(&target.name) + format!(" ({})", target.arch)
        } else {
            results::heading(report, target, &comparisons)
        };
        if !target.flags.is_empty() {
            line = line + "; built with " + Text::code(shell_line(&target.flags));
        }
        blocks.push(Block::Note(line));
    }
    if plan.sweep.pgo {
        blocks.push(Block::Note("both sides are built with a profile of the run that is measured".into()));
    }
    blocks.push(Block::Note(
        "each figure is the change from the first side, so a rise is a loss; means are geometric".into(),
    ));
    blocks
}
