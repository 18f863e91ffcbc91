use axum::extract::{Path, Query, State};
use maud::{Markup, html};
use payoff_coordinator::history::LineFilter;
use payoff_model::history::{History, Line};
use payoff_model::{figures, param};

use crate::plots::history::Timeline;
use crate::plots::{Image, export, figure};
use crate::reply::{Found, Reply};
use crate::{Farm, html};

const PAGE: u32 = 100;
const PLOTTED: usize = 4;
pub const LINE_HEADINGS: [&str; 4] = ["kernel", "variant", "target", "evidence"];

pub fn line_cells(line: &Line) -> Markup {
    html! {
        td { a href={ "/history/" (line.id) } { (line.kernel) " " (param::describe(&line.params)) } }
        td { (line.variant) } td { (line.target) } td { (html::evidence(line.evidence)) }
    }
}

pub fn timeline(history: &History) -> anyhow::Result<Markup> {
    if history.segments.is_empty() {
        return Ok(html! {});
    }
    let file = format!("/history/{}/plot.EXTENSION", history.line.id);
    figure(&Timeline(history), &|id| format!("/comparisons/{id}"), Some(&file))
}

pub async fn timelines(farm: &payoff_coordinator::Coordinator, lines: Vec<i64>) -> anyhow::Result<Markup> {
    let mut plots = Vec::new();
    for line in lines.into_iter().take(PLOTTED) {
        plots.extend(farm.history(line).await?.as_ref().map(timeline).transpose()?);
    }
    Ok(html! { div.panels { @for plot in plots { (plot) } } })
}

pub async fn index(State(farm): Farm, Query(filter): Query<LineFilter>) -> Reply {
    let (lines, series) = (farm.lines(&filter, PAGE).await?, farm.series_names().await?);
    let plots = timelines(&farm, lines.iter().map(|line| line.id).collect()).await?;
    let more = lines
        .get(PAGE as usize - 1)
        .map(|last| html::url("/history", &LineFilter { after: last.id, ..filter.clone() }));
    let rows = html! { @for line in &lines { tr { (line_cells(line)) td { (line.series) } } } };
    let content = html! {
        h1 { "History" }
        @if series.is_empty() {
            p.empty { "No series has been recorded yet. " code { "payoff run sweep.toml --series nightly --revision 22.1.8" } " starts one." }
        } @else {
            form.filters {
                label { "Search" input type="search" name="q" value=(filter.q) placeholder="kernel, target, n=16"; }
                (html::select("Series", "series", "any", &series, &filter.series))
                button { "Filter" }
            }
            (plots)
            @if lines.is_empty() { p.empty { "No line matches." } } @else { (html::table(LINE_HEADINGS.into_iter().chain(["series"]), &rows)) }
            @if let Some(more) = more { p { a href=(more) { "More" } } }
        }
    };
    Ok(html::page("History", "/history", &content))
}

pub async fn page(State(farm): Farm, Path(line): Path<i64>) -> Reply {
    let history = farm.history(line).await?.or_no("line")?;
    let History { line, segments } = &history;
    let cost = |value| figures::cost(value, &line.metric);
    let changes = html! { @for segment in segments { @for change in &segment.changes { tr {
        td {
            (change.from) " → "
            @let level = segment.levels.iter().find(|level| level.revision == change.to);
            a href=[level.map(|level| format!("/comparisons/{}", level.comparison))] { (change.to) }
        }
        td.number { (cost(change.before)) } td.number { (cost(change.after)) }
        td.number { (figures::change(change.after / change.before)) }
        td {
            @if change.same_code { "the code did not change, so the compiler is not the cause" }
            @else if change.is_regression() { span.verdict.slower { "▼ regression" } } @else { span.verdict.faster { "▲ improvement" } }
            @if let Some(revision) = &change.recovered { ", undone in " (revision) }
        }
    } } } };
    let content = html! {
        p.quiet { a href=(html::url("/history", &[("series", &line.series)])) { (line.series) } " › " (line.variant) " on " (line.target) }
        h1 { (line.kernel) " " (param::describe(&line.params)) " " (html::evidence(line.evidence)) }
        div.wide { (timeline(&history)?) }
        @if segments.len() > 1 { p.quiet { "A segment ends where the machine, the sources or the flags changed. Segments are never compared." } }
        @if segments.iter().any(|segment| segment.anchored) {
            p.quiet { "Each revision took turns with the same baseline code, so the machine's drift is divided out." }
        }
        h2 { "Change points" }
        @if changes.0.is_empty() { p.quiet { "None was found." } } @else { (html::table(["revisions", " before", " after", " cost", ""], &changes)) }
    };
    Ok(html::page(&line.kernel, "/history", &content))
}

pub async fn plot(State(farm): Farm, Path((line, file)): Path<(i64, String)>) -> Reply {
    let (_, image) = Image::of(&file).filter(|(name, _)| *name == "plot").or_no("plot")?;
    let history = farm.history(line).await?.filter(|history| !history.segments.is_empty()).or_no("line")?;
    Ok(image.respond(export(&Timeline(&history), image)?))
}
