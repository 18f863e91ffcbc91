//! One file that holds a sweep's page, for a review thread. Its size has a bound, however large the sweep is.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use indexmap::IndexMap;
use maud::{Markup, PreEscaped, html};
use payoff_analysis::group::{Group, subject, worse_first};
use payoff_analysis::policy::cases::Choices;
use payoff_analysis::{faults, headline};
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;
use payoff_model::{artifact, param};

use crate::pages::code::{self, Listings};
use crate::pages::result;
use crate::pages::sweep::{self, Medium, SweepPage};
pub use crate::picture::{PLOTS, usual_plot};
pub use crate::plots::Image;
use crate::view::View;
use crate::{html, picture};

/// The comparisons that get a section of their own, and the size past which no more do.
const MOST_SECTIONS: usize = 40;
const MOST_SECTION_BYTES: usize = 2 << 20;
/// A program's listings may have to be compiled first.
const MOST_PROGRAMS_WITH_LISTINGS: usize = 3;
const MOST_DIFF_ROWS: usize = 400;
/// Of a longer list, the file keeps this many of the worst and of the best.
const LISTED: [usize; 2] = [800, 200];

/// Equal for the comparisons that one section can stand for, since they ran the same code and have no breakdown.
fn section_key<'a>(report: &Report, each: &'a Comparison) -> ([&'a str; 3], Option<String>) {
    let has_its_own = report.origin.is_profile_guided() || each.finding.breakdown.is_some();
    ([&each.kernel, &each.variant, &each.target], has_its_own.then(|| param::describe(&each.params)))
}

fn worst_first(report: &Report) -> Vec<&Comparison> {
    let mut all = Vec::from_iter(&report.comparisons);
    all.sort_by(|a, b| worse_first(a, b));
    all
}

/// Those that the faults and findings link to.
fn leading(report: &Report) -> Vec<&Comparison> {
    let incidents = faults::incidents(report);
    let mut all =
        Vec::from_iter(incidents.iter().filter_map(|incident| incident.comparisons.first().copied()));
    for group in Group::all(report) {
        let extremes = [Verdict::Slower, Verdict::Faster].map(|verdict| Some(group.extreme(verdict)?.1));
        all.extend([headline::telling(&group)].into_iter().chain(extremes).flatten());
    }
    all
}

/// The comparisons that get a section, each with whether that has listings.
fn sections(report: &Report) -> Vec<(&Comparison, bool)> {
    let was_built = |each: &&Comparison| each.finding.value.is_some() || each.finding.shows_a_miscompile();
    let mut chosen = IndexMap::new();
    for each in leading(report).into_iter().chain(worst_first(report)).filter(was_built) {
        if chosen.len() < MOST_SECTIONS && each.evidence.is_paired() {
            chosen.entry(section_key(report, each)).or_insert(each);
        }
    }
    let mut programs = 0;
    let with_listings = |each| {
        let is_program = code::is_of_a_program(report, each);
        programs += usize::from(is_program);
        (each, !is_program || programs <= MOST_PROGRAMS_WITH_LISTINGS)
    };
    chosen.into_values().map(with_listings).collect()
}

/// The hashes of the artifacts that [`page`] shows.
pub fn artifacts(report: &Report, view: &View) -> Result<HashSet<String>> {
    let part = view.part_of(report)?;
    let listed = sections(&part).into_iter().filter(|(_, has_listings)| *has_listings);
    Ok(listed.flat_map(|(each, _)| code::hashes(&part, each, &code::KINDS)).cloned().collect())
}

fn section(listings: &Listings<'_>, has_listings: bool) -> Markup {
    let Listings { report, comparison, .. } = *listings;
    let (anchor, point) = (format!("code-{}", comparison.id), section_key(report, comparison).1);
    html! { details.card {
        summary {
            strong { (subject(&comparison.kernel, point.as_ref().map(|_| &comparison.params))) } ": "
            (comparison.variant) " on " (comparison.target)
        }
        div id=(anchor) {
            @if point.is_some() { (result::summary(report, comparison)) }
            @else if !comparison.params.is_empty() { p.quiet { "Every point runs this code." } }
            (result::causes(report, comparison, &format!("{anchor}-"), &|_| None))
            @for kind in code::KINDS.into_iter().filter(|_| has_listings) {
                h2 { (code::heading(kind)) }
                (listings.render(kind, None, MOST_DIFF_ROWS))
            }
        }
    } }
}

/// The kernel, variant and target that `view` chooses narrow the whole page.
pub fn page(
    whole: &Report,
    view: &View,
    choices: &Choices,
    artifacts: &HashMap<String, Vec<u8>>,
) -> Result<String> {
    let report = &*view.part_of(whole)?;
    let (mut written, mut bytes) = (IndexMap::new(), 0);
    for (comparison, has_listings) in sections(report) {
        if bytes < MOST_SECTION_BYTES {
            let markup = section(&Listings { report, comparison, artifacts }, has_listings);
            bytes += markup.0.len();
            written.insert(section_key(report, comparison), (comparison.id, markup));
        }
    }

    let sections = report
        .comparisons
        .iter()
        .filter_map(|each| Some((each.id, written.get(&section_key(report, each))?.0)))
        .collect();

    let all = worst_first(report);
    let ends = all.iter().take(LISTED[0]).chain(all.iter().rev().take(LISTED[1])).copied();
    let listed = leading(report).into_iter().take(LISTED[1]).chain(ends).map(|each| each.id).collect();

    let broken =
        |report: &Report| report.comparisons.iter().filter(|each| each.finding.verdict.is_broken()).count();
    let chosen = Vec::from_iter(view.chosen().into_iter().map(|(key, name)| format!("the {key} {name}")));
    let scope = html! { @if !chosen.is_empty() { p.notice {
        "This report has only " (chosen.join(", ")) "."
        @if broken(whole) > broken(report) {
            " " strong.wrong { "The rest of the sweep has " (count(broken(whole) - broken(report), "wrong or failed result")) "." }
        }
    } } };
    let page = SweepPage { report, view, choices, medium: Medium::File { listed, sections } };
    let content = html! { main {
        (sweep::render(&page, &scope)?)
        @if !written.is_empty() { h2 { "Code" } }
        @for (_, markup) in written.values() { (markup) }
    } };
    // No text in the page can hold the page's own hash, so only this script runs.
    let nonce = artifact::hash(content.0.as_bytes());
    let head = html! {
        meta http-equiv="Content-Security-Policy"
            content={ "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'nonce-" (nonce) "'" };
        style { (PreEscaped(html::STYLE)) }
        script nonce=(nonce) { (PreEscaped(html::PLOTS_SCRIPT)) }
    };
    Ok(html::document(&report.name, &head, &content))
}

/// `plot` is one of [`PLOTS`].
pub fn plot(report: &Report, view: &View, choices: &Choices, plot: &str, image: Image) -> Result<Vec<u8>> {
    Ok(picture::of_sweep(report, view, choices, (plot, image))?.content)
}
