//! A sweep: what was compared, its faults, its findings, and then what they rest on.

mod context;
mod faults;
mod findings;
mod kernels;
mod list;
mod points;
mod programs;
mod rankings;

use anyhow::Result;
use axum::extract::{Path, Query, State};
use maud::{Markup, html};
use payoff_analysis::frame::Frame;
use payoff_analysis::policy::cases::{self, Choices};
use payoff_analysis::{ranking, reproduce};
use payoff_coordinator::{Coordinator, Extent};
use payoff_model::report::{self, Report};
use tokio::task::block_in_place;

pub use self::context::{Medium, SweepPage};
use super::result;
use super::sweeps::progress;
use crate::plots::Image;
use crate::reply::{Found, Reply, free_later};
use crate::view::View;
use crate::{Farm, facts, frame, picture};

fn heading(page: &SweepPage<'_>) -> Markup {
    let report = page.report;
    let done = report.comparisons.len() as u64;
    html! { header #heading {
        p.crumbs {
            "Sweep " (report.sweep) " · " (report.started.replace('T', " ").replace('Z', " UTC"))
            @if let Some((series, revision)) = report.series.as_ref().zip(report.revision.as_ref()) { " · series " (series) " at " (revision) }
            @if let Medium::Site = page.medium { " · " a href={ "/side-by-side?head=" (report.sweep) } { "beside another sweep" } }
        }
        h1 { (report.name) }
        @if report.state != report::State::Finished {
            p.notice { strong { (report.state) } " " (progress(done, done + report.unfinished as u64)) " What follows is partial." }
        }
        @for obstacle in &report.waiting { p.notice { "Waiting: " (obstacle) } }
    } }
}

/// `scope` says what a file leaves out. Each part has an id, by which `live.js` knows it again.
pub fn render(page: &SweepPage<'_>, scope: &Markup) -> Result<Markup> {
    let (report, frame) = (page.report, Frame::of(page.report)?);
    let (groups, selected) = (ranking::telling_groups(report), page.view.select(&frame)?);
    // On the site, the filter narrows only the plots and the list.
    let whole = match page.medium {
        Medium::Site => &View::default(),
        Medium::File { .. } => page.view,
    };
    let [programs, compiler] = programs::render(page, &groups);
    let is_paired = report.origin.plan().is_some();
    let has_points = is_paired && report.comparisons.iter().any(|each| !each.params.is_empty());
    Ok(html! {
        div #live data-live[report.state == report::State::Running] {
            (heading(page))
            (scope)
            (facts::render(&facts::of(report, whole)))
            (faults::render(page))
            @if groups.is_empty() { p.empty #empty { "No comparison has a result." } } @else { (findings::render(page, &groups)) }
            (rankings::render(page)?)
            @if is_paired && !frame.is_empty() { (kernels::render(page, &frame, &groups)?) }
            (programs)
            @if has_points {
                section #where { h2 { "Point by point" } (list::filter(page)) (points::render(page, &selected)?) }
            }
            (compiler)
            @if let Some(command) = reproduce::part(&report.origin, &whole.chosen()) {
                section #reproduce { h2 { "Reproduce" } (result::command(report, &command)) }
            }
            @if !frame.is_empty() { (list::render(page, &selected, &html! { @if !has_points { div #where { (list::filter(page)) } } })?) }
        }
    })
}

pub async fn load(farm: &Coordinator, which: &str) -> Reply<Report> {
    farm.report(which.parse().ok().or_no("sweep")?, Extent::Findings).await?.or_no("sweep")
}

async fn choices(farm: &Coordinator, report: &Report) -> Result<Choices> {
    farm.policy_from(report.sweep)
        .await?
        .map_or_else(|| Ok(Choices::new()), |policy| cases::choices(&policy, report))
}

pub async fn page(State(farm): Farm, Path(which): Path<String>, Query(view): Query<View>) -> Reply {
    let report = load(&farm, &which).await?;
    let choices = &choices(&farm, &report).await?;
    let page = SweepPage { report: &report, view: &view, choices, medium: Medium::Site };
    let content = block_in_place(|| render(&page, &html! {}))?;
    let response = frame::page(&report.name, "/", &content);
    free_later(report);
    Ok(response)
}

pub async fn plot(
    State(farm): Farm,
    Path((which, file)): Path<(String, String)>,
    Query(view): Query<View>,
) -> Reply {
    let ((name, image), report) = (Image::of(&file).or_no("plot")?, load(&farm, &which).await?);
    let choices = choices(&farm, &report).await?;
    let picture = block_in_place(|| picture::of_sweep(&report, &view, &choices, (name, image)))?;
    free_later(report);
    Ok(image.respond(picture))
}
