use axum::extract::{Query, State};
use maud::{Markup, html};
use payoff_coordinator::listing::SweepFilter;
use payoff_model::finding::Verdict;
use payoff_model::report::{self, Summary};

use super::lists::{self, moment};
use crate::reply::Reply;
use crate::{Farm, frame, html};

const PAGE: u32 = 50;

pub fn progress(done: u64, all: u64) -> Markup {
    html! { progress value=(done) max=(all) {} " " (done) "/" (all) }
}

fn row(sweep: &Summary) -> Markup {
    let count = |verdict: Verdict| sweep.verdicts.get(verdict.as_str());
    let mut verdicts = Verdict::ALL.to_vec();
    verdicts.sort_by_key(|verdict| !verdict.is_broken());
    html! {
        tr {
            td.number.quiet.wide-only { (sweep.sweep) }
            td.name { a href={ "/sweeps/" (sweep.sweep) } { (sweep.name) } }
            td.wraps { @for verdict in verdicts { @if let Some(count) = count(verdict) {
                span.verdict.(verdict.as_str()) { (html::mark(verdict)) " " (count) " " (verdict) } " "
            } } }
            td { @if sweep.state == report::State::Running { (progress(sweep.done(), sweep.comparisons())) } @else { (sweep.state) } }
            td.wraps { @if let Some(series) = &sweep.series {
                a href=(html::url("/history", &[("series", series)])) { (series) } " " (sweep.revision.as_deref().unwrap_or_default())
            } }
            td.wraps data-label="by" { (sweep.submitter.as_deref().unwrap_or("local")) }
            td.quiet { (moment(&sweep.started)) }
        }
    }
}

pub async fn page(State(farm): Farm, Query(filter): Query<SweepFilter>) -> Reply {
    let (mut sweeps, series) = (farm.list(&filter, PAGE + 1).await?, farm.series_names().await?);
    let is_filtered = !html::url("", &filter).is_empty();
    let older = lists::cut_to_page(&mut sweeps, PAGE)
        .map(|last| html::url("/", &SweepFilter { before: Some(last.sweep), ..filter.clone() }));
    let content = html! {
        h1 { "Sweeps" }
        (lists::filters("Filter", &html! {
            label { "Search" input type="search" name="q" value=(filter.q) placeholder="name, kernel, variant, target" size="28"; }
            (html::select("State", "state", "any", report::State::ALL.iter().map(|state| state.as_str()), &filter.state))
            (html::select("With a verdict", "verdict", "any", Verdict::ALL.iter().map(|verdict| verdict.as_str()), &filter.verdict))
            (html::select("Series", "series", "any", &series, &filter.series))
        }))
        div #live data-live {
            @if !sweeps.is_empty() {
                (lists::table([" id", "sweep", "verdicts", "state", "series", "by", "started (UTC)"], &html! { @for sweep in &sweeps { (row(sweep)) } }))
            } @else if is_filtered {
                p.empty { "No sweep matches. " a href="/" { "Show all" } }
            } @else {
                p.empty { "No sweep has been recorded yet. " code { "payoff init && payoff run sweep.toml" } " records one." }
            }
            @if let Some(older) = older { p { a href=(older) { "Older sweeps" } } }
        }
    };
    Ok(frame::page("Sweeps", "/", &content))
}
