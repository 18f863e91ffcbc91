//! For a variant that has parameters: which value to use on each target, with a plot and a table of them all.

use anyhow::Result;
use maud::{Markup, html};
use payoff_analysis::ranking::wording;
use payoff_model::ranking::Ranking;

use super::context::SweepPage;
use crate::html;
use crate::plots::ranking::Values;
use crate::plots::{Plot, inline};

const SHOWN_AND_MOST_ROWS: [usize; 2] = [13, 200];

fn ranking(page: &SweepPage<'_>, ranking: &Ranking) -> Result<Markup> {
    let (plot, [before, values, after]) = (Values::of(page.report, ranking), wording::advice(ranking));
    let rows = wording::rows(ranking);
    let [first, others @ ..] = wording::header(ranking);
    let mut columns = Vec::from_iter(0..others.len());
    columns.retain(|&column| rows.iter().any(|row| row.figures(ranking)[column].is_some()));
    let header = Vec::from_iter([first].into_iter().chain(columns.iter().map(|&column| others[column])));
    let rows = rows.iter().map(|row| {
        let figures = row.figures(ranking);
        html! { tr {
            td.wraps { @if row.is_picked { strong { "★ " (row.label) } } @else { (row.label) } }
            @for &column in &columns { td.wraps { (html::or_dash(figures[column].clone())) } }
        } }
    });
    Ok(html! { section.card.ranking {
        h3 { (ranking.name) " on " (ranking.target) ": " (before) code { (values) } (after) " " (html::evidence(ranking.evidence)) }
        div.panels {
            figure { (inline::panel(&plot, &|id| page.link(id))?) (inline::key(&plot.key())) }
            div { (html::long_table(&header, rows, SHOWN_AND_MOST_ROWS)) }
        }
        ul.notes { @for note in wording::safeguards(ranking) { li { (note) } } }
    } })
}

pub fn render(page: &SweepPage<'_>) -> Result<Markup> {
    Ok(html! { @if !page.report.rankings.is_empty() {
        section #rankings { h2 { "The best value" } @for each in &page.report.rankings { (ranking(page, each)?) } }
    } })
}
