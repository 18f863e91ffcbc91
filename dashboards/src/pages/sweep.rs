//! A sweep: its findings first, and then what they rest on.

use anyhow::Result;
use axum::extract::{Path, Query, State};
use indexmap::IndexSet;
use maud::{Markup, html};
use payoff_analysis::frame::Frame;
use payoff_analysis::headline::headlines;
use payoff_analysis::policy::cases::{self, Choices};
use payoff_analysis::slice::Slice;
use payoff_coordinator::{Coordinator, Extent};
use payoff_model::finding::Verdict;
use payoff_model::report::{self, Comparison, Report};
use payoff_model::text::count;
use tokio::task::block_in_place;

use super::sweeps::progress;
use crate::plots::curves::Curves;
use crate::plots::heat_map::HeatMap;
use crate::plots::targets::Targets;
use crate::plots::{Image, Plot, figure};
use crate::reply::{Found, Reply};
use crate::view::{HELD, View};
use crate::{Farm, html};

/// Kernel and variant pairs that get plots.
const PLOTTED: usize = 4;
const PLOTTED_IN_A_FILE: usize = 60;

type CodeLinks<'a> = &'a dyn Fn(&Comparison) -> Option<String>;

pub struct SweepPage<'a> {
    pub report: &'a Report,
    pub view: &'a View,
    pub choices: &'a Choices,
    /// In a file, which has no other pages: where a comparison's code is shown.
    pub code_links: Option<CodeLinks<'a>>,
}

