//! One file that holds a sweep's page, for a review thread.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use maud::{PreEscaped, html};
use payoff_analysis::policy::cases::Choices;
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};

use crate::html;
use crate::pages::breakdown;
use crate::pages::code::{self, Listings};
use crate::pages::sweep::SweepPage;
pub use crate::plots::Image;
use crate::view::View;

const MOST_DIFFS: usize = 40;

/// One comparison for each pair of builds whose code is shown, those with a miscompile or a loss first.
fn shown(report: &Report) -> IndexMap<[&String; 3], &Comparison> {
    let mut ran: Vec<_> =
        report.comparisons.iter().filter(|each| each.finding.verdict != Verdict::Identical).collect();
    ran.sort_by_key(|each| (each.finding.verdict != Verdict::Wrong, each.finding.verdict != Verdict::Slower));
    let mut pairs: IndexMap<_, _> =
        ran.into_iter().map(|each| ([&each.kernel, &each.variant, &each.target], each)).collect();
    pairs.truncate(MOST_DIFFS);
    pairs
}

/// The hashes of the artifacts that [`page`] shows.
pub fn artifacts(report: &Report) -> Vec<String> {
    shown(report).values().flat_map(|comparison| code::hashes(report, comparison)).cloned().collect()
}

pub fn page(
    report: &Report,
    view: &View,
    choices: &Choices,
    artifacts: &HashMap<String, Vec<u8>>,
) -> Result<String> {
    let shown = shown(report);
    let code_of = |each: &Comparison| {
        shown.get_index_of(&[&each.kernel, &each.variant, &each.target]).map(|index| format!("#code-{index}"))
    };
    let content = SweepPage { report, view, choices, code_links: Some(&code_of) }.render()?;
    let body = html! {
        main {
            (content)
            @if !shown.is_empty() { h2 { "Code" } }
            @for (index, comparison) in shown.values().enumerate() {
                details {
                    summary { (comparison.kernel) ": " (comparison.variant) " on " (comparison.target) }
                    div id={ "code-" (index) } { (breakdown::render(comparison, false)) (Listings { report, comparison, artifacts }.render(false)) }
                }
            }
        }
    };
    let head = html! {
        meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
        style { (PreEscaped(html::STYLE)) }
    };
    Ok(html::document(&report.name, &head, &body))
}
