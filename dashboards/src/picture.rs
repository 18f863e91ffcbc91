//! One of a sweep's plots as a file for a review thread, with what was compared and how to run that again.

use anyhow::{Context, Result, bail};
use payoff_analysis::frame::Frame;
use payoff_analysis::group::{self, Group};
use payoff_analysis::policy::cases::Choices;
use payoff_analysis::reproduce;
use payoff_model::report::Report;
use payoff_model::text::unknown;

use crate::facts::{self, Fact};
use crate::plots::curves::Curves;
use crate::plots::forest::Forest;
use crate::plots::heat_map::HeatMap;
use crate::plots::panel::Panel;
use crate::plots::{Image, Picture, Plot, export_with_notes};
use crate::view::{self, View};

pub const PLOTS: [&str; 4] = ["heat-map", "curves", "targets", "programs"];

/// `shown` is the part of the sweep that the plot shows, and `command` runs that again.
pub fn with_provenance(
    plot: &impl Plot,
    (name, image): (&str, Image),
    report: &Report,
    shown: &View,
    command: Option<String>,
) -> Result<Picture> {
    let mut notes = Vec::from_iter(facts::of(report, shown).iter().map(Fact::line));
    notes.extend(command.map(|command| format!("Reproduce: {command}")));
    notes.push(format!(
        "payoff sweep {}, {}: {}",
        report.sweep,
        report.started.replace('T', " ").replace('Z', " UTC"),
        report.name
    ));
    if report.unfinished > 0 {
        notes.push(format!(
            "The sweep is {}, and {} of its comparisons have no result.",
            report.state, report.unfinished
        ));
    }
    let parts = shown.chosen().into_iter().map(|(_, name)| name + " ").collect::<String>();
    export_with_notes(plot, image, &format!("sweep {} {parts}{name}", report.sweep), &notes)
}

/// The plot that suits a sweep, unless one is asked for.
pub fn usual_plot(report: &Report) -> &'static str {
    let has_points = report.comparisons.iter().any(|each| !each.params.is_empty());
    if group::has_programs(report) && !has_points { "programs" } else { "heat-map" }
}

/// All but `targets` show the first variant and target in view, and the first two the first kernel.
pub fn of_sweep(report: &Report, view: &View, choices: &Choices, file: (&str, Image)) -> Result<Picture> {
    let command = |shown: &View| reproduce::part(&report.origin, &shown.chosen());
    let plot = file.0;
    match plot {
        "targets" | "programs" => {
            let part = view.part_of(report)?;
            let mut groups = Group::all(&part);
            groups.retain(|group| !group.comparisons.is_empty() && group.evidence().is_paired());
            let first = groups.first().context("no comparison has a figure")?;
            let (forest, shown) = if plot == "targets" {
                (Forest::of_targets(&part, &groups), view.clone())
            } else {
                let shown = view.with(&[("variant", first.variant), ("target", &first.target.name)]);
                (Forest::of_programs(&part, first), shown)
            };
            let forest =
                forest.context("no code changed, so there is nothing to plot")?.warning_of(report, &shown);
            with_provenance(&forest, file, report, &shown, command(&shown))
        }
        "heat-map" | "curves" => {
            // All its targets, so that each one's picture has the same scales.
            let pairs = view::pairs(&view.with(&[("target", "")]).select(&Frame::of(report)?)?)?;
            let mut panels = pairs.iter().flat_map(|pair| Panel::side_by_side(report, pair, &view.choice()));
            let panel = panels.find(|panel| view.admits("target", &panel.slice.first.target));
            let panel = panel.context("no kernel in view both ran and has a parameter that varies")?;
            let shown = View::of(panel.slice.first);
            if plot == "curves" {
                let curves = Curves::of(&panel).context("curves need a numeric parameter that varies")?;
                return with_provenance(&curves, file, report, &shown, command(&shown));
            }
            let map = HeatMap::of(&panel, choices).context("a heat map needs a parameter that varies")?;
            with_provenance(&map, file, report, &shown, command(&shown))
        }
        _ => bail!(unknown("plot", plot, &PLOTS)),
    }
}
