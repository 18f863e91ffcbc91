//! The list of a sweep's comparisons, and the filter that it shares with the plots.

use std::collections::BTreeSet;

use anyhow::Result;
use maud::{Markup, html};
use payoff_analysis::frame::{Frame, Key};
use payoff_analysis::group::{subject, worse_first};
use payoff_analysis::setup;
use payoff_model::finding::Verdict;
use payoff_model::report::Comparison;
use payoff_model::text::count;

use super::context::{Medium, SweepPage};
use crate::bars::Scale;
use crate::html;
use crate::view::View;

const PAGE: usize = 100;

/// Its choices are the plan's, so they stay the same while a sweep runs.
pub fn filter(page: &SweepPage<'_>) -> Markup {
    let (origin, view) = (&page.report.origin, page.view);
    let Some((action, plan)) = page.url("", &View::default()).zip(origin.plan()) else { return html! {} };
    let choices = [
        ("Kernel", "kernel", Vec::from_iter(plan.sweep.workloads.iter().map(|each| &*each.name))),
        ("Variant", "variant", origin.variant_names().split_off(1)),
        ("Target", "target", plan.sweep.targets.iter().map(|each| &*each.name).collect()),
    ];
    html! { form.filters #filter action={ (action) "#where" } autocomplete="off" {
        @for (label, key, names) in choices { @if names.len() > 1 { (html::select(label, key, "all", names, view.get(key))) } }
        (html::select("List only", "verdict", "all verdicts", Verdict::ALL.iter().map(|verdict| verdict.as_str()), view.get("verdict")))
        button { "Show" }
    } }
}

fn row(page: &SweepPage<'_>, comparison: &Comparison, scale: Scale) -> Markup {
    let Comparison { finding, evidence, .. } = comparison;
    html! { tr id={ "c" (comparison.id) } {
        td.wraps { a href=[page.details(comparison.id, "")] { (subject(&comparison.kernel, &comparison.params)) } }
        @if evidence.is_paired() {
            td.number { (html::change(finding.speedup, finding.verdict)) }
            td.bar { (scale.bar(finding.speedup, finding.low.zip(finding.high), finding.verdict)) }
        }
        td {
            (html::verdict_by(finding.verdict, *evidence))
            @if finding.sign_depends_on_placement() { small { "depends on placement" } }
        }
        td.wraps { (comparison.variant) }
        td { (setup::place(page.report, &[comparison])) " " (html::evidence(*evidence)) }
        td.number { (html::or_dash(html::costs(comparison))) }
        @if evidence.is_paired() { td.number.quiet { (html::interval(comparison).unwrap_or_default()) } }
    } }
}

/// `controls` stand under its heading.
pub fn render(page: &SweepPage<'_>, selected: &Frame<'_>, controls: &Markup) -> Result<Markup> {
    let mut rows = page.view.narrowed(selected, Key::Verdict, "verdict")?.rows()?;
    let all = rows.len();
    rows.retain(|each| page.is_listed(each.id));
    rows.sort_by(|a, b| worse_first(a, b));
    let pages = Vec::from_iter(rows.chunks(match page.medium {
        Medium::Site => PAGE,
        Medium::File { .. } => usize::MAX,
    }));
    let number = page.view.get("page").parse().unwrap_or(1).clamp(1, pages.len().max(1));
    let turn_to = |number: usize| {
        Some(page.url("", &page.view.with(&[("page", &number.to_string())]))? + "#comparisons")
    };
    let scale = Scale::holding(rows.iter().filter_map(|each| each.finding.speedup));
    let ranged = rows.iter().filter(|each| each.evidence.is_measured() || each.finding.interval().is_some());
    let ranges = BTreeSet::from_iter(ranged.map(|each| each.evidence.interval_name()));
    let ranges = format!(" {}", Vec::from_iter(ranges).join(" or "));
    let headings: &[&str] = if page.report.origin.plan().is_some() {
        &["point", " change", "", "verdict", "variant", "target", " before → after", &ranges]
    } else {
        &["test", "verdict", "tool", "machine", " median"]
    };
    let shown = pages
        .get(number - 1)
        .map(|rows| html::table(headings, &html! { @for each in *rows { (row(page, each, scale)) } }));
    Ok(html! { section #comparisons {
        h2 { (count(all, "comparison")) ", worst first" }
        (controls)
        @if rows.len() < all { p.quiet { "This file lists the " (rows.len()) " worst and best. " code { "payoff show --format csv" } " gives them all." } }
        (shown.unwrap_or_default())
        @if pages.len() > 1 { p.jumps {
            @if number > 1 { a href=[turn_to(number - 1)] { "Previous" } }
            span { "Page " (number) " of " (pages.len()) }
            @if number < pages.len() { a href=[turn_to(number + 1)] { "Next" } }
        } }
    } })
}
