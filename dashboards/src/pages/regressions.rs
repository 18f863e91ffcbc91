use axum::Form;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use payoff_coordinator::Coordinator;
use payoff_coordinator::history::{Decision, RegressionFilter};
use payoff_model::regression::{Action, Affected, Harm, Regression, Standing, Triage};
use payoff_model::revision::short_name;
use payoff_model::text::count;
use serde::Deserialize;

use super::history::{LINE_HEADINGS, line_cells, timelines};
use super::lists::{self, brief, moment, some_of};
use super::side_by_side;
use crate::reply::{Found, Reply};
use crate::{Farm, frame, html};

const PAGE: u32 = 50;
const MOST_AFFECTED: u32 = 500;
const MOST_NAMES: usize = 4;

/// Only a web address becomes a link.
fn bug(bug: &str) -> Markup {
    let address = bug.strip_prefix("https://").or(bug.strip_prefix("http://"));
    html! { a href=[address.map(|_| bug)] rel="noreferrer" { (address.unwrap_or(bug)) } }
}

fn state(state: Triage) -> Markup {
    html! { span.state.(state.as_str()) { (state) } }
}

fn harm(harm: &Harm) -> Markup {
    html! { strong.(if matches!(harm, Harm::Failure(_)) { "failed" } else { "slower" }) { (harm) } }
}

fn row(regression: &Regression) -> Markup {
    let cause = regression.cause_of_state().filter(|_| regression.state.is_hidden());
    html! { tr {
        td.number.quiet.wide-only { (regression.id) }
        td.name { a href={ "/regressions/" (regression.id) } { (short_name(&regression.from)) " → " (short_name(&regression.to)) } }
        td.number { @if let Some(worst) = regression.affected.first() { (harm(&worst.harm)) " " (html::evidence(worst.line.evidence)) } }
        td.name { (some_of(&regression.kernels, MOST_NAMES)) }
        td.wraps.roomy data-label="on" { (some_of(&regression.targets, MOST_NAMES)) }
        td.number data-label="lines" { (regression.lines) }
        td.wraps data-label="series" { (regression.series) }
        td.wraps.roomy { (state(regression.state)) @if let Some(cause) = cause { " " small.quiet { (brief(&cause.note)) } } }
        td.wraps { @if let Some(link) = &regression.bug { (bug(link)) } }
    } }
}

pub async fn index(State(farm): Farm, Query(filter): Query<RegressionFilter>) -> Reply {
    let (mut regressions, series) =
        (farm.regressions(&filter, PAGE + 1, 1).await?, farm.series_names().await?);
    let older = lists::cut_to_page(&mut regressions, PAGE)
        .map(|last| html::url("/regressions", &RegressionFilter { before: Some(last.id), ..filter.clone() }));
    let headings = [" id", "revisions", " worst", "kernels", "targets", " lines", "series", "state", "bug"];
    let content = html! {
        h1 { "Regressions" }
        (lists::filters("Filter", &html! {
            (html::select("Series", "series", "any", &series, &filter.series))
            label.check { input type="checkbox" name="all" value="true" checked[filter.all]; "Muted and closed too" }
        }))
        @if regressions.is_empty() { p.empty { @if filter.all { "No regression has been found." } @else { "No regression is open." } } }
        @else { (lists::table(headings, &html! { @for each in &regressions { (row(each)) } })) }
        @if let Some(older) = older { p { a href=(older) { "Older" } } }
    };
    Ok(frame::page("Regressions", "/regressions", &content))
}

pub async fn load(farm: &Coordinator, id: i64) -> Reply<Regression> {
    let filter = RegressionFilter { id: Some(id), ..RegressionFilter::default() };
    farm.regressions(&filter, 1, MOST_AFFECTED).await?.pop().or_no("regression")
}

/// The states that a person can put it in. Nothing can be said of one that its results have closed.
fn verbs(regression: &Regression) -> impl Iterator<Item = (Triage, &'static str)> {
    let has_ended = regression.state == Triage::Closed
        && regression.cause_of_state().is_none_or(|cause| cause.by.is_none());
    let all = [
        (Triage::Acknowledged, "Acknowledge"),
        (Triage::Muted, "Mute"),
        (Triage::Closed, "Close"),
        (Triage::Open, "Reopen"),
    ];
    all.into_iter().filter(move |(state, _)| !has_ended && *state != regression.state)
}

