//! The tables of a sweep's page.

use anyhow::Result;
use indexmap::IndexMap;
use maud::{Markup, html};
use payoff_analysis::frame::{Frame, Key};
use payoff_analysis::summary::{self, Digest};
use payoff_model::evidence::Evidence;
use payoff_model::finding::Verdict;
use payoff_model::report::Comparison;
use payoff_model::text::count;
use payoff_model::{figures, param};

use super::sweep::SweepPage;
use crate::html::{self, or_dash};
use crate::view::View;

const PAGE: usize = 100;
const MOST_PROBLEMS: usize = 20;
const MOST_KERNELS: usize = 200;

fn digest(digest: &Digest<'_>) -> Markup {
    html! {
        @if digest.identical { span.quiet { "≡ same code" } } @else { (or_dash(digest.speedup.map(figures::speedup))) }
        @for (verdict, extreme) in [(Verdict::Slower, digest.worst), (Verdict::Faster, digest.best)] {
            @if let Some(extreme) = extreme { " " small.verdict.(verdict.as_str()) { (html::mark(verdict)) (format!("{extreme:.2}")) } }
        }
        @if digest.broken > 0 { " " small.verdict.wrong { "✕ " (digest.broken) } }
    }
}

impl SweepPage<'_> {
    /// One entry for each kernel, variant and target that has this verdict.
    pub(super) fn problems(&self, verdict: Verdict) -> Markup {
        let mut groups: IndexMap<_, Vec<&Comparison>> = IndexMap::new();
        for each in self.report.comparisons.iter().filter(|each| each.finding.verdict == verdict) {
            groups.entry((&each.kernel, &each.variant, &each.target)).or_default().push(each);
        }
        html! { @if !groups.is_empty() {
            section.alarm[verdict == Verdict::Wrong].notice[verdict != Verdict::Wrong] {
                h2 { (html::mark(verdict)) @if verdict == Verdict::Wrong { " Wrong results" } @else { " Failures" } }
                @for ((kernel, variant, target), group) in groups.iter().take(MOST_PROBLEMS) {
                    p {
                        a href=(self.link(group[0].id)) { (variant) " on " (target) ", " (kernel) " " (param::describe(&group[0].params)) }
                        @if group.len() > 1 { " and " (count(group.len() - 1, "more point")) }
                    }
                    pre { (group[0].finding.error().lines().take(4).collect::<Vec<_>>().join("\n")) }
                }
                @if groups.len() > MOST_PROBLEMS { p { "The list below has the rest." } }
            }
        } }
    }

    pub(super) fn kernels(&self, frame: &Frame<'_>) -> Result<Markup> {
        let targets: IndexMap<&str, Evidence> =
            self.report.comparisons.iter().map(|each| (&*each.target, each.evidence)).collect();
        let mut rows: IndexMap<_, IndexMap<&str, Digest<'_>>> = IndexMap::new();
        for digest in summary::digests(self.report, frame)? {
            rows.entry((digest.kernel, digest.variant)).or_default().insert(digest.target, digest);
        }
        Ok(html! { div {
            div.scrolls { table {
                thead { tr { th { "kernel" } th { "variant" } @for (target, evidence) in &targets { th { (target) " " (html::evidence(*evidence)) } } } }
                tbody { @for (&(kernel, variant), cells) in rows.iter().take(MOST_KERNELS) { tr {
                    td { @if self.is_file() { (kernel) } @else {
                        a href={ (self.url(&View::default().with(&[("kernel", kernel), ("variant", variant)]))) "#where" } { (kernel) }
                    } }
                    td { (variant) }
                    @for target in targets.keys() { td { @if let Some(cell) = cells.get(target) { (digest(cell)) } } }
                } } }
            } }
            p.quiet {
                "The mean, then the worst ▼ and best ▲ shown."
                @if rows.len() > MOST_KERNELS { " " (rows.len() - MOST_KERNELS) " more rows are left out." }
            }
        } })
    }

    fn row(&self, comparison: &Comparison) -> Markup {
        let Comparison { finding, evidence, metric, .. } = comparison;
        let link = self.code_links.map_or_else(|| Some(self.link(comparison.id)), |links| links(comparison));
        let interval =
            finding.low.zip(finding.high).filter(|_| evidence.is_measured() && finding.value.is_some());
        html! { tr id={ "c" (comparison.id) } {
            td { a href=[link] { (comparison.kernel) " " (param::describe(&comparison.params)) } }
            td { (comparison.variant) }
            td { (comparison.target) }
            td { (html::evidence(*evidence)) }
            @for value in [finding.baseline_value, finding.value] { td.number { (or_dash(value.map(|value| figures::cost(value, metric)))) } }
            td.number { (or_dash(finding.speedup.map(figures::speedup))) }
            td.number.quiet { (or_dash(interval.map(|(low, high)| figures::interval(low, high)))) }
            td { (html::verdict(finding.verdict)) @if finding.placement.is_some_and(|spread| spread.sign_depends) { " (depends on placement)" } }
        } }
    }

    pub(super) fn comparisons(&self, frame: &Frame<'_>) -> Result<Markup> {
        let rows = self.view.narrowed(frame, Key::Verdict, "verdict")?.worst_first()?.rows()?;
        let pages: Vec<_> = rows.chunks(if self.is_file() { usize::MAX } else { PAGE }).collect();
        let page = self.view.get("page").parse().unwrap_or(1).clamp(1, pages.len().max(1));
        let turn_to =
            |page: usize| self.url(&self.view.with(&[("page", &page.to_string())])) + "#comparisons";
        let headings = [
            "point",
            "variant",
            "target",
            "evidence",
            " before",
            " after",
            " speedup",
            " 95% interval",
            "verdict",
        ];
        Ok(html! {
            h2 #comparisons { (count(rows.len(), "comparison")) ", worst first" }
            @if let Some(rows) = pages.get(page - 1) { (html::table(headings, &html! { @for row in *rows { (self.row(row)) } })) }
            @if pages.len() > 1 { p {
                @if page > 1 { a href=(turn_to(page - 1)) { "Previous" } " " }
                "Page " (page) " of " (pages.len())
                @if page < pages.len() { " " a href=(turn_to(page + 1)) { "Next" } }
            } }
        })
    }
}
