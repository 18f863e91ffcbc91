//! One comparison: its figures, and their causes.

use std::collections::HashMap;

use anyhow::Result;
use axum::extract::{Path, Query, State};
use indexmap::IndexMap;
use maud::{Markup, html};
use payoff_analysis::group::subject;
use payoff_analysis::{changes, reproduce, setup};
use payoff_coordinator::Coordinator;
use payoff_coordinator::listing::SweepFilter;
use payoff_model::build::ArtifactKind;
use payoff_model::figures;
use payoff_model::finding::{Sides, Verdict};
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;
use tokio::task::block_in_place;

use super::code::{self, Listings};
use super::result;
use crate::plots::samples::Samples;
use crate::plots::{Image, Plot, inline};
use crate::reply::{Found, Reply};
use crate::view::View;
use crate::{Farm, facts, frame, html, picture};

const PLOTS: [(&str, bool); 2] = [("samples", false), ("placements", true)];
const MOST_DIFF_ROWS: usize = 1500;

fn events(heading: &str, comparison: &Comparison, figures: &IndexMap<String, Sides>) -> Markup {
    let rows = html! { @for (name, Sides { baseline, variant }) in figures { tr {
        td { (name) }
        td.number { @if *baseline > 0.0 { strong { (changes::of_share(variant / baseline - 1.0)) } } @else { "–" } }
        td.number { (figures::amount(*baseline)) } td.number { (figures::amount(*variant)) }
    } } };
    let sides = [&comparison.baseline, &comparison.variant].map(|side| format!(" {side}"));
    let headings = ["event", " change", &sides[0], &sides[1]];
    html! { @if !figures.is_empty() { div { h2 { (heading) } (html::table(headings, &rows)) } } }
}

fn counters(comparison: &Comparison) -> Markup {
    let mut missing: IndexMap<&String, Vec<&str>> = IndexMap::new();
    for (event, why) in &comparison.finding.missing_counters {
        missing.entry(why).or_default().push(event);
    }
    html! {
        div.panels #counters {
            (events("Measured counters per call", comparison, &comparison.finding.counters))
            (events("Counted instruction mix per call", comparison, &comparison.finding.mix))
        }
        @for (why, events) in missing { p.quiet { "No count of " (events.join(", ")) ": " (why) "." } }
    }
}

fn samples(report: &Report, comparison: &Comparison) -> Result<Markup> {
    let plots = PLOTS.map(|(name, by_placement)| {
        Some((name, Samples::of(comparison, report.options.margin, by_placement)?))
    });
    let Some((_, first)) = &plots[0] else { return Ok(html! {}) };
    Ok(html! {
        h2 #samples { "Samples" }
        (inline::key(&first.key()))
        div.panels { @for (name, plot) in plots.iter().flatten() { figure {
            (inline::caption(plot, Some(&format!("/comparisons/{}/{name}.EXTENSION", comparison.id))))
            (inline::panel(plot, &|_| None)?)
        } } }
    })
}

fn reproduction(report: &Report, comparison: &Comparison) -> Markup {
    let of_the_fault =
        comparison.finding.failure.as_ref().and_then(|failure| failure.fault.reproduce.as_ref());
    html! {
        h2 #reproduce { "Reproduce" }
        @if let Some(command) = reproduce::comparison(&report.origin, comparison) { (result::command(report, &command)) }
        @if let Some(command) = of_the_fault { p.quiet { "The fault alone:" } pre.command { (command) } }
        @for (name, built) in [&comparison.baseline, &comparison.variant].into_iter().zip(report.builds_of(comparison)) {
            @if let Some(built) = built { details { summary { "The commands that built " (name) } pre { (built.commands.join("\n")) } } }
        }
    }
}

/// What the page knows beyond its comparison.
struct Surroundings {
    line: Option<i64>,
    /// In the rest of its sweep.
    wrong_results: u64,
}

