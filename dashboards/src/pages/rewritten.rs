//! Each loop of a program that the plugin rewrote, compared by itself.

use maud::{Markup, html};
use payoff_analysis::rewritten::{self, DOES_NOT_ADD_UP};
use payoff_model::report::{Comparison, Report};
use payoff_model::rewritten::RewrittenLoop;
use payoff_model::text::count;
use payoff_model::{figures, param};

use crate::bars::Scale;
use crate::html;

/// The rows that are shown, and the most that are kept.
const ROWS: [usize; 2] = [10, 500];

pub fn render(report: &Report, comparison: &Comparison, anchors: &str) -> Markup {
    let Comparison { finding, metric, evidence, .. } = comparison;
    let Some((all, whole)) = finding.rewritten.as_deref().zip(finding.baseline_value) else {
        return html! {};
    };
    // As a speedup of the whole program, were this its only change.
    let effect =
        |each: &RewrittenLoop| Some(whole / (whole + each.cost.change())).filter(|effect| *effect > 0.0);
    let scale = Scale::holding(all.loops.iter().filter_map(effect));
    let row = |each: &RewrittenLoop| {
        let (RewrittenLoop { site, entries, cost }, (change, interval)) =
            (each, rewritten::own_change(&each.cost, *evidence));
        html! { tr {
            td.wraps.place { span.symbol { (site.place()) } small { (site.id) ", in " (site.function) } }
            td.number { (html::change(effect(each), cost.verdict)) }
            td.bar { (scale.bar(effect(each), None, cost.verdict)) }
            td { (html::verdict_by(cost.verdict, *evidence)) }
            td.number { (figures::percent(cost.share)) }
            td.number {
                (change)
                @if let Some(interval) = interval { small { (interval) } }
                small { (html::cost(cost.baseline_value, metric)) " → " (html::cost(cost.value, metric)) }
            }
            td.number { (entries) }
            td.wraps.long { (site.transform) small { (param::describe(&site.features)) } }
        } }
    };
    let headings =
        ["loop", " of the program", "", "verdict", " share", " its own change", " entries", "features"];
    let others = rewritten::not_compared(all);
    html! {
        h2 id={ (anchors) "rewritten" } { "Rewritten loops" }
        p.quiet {
            (count(all.loops.len(), "loop")) " between probes, together " (rewritten::sum(all.sum, *evidence)) " of the program."
            @if !others.is_empty() { " Of the others, " (others) "." }
        }
        @if !rewritten::adds_up(all, finding, report.options.margin) { p.notice { (DOES_NOT_ADD_UP) } }
        @if !all.loops.is_empty() { (html::long_table(&headings, all.loops.iter().map(row), ROWS)) }
    }
}