fn controls(regression: &Regression) -> Markup {
    let barred = frame::viewer().filter(|viewer| !viewer.may_triage());
    html! { form.triage method="post" autocomplete="off" {
        fieldset.filters disabled[barred.is_some()] {
            input type="hidden" name="bug_shown" value=(regression.bug.as_deref().unwrap_or_default());
            input type="hidden" name="lines_shown" value=(regression.lines);
            div.together {
                label { "Bug" input name="bug" value=[&regression.bug] placeholder="https://…" maxlength="200" size="36"; }
                button formnovalidate { "Save" }
            }
            @if verbs(regression).next().is_some() {
                label { "Reason" input name="reason" placeholder="needed to close" maxlength="1000" size="30" required; }
            }
            div.together { @for (state, verb) in verbs(regression) {
                button name="state" value=(state) formnovalidate[state != Triage::Closed] { (verb) }
            } }
        }
        @if let Some(viewer) = barred {
            p.quiet { "Triage needs a token with the role " code { "submit" } ", and yours has " code { (viewer.role) } "." }
        }
    } }
}

fn affected(Affected { line, harm: what, standing }: &Affected) -> Markup {
    html! { tr {
        (line_cells(line))
        td.number { (harm(what)) }
        td.wraps.roomy {
            @match standing {
                Standing::Stands => "not recovered",
                Standing::Recovered(revision) => { "recovered in " (revision) },
                Standing::Unconfirmed => "further results show no step",
            }
            @if let Harm::Failure(message) = what { small.quiet { (brief(message)) } }
        }
    } }
}

fn log(regression: &Regression) -> Markup {
    let rows = html! { @for event in regression.events.iter().rev() { tr {
        td.quiet { (moment(&event.at)) } td { (event.action) } td.wraps data-label="by" { (event.author()) }
        td.name { @if event.action == Action::Linked { (bug(&event.note)) } @else { (event.note) } }
    } } };
    html! { @if !regression.events.is_empty() { h2 { "Log" } div #log { (lists::table(["when (UTC)", "what", "by", ""], &rows)) } } }
}

pub async fn page(State(farm): Farm, Path(id): Path<i64>) -> Reply {
    let regression = load(&farm, id).await?;
    let Regression { series, from, to, lines, kernels, targets, .. } = &regression;
    let plots = timelines(&farm, regression.affected.iter().map(|each| each.line.id)).await?;
    let title = format!("{from} → {to}");
    let fails = regression.affected.iter().any(|each| matches!(each.harm, Harm::Failure(_)));
    let content = html! {
        p.crumbs { "Regression " (id) " in " a href=(html::url("/regressions", &[("series", series)])) { (series) } }
        h1 { (title) " " (state(regression.state)) }
        p {
            @if *lines > 0 {
                (count(*lines, "line")) " in " (count(kernels.len(), "kernel")) (if fails { " began to fail" } else { " got worse" })
                ", on " (some_of(targets, MOST_NAMES)) ". "
            }
            @if let Some(link) = &regression.bug { "Bug: " (bug(link)) " · " }
            a href=(side_by_side::of_revisions(series, [from, to])) { "Both revisions side by side" }
        }
        @if let Some(cause) = regression.cause_of_state() { p.notice.problem #cause { (cause) } }
        @if let Some(other) = regression.merged_into { p { a href={ "/regressions/" (other) } { "Go to regression " (other) } } }
        @else { (controls(&regression)) }
        (plots)
        @if *lines > 0 {
            h2 { "Lines" }
            (lists::table(LINE_HEADINGS.into_iter().chain([" cost", "since"]), &html! { @for each in &regression.affected { (affected(each)) } }))
        }
        @if *lines > regression.affected.len() { p.quiet { "These are the worst " (regression.affected.len()) "." } }
        (log(&regression))
    };
    Ok(frame::page(&title, "/regressions", &content))
}

#[derive(Deserialize)]
pub struct Sent {
    state: Option<Triage>,
    reason: Option<String>,
    bug: Option<String>,
    bug_shown: Option<String>,
    lines_shown: Option<usize>,
}

pub async fn triage(State(farm): Farm, Path(id): Path<i64>, Form(sent): Form<Sent>) -> Reply {
    let Sent { state, reason, bug, bug_shown, lines_shown } = sent;
    // A field that was left as it was shown must not undo what somebody else has put there since.
    let bug = bug.filter(|bug| Some(bug) != bug_shown.as_ref());
    farm.triage(id, &Decision { state, reason, bug, lines_seen: lines_shown }, frame::viewer()).await?;
    Ok(Redirect::to(&format!("/regressions/{id}")).into_response())
}
