//! Where a program's cost went: its functions, its loops and their busiest instructions.

use indexmap::IndexSet;
use maud::{Markup, html};
use payoff_analysis::changes;
use payoff_model::breakdown::{Block, Breakdown, Cost, FunctionKind, HotCode, SourceLines};
use payoff_model::change::Fired;
use payoff_model::figures;
use payoff_model::report::Comparison;

use super::triggers;
use crate::bars::Scale;
use crate::{diff, html};

/// The rows that are shown, and the most that are kept.
const ROWS: [usize; 2] = [6, 100];
const TRIGGERS_IN_A_ROW: usize = 2;

/// Where the diff of a symbol's assembly is, if a page has one.
pub type AssemblyLinks<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn place(SourceLines { file, line, .. }: &SourceLines) -> String {
    format!("{file}:{line}")
}

/// The busiest code of a loop, or else of any part of a function.
pub fn hot_code_of(
    breakdown: &Breakdown,
    function: &str,
    source_loop: Option<&SourceLines>,
) -> Option<usize> {
    let is_wanted = |code: &HotCode| source_loop.is_none() || code.source_loop.as_ref() == source_loop;
    breakdown.hot_code.iter().position(|code| code.function == function && is_wanted(code))
}

struct Row<'a> {
    name: Markup,
    cost: &'a Cost,
    fired: &'a [Fired],
}

struct Page<'a> {
    comparison: &'a Comparison,
    breakdown: &'a Breakdown,
    /// What each anchor's name begins with.
    anchors: &'a str,
    assembly: AssemblyLinks<'a>,
}