impl SweepPage<'_> {
    pub(super) fn is_file(&self) -> bool {
        self.code_links.is_some()
    }

    /// With no baseline, it has no speedup to plot.
    fn is_imported(&self) -> bool {
        self.report.origin.plan().is_none()
    }

    pub(super) fn link(&self, comparison: i64) -> String {
        if self.is_file() { format!("#c{comparison}") } else { format!("/comparisons/{comparison}") }
    }

    pub(super) fn url(&self, view: &View) -> String {
        html::url(&format!("/sweeps/{}", self.report.sweep), view)
    }

    fn figure(&self, plot: &impl Plot, name: &str, view: &View) -> Result<Markup> {
        let file = html::url(&format!("/sweeps/{}/{name}.EXTENSION", self.report.sweep), view);
        figure(plot, &|id| self.link(id), Some(&*file).filter(|_| !self.is_file()))
    }

    fn heading(&self) -> Markup {
        let report = self.report;
        let done = report.comparisons.len() as u64;
        html! {
            h1 { (report.name) }
            p.quiet {
                "Sweep " (report.sweep) ", started " (report.started.replace('T', " ").replace('Z', " UTC"))
                @if let Some(first) = report.comparisons.first().filter(|_| !self.is_imported()) { ", against " strong { (first.baseline) } }
                @if report.origin.is_profile_guided() { ". Built with a profile of each point" }
                @if let Some((series, revision)) = report.series.as_ref().zip(report.revision.as_ref()) { ". Series " (series) " at " (revision) }
                "."
            }
            @if report.state != report::State::Finished {
                p.notice { strong { (report.state) } " " (progress(done, done + report.unfinished as u64)) " What follows is partial." }
            }
            @for obstacle in &report.waiting { p.notice { "Waiting: " (obstacle) } }
        }
    }

    fn controls(&self, first: Option<&Slice<'_>>) -> Markup {
        let (view, rows) = (self.view, &self.report.comparisons);
        let names = |field: fn(&Comparison) -> &String| rows.iter().map(field).collect::<IndexSet<_>>();
        let params: Vec<_> =
            first.iter().flat_map(|slice| slice.x.iter().chain(&slice.y).chain(&slice.others)).collect();
        html! {
            form.filters action={ "/sweeps/" (self.report.sweep) "#where" } {
                (html::select("Kernel", "kernel", "all", names(|each| &each.kernel), view.get("kernel")))
                (html::select("Variant", "variant", "all", names(|each| &each.variant), view.get("variant")))
                (html::select("Target", "target", "all", names(|each| &each.target), view.get("target")))
                @if params.len() > 1 { @for (label, key) in [("Across", "x"), ("Up", "y")] {
                    (html::select(label, key, "automatic", params.iter().map(|param| &param.name), view.get(key)))
                } }
                @for other in first.iter().flat_map(|slice| &slice.others) {
                    @let key = format!("{HELD}{}", other.name);
                    (html::select(&other.name, &key, "", other.values.iter().map(ToString::to_string), view.get(&key)))
                }
                (html::select("List only", "verdict", "all verdicts", Verdict::ALL.iter().map(|verdict| verdict.as_str()), view.get("verdict")))
                button { "Show" }
            }
        }
    }

    /// One kernel and variant, its targets side by side.
    fn panels(&self, targets: &[Slice<'_>]) -> Result<Markup> {
        let (mut maps, mut curves) = (Vec::new(), Vec::new());
        for slice in targets {
            let Comparison { kernel, variant, target, .. } = slice.first;
            let view = self.view.with(&[
                ("kernel", kernel),
                ("variant", variant),
                ("target", target),
                ("verdict", ""),
                ("page", ""),
            ]);
            if let Some(map) = HeatMap::of(slice, self.choices) {
                maps.push(self.figure(&map, "heat-map", &view)?);
            }
            if let Some(plot) = Curves::of(slice) {
                curves.push(html! { div { (self.figure(&plot, "curves", &view)?) ul.quiet { @for flips in plot.crossovers() { li { (flips) } } } } });
            }
        }
        Ok(html! { @if !maps.is_empty() {
            h3 { (targets[0].first.kernel) ": " (targets[0].first.variant) }
            @if targets.len() == 1 { div.panels { @for plot in maps.iter().chain(&curves) { (plot) } } }
            @else { @for plots in [&maps, &curves] { div.panels { @for plot in plots { (plot) } } } }
        } })
    }

    pub fn render(&self) -> Result<Markup> {
        let (report, frame) = (self.report, Frame::of(self.report)?);
        let (slices, pairs) =
            self.view.slices(&frame, if self.is_file() { PLOTTED_IN_A_FILE } else { PLOTTED })?;
        Ok(html! {
            div #live data-live[report.state == report::State::Running] {
                (self.heading())
                (self.problems(Verdict::Wrong))
                ul.headlines { @for headline in headlines(report, &frame)? {
                    li { (html::evidence(headline.evidence)) a href=(self.link(headline.telling)) { (headline.sentence) } }
                } }
                (self.problems(Verdict::Failed))
                @if frame.is_empty() { p.empty { "No comparison has a result." } }
                @else if self.is_imported() { (self.comparisons(&self.view.select(&frame)?)?) }
                @else {
                    h2 { "Targets side by side" }
                    div.panels {
                        @if let Some(plot) = Targets::of(report) { (self.figure(&plot, "targets", &View::default())?) }
                        (self.kernels(&frame)?)
                    }
                    h2 #where { "Where it pays off" }
                    @if !self.is_file() { (self.controls(slices.first().and_then(|targets| targets.first()))) }
                    @for targets in &slices { (self.panels(targets)?) }
                    @if pairs > slices.len() { p.quiet { "No plots for " (count(pairs - slices.len(), "more pair")) " of kernel and variant; choose one to see it." } }
                    (self.comparisons(&self.view.select(&frame)?)?)
                }
            }
        })
    }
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
    let content =
        block_in_place(|| SweepPage { report: &report, view: &view, choices, code_links: None }.render())?;
    Ok(html::page(&report.name, "/", &content))
}

pub async fn plot(
    State(farm): Farm,
    Path((which, file)): Path<(String, String)>,
    Query(view): Query<View>,
) -> Reply {
    let ((name, image), report) = (Image::of(&file).or_no("plot")?, load(&farm, &which).await?);
    let choices = choices(&farm, &report).await?;
    Ok(image.respond(block_in_place(|| view.plot(&report, &choices, name, image))?))
}
