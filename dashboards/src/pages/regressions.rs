use axum::Form;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use payoff_coordinator::Coordinator;
use payoff_coordinator::history::RegressionFilter;
use payoff_model::figures;
use payoff_model::history::{Regression, Triage};
use payoff_model::text::count;
use serde::Deserialize;

use super::history::{LINE_HEADINGS, line_cells, timelines};
use crate::reply::{Found, Reply};
use crate::{Farm, html};

const PAGE: u32 = 50;
const MOST_AFFECTED: u32 = 500;
const MOST_KERNELS: usize = 6;

/// Only a web address becomes a link.
fn bug(regression: &Regression) -> Markup {
    html! { @if let Some(bug) = &regression.bug {
        a href=[(bug.starts_with("https://") || bug.starts_with("http://")).then_some(bug)] rel="noreferrer" { (bug) }
    } }
}

fn row(regression: &Regression) -> Markup {
    let kernels = &regression.kernels;
    html! { tr {
        td { a href={ "/regressions/" (regression.id) } { (regression.from) " → " (regression.to) } }
        td { (regression.series) }
        td.number { @if let Some(worst) = regression.affected.first() { (figures::change(worst.ratio)) " " (html::evidence(worst.line.evidence)) } }
        td.wraps {
            (kernels[..kernels.len().min(MOST_KERNELS)].join(", "))
            @if kernels.len() > MOST_KERNELS { " and " (kernels.len() - MOST_KERNELS) " more" }
        }
        td.number { (regression.lines) }
        td { span.state.(regression.state.as_str()) { (regression.state) } }
        td.wraps { (bug(regression)) }
    } }
}

pub async fn index(State(farm): Farm, Query(filter): Query<RegressionFilter>) -> Reply {
    let (regressions, series) = (farm.regressions(&filter, PAGE, 1).await?, farm.series_names().await?);
    let last = regressions.get(PAGE as usize - 1);
    let older = last
        .map(|last| html::url("/regressions", &RegressionFilter { before: Some(last.id), ..filter.clone() }));
    let content = html! {
        h1 { "Regressions" }
        form.filters {
            (html::select("Series", "series", "any", &series, &filter.series))
            label.check { input type="checkbox" name="all" value="true" checked[filter.all]; "Muted and closed too" }
            button { "Filter" }
        }
        @if regressions.is_empty() { p.empty { "No regression is open." } } @else {
            (html::table(["revisions", "series", " worst cost", "kernels", " lines", "state", "bug"], &html! { @for each in &regressions { (row(each)) } }))
        }
        @if let Some(older) = older { p { a href=(older) { "Older" } } }
    };
    Ok(html::page("Regressions", "/regressions", &content))
}

pub async fn load(farm: &Coordinator, id: i64) -> Reply<Regression> {
    let filter = RegressionFilter { id: Some(id), ..RegressionFilter::default() };
    farm.regressions(&filter, 1, MOST_AFFECTED).await?.pop().or_no("regression")
}

pub async fn page(State(farm): Farm, Path(id): Path<i64>) -> Reply {
    let regression = load(&farm, id).await?;
    let plots = timelines(&farm, regression.affected.iter().map(|each| each.line.id).collect()).await?;
    let title = format!("{} → {}", regression.from, regression.to);
    let rows = html! { @for each in &regression.affected { tr {
        (line_cells(&each.line)) td.number { (figures::change(each.ratio)) } td { (each.recovered.as_deref().unwrap_or("not yet")) }
    } } };
    let content = html! {
        p.quiet { "Regression " (id) " in " (regression.series) }
        h1 { (title) " " span.state.(regression.state.as_str()) { (regression.state) } }
        p { (count(regression.lines, "line")) " in " (count(regression.kernels.len(), "kernel")) " got worse. " (bug(&regression)) }
        form.filters method="post" {
            label { "Bug" input name="bug" value=[&regression.bug] placeholder="https://…" maxlength="200" size="40"; }
            button { "Save" }
            @for (state, verb) in [(Triage::Acknowledged, "Acknowledge"), (Triage::Muted, "Mute"), (Triage::Open, "Reopen")] {
                @if ![state, Triage::Closed].contains(&regression.state) { button name="state" value=(state) { (verb) } }
            }
        }
        (plots)
        (html::table(LINE_HEADINGS.into_iter().chain([" cost", "recovered"]), &rows))
        @if regression.lines > regression.affected.len() { p.quiet { "These are the worst " (regression.affected.len()) "." } }
    };
    Ok(html::page(&title, "/regressions", &content))
}

#[derive(Deserialize)]
pub struct Decision {
    state: Option<Triage>,
    bug: Option<String>,
}

pub async fn triage(State(farm): Farm, Path(id): Path<i64>, Form(decision): Form<Decision>) -> Reply {
    farm.triage(id, decision.state, decision.bug.as_deref()).await?;
    Ok(Redirect::to(&format!("/regressions/{id}")).into_response())
}
