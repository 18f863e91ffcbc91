//! What the compiler did differently: the triggers, their lines, and the functions whose code changed.

use std::cmp::Reverse;

use maud::{Markup, html};
use payoff_analysis::causes::{self, Total};
use payoff_analysis::group::subject;
use payoff_model::change::{CodeChange, Fired, OfBuild, Site, Trigger, TriggerKind};

use crate::html;

/// The rows that are shown, and the most that are kept.
const ROWS: [usize; 2] = [6, 60];
const NAMED: usize = 3;

pub fn name(fired: &Fired) -> Markup {
    html! { (fired.pass) ": " (fired.name) @if fired.kind != TriggerKind::Passed { " (" (fired.kind) ")" } }
}

fn place<T>(of: &OfBuild<T>) -> String {
    subject(&of.build.kernel, of.build.params.as_ref())
}

fn line(site: &Site) -> Markup {
    html! { (site.function) @if let Some((file, line)) = site.file.as_ref().zip(site.line) { " " span.quiet { (file) ":" (line) } } }
}

fn totals(triggers: &[&OfBuild<Trigger>], has_one_build: bool) -> Markup {
    let row = |Total { fired, builds }: Total<'_>| {
        html! { tr {
            td.wraps.symbol { (name(&fired)) }
            td.number { strong { (format!("{:+}", causes::rise(&fired))) } }
            td.number.quiet { (fired.baseline_count) " → " (fired.count) }
            td.wraps.long {
                @if has_one_build { (html::some_of(builds[0].what.sites.iter().map(line), 2)) } @else {
                    (html::some_of(builds.iter().map(|each| html! { (place(each)) " " span.quiet { (format!("{:+}", causes::rise(&each.what.fired))) } }), NAMED))
                }
            }
        } }
    };
    html::long_table(
        &["trigger", " change", " count", "where"],
        causes::totals(triggers).into_iter().map(row),
        ROWS,
    )
}

fn sites(triggers: &[&OfBuild<Trigger>]) -> Markup {
    let ranked = causes::by_trigger(triggers).into_iter().flatten();
    let sites = Vec::from_iter(ranked.flat_map(|each| each.what.sites.iter().map(move |site| (each, site))));
    let side = |count: u64, choice: &Option<String>| html! { td.number { (count) @if let Some(choice) = choice { small { (choice) } } } };
    let row = |(each, site): (&OfBuild<Trigger>, &Site)| {
        html! { tr {
            td.wraps.symbol { (name(&each.what.fired)) }
            td.wraps.long { (place(each)) ": " (line(site)) }
            (side(site.baseline_count, &site.baseline_choice)) (side(site.count, &site.choice))
        } }
    };
    html::long_table(&["trigger", "where", " before", " after"], sites.into_iter().map(row), [20, ROWS[1]])
}

fn functions(changes: &[&OfBuild<CodeChange>]) -> Markup {
    let mut all = Vec::from_iter(
        changes.iter().flat_map(|each| each.what.functions.iter().map(move |function| (each, function))),
    );
    all.sort_by_key(|(_, function)| Reverse(function.added_bytes().abs()));
    let size = |bytes: Option<u64>| bytes.map_or("absent".to_owned(), |bytes| bytes.to_string());
    let rows = all.into_iter().map(|(each, function)| {
        html! { tr {
            td.wraps { span.symbol { (function.name) } " " span.quiet { (place(each)) } }
            td.number { strong { (format!("{:+}", function.added_bytes())) } }
            td.number.quiet { (size(function.baseline_bytes)) " → " (size(function.bytes)) }
        } }
    });
    html::long_table(&["function", " change in bytes", " size"], rows, [20, ROWS[1]])
}

/// Of one variant on one target.
pub fn render(triggers: &[&OfBuild<Trigger>], changes: &[&OfBuild<CodeChange>]) -> Markup {
    let blind = Vec::from_iter(changes.iter().filter(|each| !each.what.remarks_compared));
    let left_out: usize = changes.iter().map(|each| each.what.triggers_left_out).sum();
    let folded = [
        ("The lines where it fires", sites(triggers)),
        ("The functions whose code changed", functions(changes)),
    ];
    html! {
        (totals(triggers, changes.len() == 1))
        @if left_out > 0 { p.quiet { "The sweep kept only each build's most telling triggers, and left out " (left_out) "." } }
        @if !blind.is_empty() {
            p.quiet { "Where it fires is not known in " (html::some_of(blind.iter().map(|each| html! { (place(each)) }), NAMED)) ", since a side gave no remarks." }
        } @else if triggers.is_empty() { p.quiet { "No remark or statistic differs in its count." } }
        @for (summary, table) in folded { @if !table.0.is_empty() { details { summary { (summary) } (table) } } }
    }
}
