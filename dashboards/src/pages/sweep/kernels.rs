//! Each kernel's mean and extremes, with a column for each target.

use anyhow::Result;
use indexmap::IndexMap;
use maud::{Markup, html};
use payoff_analysis::frame::Frame;
use payoff_analysis::group::{self, Group};
use payoff_analysis::summary::{self, Digest};
use payoff_analysis::{changes, setup};
use payoff_model::finding::Verdict;

use super::context::SweepPage;
use crate::bars::Scale;
use crate::html;
use crate::view::View;

const MOST_CELLS: usize = 600;

fn cell(digest: &Digest<'_>, scale: Scale) -> Markup {
    // The mean takes a colour only where the points that are decided all agree with it.
    let verdict = match (digest.worst, digest.best, digest.speedup) {
        (None, Some(_), Some(1.0..)) => Verdict::Faster,
        (Some(_), None, Some(..1.0)) => Verdict::Slower,
        _ => Verdict::Inconclusive,
    };
    let range = digest.speedup.map(|mean| (digest.worst.unwrap_or(mean), digest.best.unwrap_or(mean)));
    let extremes = [(Verdict::Faster, digest.best), (Verdict::Slower, digest.worst)];
    html! {
        @if digest.miscompiled { span.verdict.wrong { "✕ miscompiled" } }
        @else if digest.identical { span.quiet { "≡ same code" } }
        @else {
            @if digest.speedup.is_some() { div.gauge { (html::change(digest.speedup, verdict)) (scale.bar(digest.speedup, range, verdict)) } }
            small {
                @for (verdict, extreme) in extremes { @if let Some(speedup) = extreme.filter(|_| extreme != digest.speedup) {
                    span.verdict.(verdict.as_str()) { (html::mark(verdict)) " " (changes::of_speedup(speedup)) } " "
                } }
                @if digest.broken > 0 { span.verdict.failed { "! " (digest.broken) " failed" } }
            }
        }
    }
}

/// With one kernel, the findings have said all that this would.
pub fn render(page: &SweepPage<'_>, frame: &Frame<'_>, groups: &[Group<'_>]) -> Result<Markup> {
    let report = page.report;
    let targets: IndexMap<&str, &Group<'_>> = groups
        .iter()
        .filter(|group| !group.comparisons.is_empty())
        .map(|group| (&*group.target.name, group))
        .collect();
    let has_one_kernel = report.comparisons.iter().all(|each| each.kernel == report.comparisons[0].kernel);
    if has_one_kernel || group::has_programs(report) && targets.len() == 1 {
        return Ok(html! {});
    }
    let digests = summary::digests(report, frame)?;
    let sound = digests.iter().filter(|each| !each.miscompiled);
    let scale = Scale::holding(sound.flat_map(|each| [each.speedup, each.worst, each.best]).flatten());
    let mut rows: IndexMap<_, IndexMap<&str, &Digest<'_>>> = IndexMap::new();
    for digest in &digests {
        rows.entry((digest.kernel, digest.variant)).or_default().insert(digest.target, digest);
    }
    let (most, has_variants) =
        (MOST_CELLS / targets.len(), groups.iter().any(|group| group.variant != groups[0].variant));
    Ok(html! { section #targets {
        h2 { @if targets.len() > 1 { "Targets side by side" } @else { "Kernels" } }
        p.quiet { "Each " (group::noun(report)) "'s mean change, on one scale. The line runs from its best gain to its worst loss." }
        div.scrolls { table.matrix {
            thead { tr {
                th { (group::noun(report)) }
                @for group in targets.values() { th { (setup::place(report, &group.comparisons)) " " (html::evidence(group.evidence())) } }
            } }
            tbody { @for (&(kernel, variant), cells) in rows.iter().take(most) { tr {
                td.wraps {
                    @let url = page.url("", &View::default().with(&[("kernel", kernel), ("variant", variant)]));
                    a href=[url.map(|url| url + "#where")] { (kernel) }
                    @if has_variants { small { (variant) } }
                }
                @for target in targets.keys() { td { @if let Some(digest) = cells.get(target) { (cell(digest, scale)) } } }
            } } }
        } }
        @if rows.len() > most { p.quiet { (rows.len() - most) " more rows are left out." } }
    } })
}