/// `kinds` are the listings that are shown, and `function` the one symbol that they are of.
fn render(
    listings: &Listings<'_>,
    kinds: &[ArtifactKind],
    function: Option<&str>,
    around: &Surroundings,
) -> Result<Markup> {
    let Listings { report, comparison, .. } = *listings;
    let (sweep, path) = (format!("/sweeps/{}", report.sweep), format!("/comparisons/{}", comparison.id));
    let listing = |kind: ArtifactKind, function: &str| {
        html::url(&path, &[("code", kind.as_str()), ("function", function)]) + "#" + kind.as_str()
    };
    let (is_paired, breakdown) = (comparison.evidence.is_paired(), comparison.finding.breakdown.as_deref());
    let jumps = [
        ("rewritten", "Rewritten loops", comparison.finding.rewritten.is_some()),
        ("functions", "Functions", breakdown.is_some()),
        ("loops", "Loops", breakdown.is_some_and(|parts| !parts.loops.is_empty())),
        ("hot", "Annotated assembly", breakdown.is_some_and(|parts| !parts.hot_code.is_empty())),
        ("triggers", "Triggers", report.code_change_of(comparison).is_some()),
    ];
    Ok(html! {
        p.crumbs { a href=(sweep) { (report.name) } " › " (comparison.variant) @if is_paired { " against " (comparison.baseline) } " on " (setup::place(report, &[comparison])) }
        h1 { (subject(&comparison.kernel, &comparison.params)) }
        (facts::render(&facts::of(report, &View::of(comparison))))
        @if around.wrong_results > 0 {
            p.alarm { a href={ (sweep) "#faults" } { "This sweep has " (count(around.wrong_results as usize, "wrong result")) " at other points." } }
        }
        (result::summary(report, comparison))
        p.jumps {
            @for (anchor, name, is_there) in jumps { @if is_there { a href={ "#" (anchor) } { (name) } } }
            @if is_paired {
                @for kind in code::KINDS {
                    a href=(if kinds.contains(&kind) && function.is_none() { format!("#{kind}") } else { listing(kind, "") }) { (code::heading(kind)) }
                }
                a href="#reproduce" { "Reproduce" }
            }
            @if let Some(line) = around.line { a href={ "/history/" (line) } { "History" } }
        }
        (result::causes(report, comparison, "", &|function| Some(listing(ArtifactKind::Assembly, function))))
        (counters(comparison))
        (samples(report, comparison)?)
        @for &kind in kinds { h2 id=(kind) { (code::heading(kind)) } (listings.render(kind, function, MOST_DIFF_ROWS)) }
        @if is_paired { (reproduction(report, comparison)) }
    })
}

async fn surroundings(farm: &Coordinator, report: &Report) -> Result<Surroundings> {
    let listed =
        farm.list(&SweepFilter { before: Some(report.sweep + 1), ..SweepFilter::default() }, 1).await?;
    let tally = listed.iter().find(|each| each.sweep == report.sweep).map(|each| &each.verdicts);
    let wrong = tally.and_then(|tally| tally.get(Verdict::Wrong.as_str()).copied()).unwrap_or(0);
    let wrong_results =
        wrong.saturating_sub(u64::from(report.comparisons[0].finding.verdict == Verdict::Wrong));
    Ok(Surroundings { line: farm.line_of(report).await?, wrong_results })
}

/// A program's listings are shown one at a time, when `code` asks for one.
pub async fn page(State(farm): Farm, Path(id): Path<i64>, Query(view): Query<View>) -> Reply {
    let report = farm.comparison(id).await?.or_no("comparison")?;
    let (comparison, mut artifacts) = (&report.comparisons[0], HashMap::new());
    let shows_all = comparison.evidence.is_paired() && !code::is_of_a_program(&report, comparison);
    let kinds =
        Vec::from_iter(code::KINDS.into_iter().filter(|kind| shows_all || kind.as_str() == view.get("code")));
    for hash in code::hashes(&report, comparison, &kinds) {
        artifacts.extend(farm.artifact(hash, code::MOST_BYTES).await?.map(|content| (hash.clone(), content)));
    }
    let (around, function) =
        (surroundings(&farm, &report).await?, view.0.get("function").map(String::as_str));
    let listings = Listings { report: &report, comparison, artifacts: &artifacts };
    let content = block_in_place(|| render(&listings, &kinds, function, &around))?;
    Ok(frame::page(&subject(&comparison.kernel, &comparison.params), "/", &content))
}

pub async fn plot(State(farm): Farm, Path((id, file)): Path<(i64, String)>) -> Reply {
    let ((name, image), report) =
        (Image::of(&file).or_no("plot")?, farm.comparison(id).await?.or_no("comparison")?);
    let (comparison, (_, by_placement)) =
        (&report.comparisons[0], PLOTS.into_iter().find(|plot| plot.0 == name).or_no("plot")?);
    let plot = Samples::of(comparison, report.options.margin, by_placement).or_no("plot")?;
    let command = reproduce::comparison(&report.origin, comparison);
    let picture = || picture::with_provenance(&plot, (name, image), &report, &View::of(comparison), command);
    Ok(image.respond(block_in_place(picture)?))
}
