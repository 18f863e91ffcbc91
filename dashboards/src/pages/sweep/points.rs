//! Each kernel and variant's plots, with its targets side by side and the controls of its own parameters.

use anyhow::Result;
use maud::{Markup, html};
use payoff_analysis::frame::Frame;
use payoff_analysis::group::worse_first;
use payoff_analysis::slice::Slice;
use payoff_model::param;
use payoff_model::text::count;

use super::context::{Medium, SweepPage};
use crate::html;
use crate::plots::curves::Curves;
use crate::plots::heat_map::HeatMap;
use crate::plots::panel::Panel;
use crate::plots::{Plot, inline};
use crate::view::{self, HELD, View};

/// The points that a page draws. Each takes some 300 bytes.
const MOST_POINTS: usize = 6000;

/// Sending them chooses their kernel, since another's parameters are others.
fn controls(page: &SweepPage<'_>, slice: &Slice<'_>) -> Markup {
    let params = Vec::from_iter(slice.x.iter().chain(&slice.y).chain(&slice.others).map(|param| &param.name));
    let Some(action) = page.url("", &View::default()).filter(|_| params.len() > 1) else { return html! {} };
    let chosen = page.view.with(&[("kernel", &slice.first.kernel)]).chosen();
    html! { form.filters action={ (action) "#where" } autocomplete="off" {
        @for (key, name) in chosen { input type="hidden" name=(key) value=(name); }
        @for (label, key, axis) in [("Across", "x", &slice.x), ("Up", "y", &slice.y)] {
            (html::select(label, key, "", &params, axis.as_ref().map_or("", |axis| &axis.name)))
        }
        @for other in &slice.others {
            @let values = other.values.iter().map(ToString::to_string);
            (html::select(&other.name, &format!("{HELD}{}", other.name), "", values, &slice.held[&other.name].to_string()))
        }
        button { "Redraw" }
    } }
}

/// The key of the plots of one kind, which holds what any of them needs.
fn shared_key<'a, P: Plot + 'a>(plots: impl Iterator<Item = &'a P>) -> Markup {
    let mut entries = Vec::new();
    for entry in plots.flat_map(Plot::key) {
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    inline::key(&entries)
}

fn figure(
    page: &SweepPage<'_>,
    panel: &Panel<'_>,
    name: &str,
    plot: &impl Plot,
    below: &Markup,
) -> Result<Markup> {
    let first = panel.slice.first;
    let mut view = page.view.with(&[("verdict", ""), ("page", "")]);
    view.0.extend(View::of(first).0);
    Ok(html! { figure {
        figcaption { (inline::downloads(page.picture(name, &view).as_deref())) strong { (panel.place) } " " (html::evidence(first.evidence)) }
        (inline::panel(plot, &|id| page.link(id))?)
        (below)
    } })
}

fn plots(page: &SweepPage<'_>, panels: &[Panel<'_>]) -> Result<Markup> {
    let curves = Vec::from_iter(panels.iter().filter_map(Curves::of));
    let mut maps = Vec::from_iter(panels.iter().filter_map(|panel| HeatMap::of(panel, page.choices)));
    let slice = &panels[0].slice;
    // Along one parameter, a curve shows all that a map would.
    if !curves.is_empty() && slice.y.is_none() && !maps.iter().any(HeatMap::shows_a_policy) {
        maps.clear();
    }
    let is_narrow = maps.len() + curves.len() == 1;
    Ok(
        html! { section.card.pair.narrow[is_narrow].alone[panels.len() == 1 && !is_narrow] id={ "plots-" (slice.first.id) } {
            header {
                h3 {
                    (slice.first.kernel) ": " (slice.first.variant)
                    @if !slice.held.is_empty() { " " span.quiet { "at " (param::describe(&slice.held)) } }
                }
                (controls(page, slice))
            }
            @for warning in panels.iter().filter_map(Panel::own_warning) { p.wrong { "✕ " (warning) } }
            @if !maps.is_empty() { div.row {
                (shared_key(maps.iter()))
                div.targets { @for (panel, map) in panels.iter().zip(&maps) { (figure(page, panel, "heat-map", map, &html! {})?) } }
            } }
            @if !curves.is_empty() { div.row {
                (shared_key(curves.iter()))
                div.targets { @for (panel, plot) in panels.iter().zip(&curves) {
                    (figure(page, panel, "curves", plot, &html! { ul.flips { @for flips in plot.crossovers() { li { (flips) } } } })?)
                } }
            } }
        } },
    )
}

fn too_large(page: &SweepPage<'_>, panels: &[Panel<'_>]) -> Markup {
    let first = panels[0].slice.first;
    html! { section.card.pair {
        header { h3 { (first.kernel) ": " (first.variant) } (controls(page, &panels[0].slice)) }
        p.quiet { "It has too many points to draw here. " code { "payoff report --out map.png" } " draws them." }
        @for panel in panels { @if let Some(file) = page.picture("heat-map", &View::of(panel.slice.first)) {
            p { (inline::downloads(Some(&file))) (panel.place) }
        } }
    } }
}

/// The pair that has the worst point comes first.
pub fn render(page: &SweepPage<'_>, selected: &Frame<'_>) -> Result<Markup> {
    let with_worst = view::pairs(selected)?
        .into_iter()
        .filter_map(|pair| Some((pair.iter().flatten().copied().min_by(|a, b| worse_first(a, b))?, pair)));
    let mut pairs = Vec::from_iter(with_worst);
    pairs.sort_by(|a, b| worse_first(a.0, b.0));
    let mut room_for_panels: usize = match page.medium {
        Medium::Site => 12,
        Medium::File { .. } => 90,
    };
    let (mut drawn, mut room_for_points) = (Vec::new(), MOST_POINTS);
    for (_, pair) in &pairs {
        let panels = Panel::side_by_side(page.report, pair, &page.view.choice());
        let points = panels.iter().flat_map(|panel| panel.slice.cells.iter().flatten().flatten()).count();
        if !drawn.is_empty() && (panels.len() > room_for_panels || points > room_for_points) {
            break;
        }
        drawn.push(if points > room_for_points { too_large(page, &panels) } else { plots(page, &panels)? });
        room_for_panels = room_for_panels.saturating_sub(panels.len());
        room_for_points = room_for_points.saturating_sub(points);
    }
    Ok(html! {
        div.pairs #plots { @for plots in &drawn { (plots) } }
        @if pairs.len() > drawn.len() {
            p.quiet { "The worst come first. To see any of the " (count(pairs.len() - drawn.len(), "other pair")) " of kernel and variant, choose it." }
        }
    })
}
