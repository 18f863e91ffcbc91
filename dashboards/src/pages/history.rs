use std::cmp::Reverse;
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use maud::{Markup, html};
use payoff_coordinator::Coordinator;
use payoff_coordinator::history::LineFilter;
use payoff_model::history::{Change, History, Line};
use payoff_model::revision::order_key;
use payoff_model::{figures, param};

use super::lists::{self, brief, test_name};
use super::side_by_side;
use crate::plots::history::Timeline;
use crate::plots::{Image, export, figure};
use crate::reply::{Found, Reply};
use crate::{Farm, frame, html};

const PAGE: u32 = 100;
const PLOTTED: usize = 4;
pub const LINE_HEADINGS: [&str; 4] = ["test", "variant", "target", "metric"];

pub fn line_cells(line: &Line) -> Markup {
    html! {
        td.name { a href={ "/history/" (line.id) } { (test_name(&line.kernel, &line.params, line.evidence)) } }
        td.wraps { (line.variant) } td.wraps data-label="on" { (line.target) }
        td { (line.metric) " " (html::evidence(line.evidence)) }
    }
}

fn timeline(history: &History) -> anyhow::Result<Markup> {
    if history.segments.is_empty() {
        return Ok(html! {});
    }
    let file = format!("/history/{}/plot.EXTENSION", history.line.id);
    figure(&Timeline(history), &|id| format!("/comparisons/{id}"), Some(&file))
}

/// Of the first few lines, each read and drawn on a task of its own.
pub async fn timelines(farm: &Arc<Coordinator>, lines: impl Iterator<Item = i64>) -> anyhow::Result<Markup> {
    let draw = |line| {
        let farm = farm.clone();
        tokio::spawn(async move { farm.history(line).await?.as_ref().map(timeline).transpose() })
    };
    let mut plots = Vec::new();
    for task in Vec::from_iter(lines.take(PLOTTED).map(draw)) {
        plots.extend(task.await??);
    }
    Ok(html! { div.panels.timelines { @for plot in plots { (plot) } } })
}

pub async fn index(State(farm): Farm, Query(filter): Query<LineFilter>) -> Reply {
    let (mut lines, series) = (farm.lines(&filter, PAGE + 1).await?, farm.series_names().await?);
    let more = lists::cut_to_page(&mut lines, PAGE)
        .map(|last| html::url("/history", &LineFilter { after: last.id, ..filter.clone() }));
    let plots = timelines(&farm, lines.iter().map(|line| line.id)).await?;
    let rows = html! { @for line in &lines { tr { (line_cells(line)) td.wraps data-label="series" { (line.series) } } } };
    let content = html! {
        h1 { "History" }
        @if series.is_empty() {
            p.empty { "No series has been recorded yet. " code { "payoff run sweep.toml --series nightly --revision 22.1.8" } " starts one." }
        } @else {
            (lists::filters("Filter", &html! {
                label { "Search" input type="search" name="q" value=(filter.q) placeholder="kernel, target, n=16"; }
                (html::select("Series", "series", "any", &series, &filter.series))
            }))
            (plots)
            @if lines.is_empty() { p.empty { "No line matches." } } @else { (lists::table(LINE_HEADINGS.into_iter().chain(["series"]), &rows)) }
            @if let Some(more) = more { p { a href=(more) { "More" } } }
        }
    };
    Ok(frame::page("History", "/history", &content))
}

fn change(line: &Line, change: &Change) -> Markup {
    let Change { from, to, before, after, within, .. } = change;
    html! { tr {
        td.name { a href=(side_by_side::of_revisions(&line.series, [from, to])) { (from) " → " (to) } }
        td.number data-label="before" { (figures::cost(*before, &line.metric)) }
        td.number data-label="after" { (figures::cost(*after, &line.metric)) }
        td.number { strong { (figures::change(after / before)) } }
        td.wraps {
            @if change.same_code { "the code did not change, so the compiler is not the cause" }
            @else if change.is_regression() { span.slower { "regression" } } @else { span.faster { "improvement" } }
            @if let Some(revision) = &change.recovered { ", undone in " (revision) }
            @if within.each_ref() != [from, to] { span.quiet { "; noise allows " (within[0]) " → " (within[1]) } }
        }
    } }
}

