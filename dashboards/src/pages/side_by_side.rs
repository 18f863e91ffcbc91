//! Two recorded sweeps, or two revisions of a series, beside each other.

use std::sync::Arc;

use anyhow::anyhow;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use maud::{Markup, html};
use payoff_analysis::line_figures::Figure;
use payoff_analysis::side_by_side::{Group, Row, SideBySide, Unmatched};
use payoff_coordinator::Coordinator;
use payoff_model::figures;
use payoff_model::report::{self, Report};
use payoff_model::revision::order_key;
use payoff_model::text::count;
use serde::{Deserialize, Serialize};

use super::lists::{self, brief, moment, test_name};
use crate::reply::{Found, Problem, Reply, free_later};
use crate::{Farm, frame, html};

const PATH: &str = "/side-by-side";
const SIDES: [&str; 2] = ["base", "head"];
/// Shared among the groups, though each gets the least.
const MOST_ROWS: usize = 200;
const LEAST_ROWS: usize = 10;
const SUGGESTED_REVISIONS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    /// With one, `base` and `head` are revisions of it. Without, they are sweeps.
    pub series: String,
    /// If it is empty, whatever came before `head`.
    base: String,
    head: String,
    /// Words that a row's kernel and point must have.
    q: String,
}

pub fn of_revisions(series: &str, [base, head]: [&str; 2]) -> String {
    html::url(PATH, &[("series", series), ("base", base), ("head", head)])
}

/// Those of the chosen series.
type Revisions = [(String, Vec<i64>)];

async fn sweep_ids(farm: &Coordinator, choice: &Choice, revisions: &Revisions) -> Reply<[Vec<i64>; 2]> {
    let (base, head) = (choice.base.trim(), choice.head.trim());
    if choice.series.is_empty() {
        let find = async |name: &str| {
            let which =
                name.parse().map_err(|why| anyhow!("`{name}` is no sweep; {why}, or choose a series"))?;
            farm.resolve(which).await?.or_no("sweep")
        };
        let head = find(head).await?;
        let base = match base {
            "" => farm.sweep_before(head).await?.or_no("earlier sweep of that name; give a base")?,
            name => find(name).await?,
        };
        return Ok([vec![base], vec![head]]);
    }
    let find = |name: &str| {
        let key = order_key(name);
        let place = revisions.iter().position(|(revision, _)| order_key(revision) == key);
        place.or_no(&format!("revision as `{name}` in the series `{}`", choice.series))
    };
    let head = find(head)?;
    let base = if base.is_empty() { head + 1 } else { find(base)? };
    Ok([revisions.get(base).or_no("earlier revision")?.1.clone(), revisions[head].1.clone()])
}

pub async fn load(
    farm: &Arc<Coordinator>,
    choice: &Choice,
    revisions: &Revisions,
) -> Reply<[Vec<Report>; 2]> {
    let read = async |sweeps: Vec<i64>| {
        let first = sweeps[0];
        Some(farm.reports(sweeps).await?)
            .filter(|found| !found.is_empty())
            .or_no(&format!("sweep as {first}"))
    };
    let [base, head] = sweep_ids(farm, choice, revisions).await?;
    Ok(tokio::try_join!(read(base), read(head))?.into())
}

/// A length on one log scale from 1/2 to 2, in no verdict's colour.
fn bar(ratio: f64) -> Markup {
    let length = ratio.log2().clamp(-1.0, 1.0) * 50.0;
    html! { svg.unpaired-bar viewBox="-50 0 100 10" aria-hidden="true" {
        rect x=(format!("{:.1}", length.min(0.0))) y="2" width=(format!("{:.1}", length.abs())) height="6" {}
        rect.zero x="-0.5" width="1" height="10" {}
    } }
}

fn result(comparison: i64, figure: Figure, metric: &str) -> Markup {
    html! { a href={ "/comparisons/" (comparison) } { @match figure {
        Figure::Cost(value) => (figures::cost(value, metric)),
        Figure::Failed(_) => span.failed { "fails" },
    } } }
}

fn row(group: &Group, row: &Row) -> Markup {
    html! { tr {
        td.name { (test_name(row.kernel, row.params, group.evidence)) }
        @for (side, name) in SIDES.iter().enumerate() {
            td.number data-label=(name) { (result(row.comparisons[side], row.figures[side], group.metric)) }
        }
        td.number { @if let Some(ratio) = row.ratio { strong { (figures::change(ratio)) } } }
        td.wide-only { @if let Some(ratio) = row.ratio { (bar(ratio)) } }
        td.wraps.quiet { @match row.figures {
            [_, Figure::Failed(message)] | [Figure::Failed(message), _] => (brief(message)),
            _ if row.same_code => "same machine code",
            _ if row.other_inputs => "other sources or flags",
            _ => {},
        } }
    } }
}

fn both([base, head]: [&str; 2]) -> String {
    if base == head { base.to_owned() } else { format!("{base} → {head}") }
}

