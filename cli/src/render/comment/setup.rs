//! What was compared: the compilers, their flags and the cores.

use payoff_analysis::setup::{self, Setting};
use payoff_model::report::Report;
use payoff_model::text::shell_line;

use crate::render::document::{Block, Table, Text};
use crate::render::results;

fn setting(Setting { lead, value, target }: Setting<'_>) -> Text {
    let text = Text::from(lead) + Text::code(value);
    target.into_iter().fold(text, |text, target| text + " on " + Text::code(target))
}

pub fn describe(report: &Report) -> Vec<Block> {
    let Some(plan) = report.origin.plan() else { return Vec::new() };
    let mut table = Table::new(&["side", "compiler", "flags"], &[]);
    for variant in plan.sweep.variants_as_written() {
        let compilers = setup::compilers(report, &variant.name);
        table.push([
            Text::code(&variant.name),
            Text::list(compilers.iter().map(Text::code), 2),
            Text::list(setup::settings(variant).into_iter().map(setting), usize::MAX),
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
    blocks.extend(setup::counted_policies(report).into_iter().map(|caution| Block::Note(caution.into())));
    if plan.sweep.pgo {
        blocks.push(Block::Note("both sides are built with a profile of the run that is measured".into()));
    }
    blocks.push(Block::Note(
        "each figure is the change from the first side, so a rise is a loss; means are geometric".into(),
    ));
    blocks
}
