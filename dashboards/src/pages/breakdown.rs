//! Where a program's cost went: its functions, its loops and their busiest instructions.

use indexmap::IndexSet;
use maud::{Markup, html};
use payoff_model::breakdown::{Block, Breakdown, Cost, HotCode, SourceLines};
use payoff_model::change::Fired;
use payoff_model::figures;
use payoff_model::report::Comparison;

use crate::html;

fn place(SourceLines { file, line, .. }: &SourceLines) -> String {
    format!("{file}:{line}")
}

/// A row's first cell, its cost and its triggers.
type Row<'a> = (Markup, &'a Cost, Option<&'a Vec<Fired>>);

fn table(first_heading: &str, comparison: &Comparison, rows: &[Row<'_>]) -> Markup {
    let (metric, is_measured) = (&comparison.metric, comparison.evidence.is_measured());
    let events = IndexSet::<_>::from_iter(rows.iter().flat_map(|(_, cost, _)| cost.counters.keys()));
    let mut headings = vec![first_heading.to_owned(), "code".into(), " share".into()];
    headings.extend([&comparison.baseline, &comparison.variant].map(|side| format!(" {side}")));
    headings.extend([" of the program", " speedup"].map(str::to_owned));
    headings.extend(is_measured.then(|| "95% interval".to_owned()));
    headings.push("verdict".into());
    headings.extend(events.iter().map(|event| format!(" {event}")));
    headings.push("fired here".into());
    let cells = html! { @for (name, cost, fired) in rows { tr {
        td.wraps { (name) }
        td { @if cost.changed { strong { "changed" } } @else { span.quiet { "unchanged" } } }
        td.number { (figures::percent(cost.share)) }
        @for value in [cost.baseline_value, cost.value] { td.number { (figures::cost(value, metric)) } }
        td.number { (html::or_dash(comparison.finding.baseline_value.map(|whole| figures::change(1.0 + cost.change() / whole)))) }
        td.number { (html::or_dash(cost.speedup.map(figures::speedup))) }
        @if is_measured {
            td.quiet { (html::or_dash(cost.low.map(|low| figures::interval(low, cost.high.unwrap_or(f64::INFINITY))))) }
        }
        td { (html::verdict(cost.verdict)) }
        @for event in &events { td.number { @if let Some(sides) = cost.counters.get(*event) {
            (figures::amount(sides.baseline)) " → " (figures::amount(sides.variant))
        } } }
        td { @for trigger in fired.iter().copied().flatten() {
            div { (trigger.pass) " " (trigger.name) " " span.quiet { (trigger.baseline_count) " → " (trigger.count) } }
        } }
    } } };
    html::table(headings, &cells)
}

fn functions(breakdown: &Breakdown) -> Vec<Row<'_>> {
    let rows = breakdown.functions.iter().map(|row| {
        let name = html! {
            code { (row.name) }
            @if let Some(source) = &row.source { " " span.quiet { (place(source)) } }
            @if let [first, others @ ..] = &row.inlined_into[..] {
                span.quiet title=(row.inlined_into.join("\n")) {
                    ", inlined into " (first) @if !others.is_empty() { " and " (others.len()) " more" }
                }
            }
        };
        (name, &row.cost, row.fired.as_ref())
    });
    rows.collect()
}

fn loops(breakdown: &Breakdown) -> Vec<Row<'_>> {
    let rows = breakdown.loops.iter().map(|row| {
        let name = html! { (place(&row.source)) span.quiet { " to " (row.source.last_line) " in " } code { (row.function) } };
        (name, &row.cost, row.fired.as_ref())
    });
    rows.chain([(html! { span.quiet { "outside these loops" } }, &breakdown.outside_loops, None)]).collect()
}

/// `whole` is the side's cost. A bar is full at the cost of the `costliest` instruction of either side.
fn blocks(blocks: &[Block], whole: f64, costliest: f64, metric: &str) -> Markup {
    html! {
        @if blocks.is_empty() { p.quiet { "It has no cost here." } }
        div.scrolls { table.hot { @for block in blocks {
            tr.label {
                td.number { (figures::cost((whole * block.instructions.iter().map(|each| each.share).sum::<f64>()).round(), metric)) }
                td colspan="2" { (block.label) ":" }
            }
            @for instruction in &block.instructions { tr {
                @let cost = (whole * instruction.share).round();
                td.number { @if cost > 0.0 { (figures::cost(cost, metric)) } }
                td.bar { progress max=(costliest) value=(cost) {} }
                td { (instruction.text) }
            } }
        } } }
    }
}

fn hot_code(code: &HotCode, comparison: &Comparison, is_open: bool) -> Markup {
    let finding = &comparison.finding;
    let sides = [
        (&comparison.baseline, &code.baseline, finding.baseline_value.unwrap_or_default()),
        (&comparison.variant, &code.variant, finding.value.unwrap_or_default()),
    ];
    let costs = sides.iter().flat_map(|(_, blocks, whole)| {
        blocks.iter().flat_map(|block| &block.instructions).map(move |instruction| instruction.share * whole)
    });
    let costliest = costs.fold(1.0, f64::max);
    html! { details open[is_open] {
        summary {
            code { (code.function) }
            @if let Some(source) = &code.source_loop { ", the loop at " (place(source)) } @else { ", outside its loops" }
        }
        div.panels { @for (name, shown, whole) in sides { div { h3 { (name) } (blocks(shown, whole, costliest, &comparison.metric)) } } }
    } }
}

pub fn render(comparison: &Comparison, with_anchors: bool) -> Markup {
    let Some(breakdown) = &comparison.finding.breakdown else { return html! {} };
    html! {
        h2 id=[with_anchors.then_some("functions")] { "Functions" }
        p.quiet { "Changed code has " (figures::percent(breakdown.changed_code.share)) " of the baseline's cost. The largest change comes first." }
        (table("function", comparison, &functions(breakdown)))
        @if !breakdown.loops.is_empty() {
            h2 { "Loops" }
            (table("loop", comparison, &loops(breakdown)))
        }
        @if !breakdown.hot_code.is_empty() {
            h2 { "Hot blocks" }
            @if comparison.evidence.is_measured() { p.quiet { "A sample often falls on the instruction after the one that took the time." } }
            @for (index, code) in breakdown.hot_code.iter().enumerate() { (hot_code(code, comparison, index == 0)) }
        }
    }
}
