//! A sweep as a comment for a review: what matters first, and the details folded.

mod headline;
mod programs;
mod setup;

use payoff_analysis::ranking::telling_groups;
use payoff_analysis::reproduce;
use payoff_model::report::{Report, State};
use payoff_model::text::count;

use super::document::{Block, Document, Table, Text};
use super::group::{Group, noun};
use super::{breakdown, changes, ranking, results, rewritten, triggers};

/// The rows of a table that are shown, and those that are folded.
const SHOWN_ROWS: usize = 8;
const FOLDED_ROWS: usize = 40;

fn introduced(words: &str, table: Table) -> Vec<Block> {
    if table.is_empty() { Vec::new() } else { vec![Block::Paragraph(words.into()), Block::Table(table)] }
}

fn folded(summary: &str, blocks: Vec<Block>) -> Option<Block> {
    (!blocks.is_empty()).then(|| Block::Folded(summary.to_owned(), blocks))
}

fn folded_table(summary: &str, table: Table) -> Option<Block> {
    folded(summary, Vec::from_iter((!table.is_empty()).then(|| Block::Table(table.first(FOLDED_ROWS)))))
}

fn findings(report: &Report, group: &Group<'_>) -> Vec<Block> {
    let table = if group.comparisons.is_empty() {
        triggers::sizes(group, noun(report))
    } else {
        programs::table(report, group)
    };
    let mut blocks = Vec::from_iter((!table.is_empty()).then_some(Block::Table(table)));
    let notes = results::caveats(&group.comparisons).into_iter().chain(triggers::caveat(group));
    blocks.extend(notes.map(Block::Note));
    blocks.extend(introduced("Where it fires:", triggers::totals(group).first(SHOWN_ROWS)));
    let explanation = breakdown::explanation(group, report.options.margin).first(SHOWN_ROWS);
    blocks.extend(introduced(
        &format!("Where the {} went:", changes::cost_name(group.evidence())),
        explanation,
    ));
    blocks.extend(introduced(
        "The rewritten loops, each by itself:",
        rewritten::loops(group).first(SHOWN_ROWS),
    ));
    blocks.extend(rewritten::caveat(report, group));
    blocks
}

fn details(report: &Report, group: &Group<'_>) -> impl Iterator<Item = Block> {
    let (noun, totals) = (noun(report), triggers::totals(group));
    let explanation = breakdown::explanation(group, report.options.margin);
    let beyond = |summary, table: Table| folded_table(summary, table.after(SHOWN_ROWS));
    [
        beyond("More triggers", totals),
        folded_table("The lines where it fires", triggers::sites(group, noun)),
        beyond("More functions whose cost moved", explanation),
        beyond("More rewritten loops", rewritten::loops(group)),
        folded_table("The rewritten loops, added up", rewritten::sums(group)),
        folded_table("The functions whose code changed", triggers::functions(group, noun)),
        folded("Unchanged", Vec::from_iter(programs::unchanged(group).map(Block::Paragraph))),
    ]
    .into_iter()
    .flatten()
}

pub fn describe(report: &Report) -> Document {
    let mut groups = telling_groups(report);
    groups.sort_by_key(|group| group.miscompiles().is_empty());
    let is_alone = groups.len() == 1 && report.rankings.is_empty();
    let mut blocks = if is_alone {
        vec![Block::Title(headline::of(report, &groups[0]))]
    } else {
        let advice = report.rankings.iter().map(ranking::headline);
        let headlines = groups.iter().map(|group| headline::of(report, group)).chain(advice);
        [Block::Title(Text::code(&report.name))].into_iter().chain(headlines.map(Block::Note)).collect()
    };
    if report.state != State::Finished {
        let lacking = count(report.unfinished, "comparison");
        blocks.push(Block::Paragraph(
            format!("**This sweep is {}, and lacks {lacking}.**", report.state).into(),
        ));
    }
    blocks.extend(setup::describe(report));
    blocks.extend(results::problems(report, |finding| finding.error().to_owned()));
    for each in &report.rankings {
        blocks.push(Block::Heading(
            Text::from("The values of ") + Text::code(&each.name) + " on " + Text::code(&each.target),
        ));
        blocks.extend(ranking::describe(each));
    }
    for group in &groups {
        if !is_alone {
            blocks.push(Block::Heading(Text::code(group.variant) + " on " + Text::code(&group.target.name)));
        }
        blocks.extend(findings(report, group));
        blocks.extend(details(report, group));
    }
    let command = reproduce::sweep(&report.origin);
    blocks.extend(folded("To run it again", Vec::from_iter(command.map(Block::Verbatim))));
    Document(blocks)
}

#[cfg(test)]
mod tests;