fn group(group: &Group, search: &str, most_rows: usize) -> Markup {
    let search = search.to_lowercase();
    let is_found = |row: &&Row| {
        let name =
            || format!(" {} {} ", row.kernel, payoff_model::param::describe(row.params)).to_lowercase();
        let has = |word: &str| {
            name().contains(&if word.contains('=') { format!(" {word} ") } else { word.to_owned() })
        };
        search.split_whitespace().all(has)
    };
    let found = Vec::from_iter(group.rows.iter().filter(is_found));
    let [before, after] =
        group.instruments.each_ref().map(|names| Vec::from_iter(names.iter().cloned()).join(", "));
    html! {
        h2 { (both(group.variants)) " on " (both(group.targets)) ": " (group.metric) " " (html::evidence(group.evidence)) }
        p {
            @if let Some(mean) = group.mean_ratio {
                "Unpaired change in cost: " strong { (figures::change(mean)) } ", as the geometric mean of "
                (count(group.rows.iter().filter_map(|row| row.ratio).count(), "result")) ". "
            }
            span.quiet { "In " (group.evidence.describe()) @if before == after && !before.is_empty() { ", by " (before) } "." }
        }
        @if before != after && !before.is_empty() && !after.is_empty() {
            p.notice { "The base comes from " (before) ", and the head from " (after) ". That alone can change the figures." }
        } @else if group.targets[0] != group.targets[1] {
            p.notice { "These are two different targets. That alone can change the figures." }
        }
        @if found.is_empty() { p.quiet { "No result matches." } } @else {
            (lists::table(["test", " base", " head", " change", "", ""], &html! { @for each in found.iter().take(most_rows) { (row(group, each)) } }))
        }
        @if found.len() > most_rows { p.quiet { "These are the " (most_rows) " largest changes of " (found.len()) ". A search finds the others." } }
    }
}

fn unmatched(side: &str, results: &[Unmatched]) -> Markup {
    let failed = results.iter().filter(|each| matches!(each.figure, Figure::Failed(_)));
    let others = results.iter().filter(|each| matches!(each.figure, Figure::Cost(_)));
    let rows = html! { @for each in failed.clone().chain(others).take(MOST_ROWS / 4) { tr {
        td.name { a href={ "/comparisons/" (each.comparison) } { (test_name(each.kernel, each.params, each.evidence)) } }
        td.wraps { (each.variant) } td.wraps data-label="on" { (each.target) } td { (html::evidence(each.evidence)) }
        td { @if let Figure::Failed(_) = each.figure { span.failed { "fails" } } }
    } } };
    html! { @if !results.is_empty() { details {
        summary {
            "Only in the " (side) ": " (count(results.len(), "result"))
            @if failed.clone().next().is_some() { ", " span.failed { (failed.count()) " failing" } }
        }
        (lists::table(["test", "variant", "target", "evidence", ""], &rows))
    } } }
}

fn origin(side: &str, reports: &[Report]) -> Markup {
    html! { section.card {
        h2 { (side) @if let Some(revision) = &reports[0].revision { ": " (revision) } }
        @for report in reports { p {
            a href={ "/sweeps/" (report.sweep) } { "Sweep " (report.sweep) ", " (report.name) } " " span.quiet { (moment(&report.started)) }
            @if report.state != report::State::Finished { " " span.state { (report.state) } }
        } }
    } }
}

fn results(sides: &[Vec<Report>; 2], search: &str) -> Markup {
    let SideBySide { groups, unmatched: alone } = SideBySide::of([&sides[0], &sides[1]]);
    let most_rows = (MOST_ROWS / groups.len().max(1)).max(LEAST_ROWS);
    html! {
        p.notice {
            strong { "Unpaired. " }
            "These ran at different times and did not take turns, so a change here has no interval and is not a verdict. "
            "For a verdict, run both as variants of one sweep."
        }
        div.sides { (origin("Base", &sides[0])) (origin("Head", &sides[1])) }
        @if groups.is_empty() { p.empty { "The two have no result of the same test in the same kind of evidence." } }
        @for each in &groups { (group(each, search, most_rows)) }
        @for (side, results) in SIDES.iter().zip(&alone) { (unmatched(side, results)) }
    }
}

pub async fn page(State(farm): Farm, Query(choice): Query<Choice>) -> Reply {
    let (series, revisions) = tokio::try_join!(farm.series_names(), farm.revisions(&choice.series))?;
    let (status, body) = if choice.head.trim().is_empty() {
        (
            StatusCode::OK,
            html! { p.empty { "Give two sweeps' ids, or choose a series and give two of its revisions." } },
        )
    } else {
        match load(&farm, &choice, &revisions).await {
            Ok(sides) => {
                let body = results(&sides, &choice.q);
                free_later(sides);
                (StatusCode::OK, body)
            }
            Err(Problem { status, message }) => {
                (status, html! { p.alarm.problem role="alert" { (message) "." } })
            }
        }
    };
    let content = html! {
        h1 { "Side by side" }
        (lists::filters("Show", &html! {
            (html::select("Series", "series", "none: sweeps by id", &series, &choice.series))
            label { "Base" input name="base" value=(choice.base) list="revisions" placeholder="the one before"; }
            label { "Head" input name="head" value=(choice.head) list="revisions" placeholder="id or revision"; }
            label { "Search" input type="search" name="q" value=(choice.q) placeholder="kernel, n=16"; }
            datalist #revisions { @for (name, _) in revisions.iter().take(SUGGESTED_REVISIONS) { option value=(name) {} } }
        }))
        (body)
    };
    Ok((status, frame::page("Side by side", PATH, &content)).into_response())
}