/// Every result, the latest revision first.
fn values(History { line, segments, failures }: &History) -> Markup {
    let mut rows = Vec::new();
    for (number, segment) in (1..).zip(segments) {
        let earlier = [None].into_iter().chain(segment.levels.iter().map(Some));
        rows.extend(segment.levels.iter().zip(earlier).map(|(level, earlier)| {
            let cells = html! {
                td.number { (figures::cost(level.value, &line.metric)) }
                td.number.quiet { @if let Some(earlier) = earlier { (figures::change(level.value / earlier.value)) } }
                td.quiet { @if segments.len() > 1 { "segment " (number) } }
            };
            (&level.revision, level.comparison, cells)
        }));
    }
    rows.extend(failures.iter().map(|run| {
        (
            &run.revision,
            run.comparison,
            html! { td.number.failed { "fails" } td {} td.wraps { (brief(&run.message)) } },
        )
    }));
    rows.sort_by_cached_key(|(revision, comparison, _)| Reverse((order_key(revision), *comparison)));
    let rows = html! { @for (revision, comparison, cells) in rows {
        tr { td.wraps { a href={ "/comparisons/" (comparison) } { (revision) } } (cells) }
    } };
    lists::table(["revision", " cost", " from the one before", ""], &rows)
}

pub async fn page(State(farm): Farm, Path(line): Path<i64>) -> Reply {
    let history = farm.history(line).await?.or_no("line")?;
    let History { line, segments, failures } = &history;
    let changes =
        html! { @for each in segments.iter().flat_map(|segment| &segment.changes) { (change(line, each)) } };
    let last_figure =
        segments.iter().filter_map(|segment| Some(order_key(&segment.levels.last()?.revision))).max();
    let still_failing = failures.iter().find(|run| Some(order_key(&run.revision)) >= last_figure);
    let name = test_name(&line.kernel, &line.params, line.evidence);
    let content = html! {
        p.crumbs {
            a href=(html::url("/history", &[("series", &line.series)])) { (line.series) }
            " › " (line.variant) " on " (line.target) " › " (line.metric)
        }
        h1.named { (name) " " (html::evidence(line.evidence)) }
        @if brief(&line.kernel) != line.kernel { details { summary { "The whole name" } pre { (line.kernel) " " (param::describe(&line.params)) } } }
        @if let Some(run) = still_failing {
            p.alarm { "It has failed since " a href={ "/comparisons/" (run.comparison) } { (run.revision) } ": " (brief(&run.message)) }
        }
        div.wide.timelines { (timeline(&history)?) }
        @if segments.len() > 1 { p.quiet { "A segment ends where the machine, the sources or the flags changed. Segments are never compared." } }
        @if segments.iter().any(|segment| segment.anchored) {
            p.quiet { "Each revision took turns with the same baseline code, so the machine's drift is divided out." }
        }
        h2 { "Change points" }
        @if changes.0.is_empty() { p.quiet { "None was found." } } @else { (lists::table(["revisions", " before", " after", " cost", ""], &changes)) }
        h2 { "Values" }
        div #values { (values(&history)) }
    };
    Ok(frame::page(&name, "/history", &content))
}

pub async fn plot(State(farm): Farm, Path((line, file)): Path<(i64, String)>) -> Reply {
    let (_, image) = Image::of(&file).filter(|(name, _)| *name == "plot").or_no("plot")?;
    let history = farm.history(line).await?.filter(|history| !history.segments.is_empty()).or_no("line")?;
    Ok(image.respond(export(&Timeline(&history), image)?))
}
