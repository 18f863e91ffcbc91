//! The wrong results and failures, each cause once.

use indexmap::IndexSet;
use maud::{Markup, html};
use payoff_analysis::faults::{self, Incident, Severity};
use payoff_analysis::setup;
use payoff_model::param;
use payoff_model::text::count;

use super::context::SweepPage;
use crate::html;

const MOST: usize = 20;
const NAMED: usize = 4;

fn incident(page: &SweepPage<'_>, incident: &Incident<'_>) -> Markup {
    let Incident { severity, fault, variants, kernels, targets, comparisons } = incident;
    let names =
        |names: &IndexSet<&str>| html::some_of(names.iter().map(|name| html! { strong { (name) } }), NAMED);
    let place = |target: &&str| {
        let first = Vec::from_iter(comparisons.iter().copied().find(|each| each.target == *target));
        html! { @if first.is_empty() { (target) } @else { (setup::place(page.report, &first)) } }
    };
    let what = match (severity, variants.len()) {
        (Severity::Miscompile, _) => format!("{} in", faults::misbehaviour(comparisons)),
        (Severity::Build, _) => "cannot build".to_owned(),
        (Severity::Other, 1) => "has no result for".to_owned(),
        (Severity::Other, _) => "have no result for".to_owned(),
    };
    html! { li {
        p {
            (names(variants)) " " (what) " " (names(kernels)) " on " (html::some_of(targets.iter().map(place), NAMED)) ". "
            @if let Some(first) = comparisons.first() { a href=[page.link(first.id)] {
                (count(comparisons.len(), "comparison"))
                @if !first.params.is_empty() { @if comparisons.len() > 1 { ", first" } " at " (param::describe(&first.params)) }
            } }
        }
        pre { (faults::cause(&fault.message).join("\n")) }
        @if let Some(command) = &fault.reproduce { details { summary { "The command that shows it" } pre { (command) } } }
    } }
}

pub fn render(page: &SweepPage<'_>) -> Markup {
    let incidents = faults::incidents(page.report);
    let miscompiles = incidents.iter().filter(|each| each.severity == Severity::Miscompile).count();
    let heading = match (miscompiles, incidents.len() - miscompiles) {
        (0, _) => "! Failures",
        (_, 0) => "✕ Wrong results",
        _ => "✕ Wrong results and failures",
    };
    html! { @if !incidents.is_empty() { section.alarm #faults {
        h2 { (heading) }
        ul { @for each in incidents.iter().take(MOST) { (incident(page, each)) } }
        @if incidents.len() > MOST { p { (count(incidents.len() - MOST, "more cause")) " can be found in the list of comparisons." } }
    } } }
}