impl Page<'_> {
    /// As a speedup of the whole program, were this its only change.
    fn effect(&self, cost: &Cost) -> Option<f64> {
        self.comparison.finding.baseline_value.map(|whole| whole / (whole + cost.change()))
    }

    fn table(&self, first_heading: &str, rows: &[Row<'_>]) -> Markup {
        let Comparison { metric, evidence, .. } = self.comparison;
        let events = IndexSet::<_>::from_iter(rows.iter().flat_map(|row| row.cost.counters.keys()));
        let scale = Scale::holding(rows.iter().filter_map(|row| self.effect(row.cost)));
        let mut headings = Vec::from(
            [first_heading, " of the program", "", "verdict", " share", " its own change"].map(str::to_owned),
        );
        headings.extend(events.iter().map(|event| format!(" {event}")));
        headings.push("its code".into());
        let row = |Row { name, cost, fired }: &Row<'_>| {
            html! { tr {
                td.wraps.place { (name) }
                td.number { (html::change(self.effect(cost), cost.verdict)) }
                td.bar { (scale.bar(self.effect(cost), None, cost.verdict)) }
                td { (html::verdict_by(cost.verdict, *evidence)) }
                td.number { (figures::percent(cost.share)) }
                td.number {
                    @if cost.baseline_value > 0.0 { (changes::of_share(cost.change() / cost.baseline_value)) } @else { "new" }
                    @if let Some(low) = cost.low.filter(|_| evidence.is_measured()) {
                        small { (changes::between_speedups(low, cost.high.unwrap_or(f64::INFINITY))) }
                    }
                    small { (html::cost(cost.baseline_value, metric)) " → " (html::cost(cost.value, metric)) }
                }
                @for event in &events { td.number { @if let Some(sides) = cost.counters.get(*event) {
                    (figures::amount(sides.baseline)) " → " (figures::amount(sides.variant))
                } } }
                td.wraps.long {
                    @if cost.changed { strong { "changed" } } @else { span.quiet { "unchanged" } }
                    @for each in fired.iter().take(TRIGGERS_IN_A_ROW) { small { (triggers::name(each)) " " (each.baseline_count) " → " (each.count) } }
                    @if fired.len() > TRIGGERS_IN_A_ROW { small { "and " (fired.len() - TRIGGERS_IN_A_ROW) " more" } }
                }
            } }
        };
        html::long_table(&headings, rows.iter().map(row), ROWS)
    }

    fn hot_link(&self, function: &str, source_loop: Option<&SourceLines>) -> Option<String> {
        hot_code_of(self.breakdown, function, source_loop)
            .map(|index| format!("#{}hot-{index}", self.anchors))
    }

    fn functions(&self) -> Vec<Row<'_>> {
        let rows = self.breakdown.functions.iter().map(|row| {
            let has_a_diff = row.cost.changed && row.kind == FunctionKind::Own;
            let diff = (self.assembly)(row.inlined_into.first().unwrap_or(&row.name)).filter(|_| has_a_diff);
            let name = html! {
                a.symbol href=[self.hot_link(&row.name, None).or(diff.clone())] { (row.name) }
                small {
                    @if let Some(source) = &row.source { (place(source)) }
                    @if !row.inlined_into.is_empty() {
                        ", inlined into " (html::some_of(row.inlined_into.iter().map(|host| html! { (host) }), 1))
                    }
                    @if let Some(diff) = diff { " " a href=(diff) { "diff" } }
                }
            };
            Row { name, cost: &row.cost, fired: row.fired.as_deref().unwrap_or_default() }
        });
        rows.collect()
    }

    fn loops(&self) -> Vec<Row<'_>> {
        let rows = self.breakdown.loops.iter().map(|row| {
            let name = html! {
                a.symbol href=[self.hot_link(&row.function, Some(&row.source))] { (place(&row.source)) }
                small { "to line " (row.source.last_line) ", in " (row.function) }
            };
            Row { name, cost: &row.cost, fired: row.fired.as_deref().unwrap_or_default() }
        });
        let name = html! { span.quiet { "outside these loops" } };
        rows.chain([Row { name, cost: &self.breakdown.outside_loops, fired: &[] }]).collect()
    }

    /// `whole` is the side's cost. A bar is full at the cost of the `costliest` instruction of either side.
    fn blocks(&self, name: &str, blocks: &[Block], whole: f64, costliest: f64) -> Markup {
        let cost = |share: f64| html::cost((whole * share).round(), &self.comparison.metric);
        let sum = |block: &Block| block.instructions.iter().map(|each| each.share).sum::<f64>();
        html! { div {
            h4 { (name) " " span.quiet { @if blocks.is_empty() { "has no cost here" } @else { (cost(blocks.iter().map(sum).sum())) " in these blocks" } } }
            div.scrolls { table.hot { @for block in blocks {
                tr.label { td.number { (cost(sum(block))) } td colspan="2" { (block.label) ":" } }
                @for instruction in &block.instructions { tr {
                    td.number { @if whole * instruction.share >= 0.5 { (cost(instruction.share)) } }
                    td.heat { progress max=(costliest.round()) value=((whole * instruction.share).round()) {} }
                    td { (diff::aligned(&instruction.text)) }
                } }
            } } }
        } }
    }

    fn hot_code(&self, index: usize, code: &HotCode) -> Markup {
        let Comparison { baseline, variant, finding, .. } = self.comparison;
        let sides = [
            (baseline, &code.baseline, finding.baseline_value.unwrap_or_default()),
            (variant, &code.variant, finding.value.unwrap_or_default()),
        ];
        let costs = sides.iter().flat_map(|(_, blocks, whole)| {
            blocks
                .iter()
                .flat_map(|block| &block.instructions)
                .map(move |instruction| instruction.share * whole)
        });
        let costliest = costs.fold(1.0, f64::max);
        html! { details.card open[index == 0] {
            summary {
                strong.symbol { (code.function) }
                @if let Some(source) = &code.source_loop { ", the loop at " (place(source)) } @else { ", outside its loops" }
            }
            div.panels id={ (self.anchors) "hot-" (index) } {
                @for (name, shown, whole) in sides { (self.blocks(name, shown, whole, costliest)) }
            }
        } }
    }
}

pub fn render(comparison: &Comparison, anchors: &str, assembly: AssemblyLinks<'_>) -> Markup {
    let Some(breakdown) = &comparison.finding.breakdown else { return html! {} };
    let page = Page { comparison, breakdown, anchors, assembly };
    html! {
        h2 id={ (anchors) "functions" } { "Functions" }
        p.quiet { "Changed code has " (figures::percent(breakdown.changed_code.share)) " of the baseline's cost. The largest change comes first." }
        (page.table("function", &page.functions()))
        @if !breakdown.loops.is_empty() {
            h2 id={ (anchors) "loops" } { "Loops" }
            (page.table("loop", &page.loops()))
        }
        @if !breakdown.hot_code.is_empty() {
            h2 id={ (anchors) "hot" } { "Annotated assembly" }
            p.quiet {
                "The busiest blocks, with each instruction's cost in one run."
                @if comparison.evidence.is_measured() { " A sample often falls on the instruction after the one that took the time." }
            }
            @for (index, code) in breakdown.hot_code.iter().enumerate() { (page.hot_code(index, code)) }
        }
    }
}
