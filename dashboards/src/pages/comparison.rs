//! One comparison: its figures, and their causes.

use std::collections::HashMap;

use anyhow::Result;
use axum::extract::{Path, State};
use indexmap::IndexMap;
use maud::{Markup, html};
use payoff_model::build::Built;
use payoff_model::finding::Sides;
use payoff_model::report::{Comparison, Report};
use payoff_model::{figures, param};
use tokio::task::block_in_place;

use super::breakdown;
use super::code::{self, Listings};
use crate::plots::samples::Samples;
use crate::plots::{Image, export, figure};
use crate::reply::{Found, Reply};
use crate::{Farm, html};

const PLOTS: [(&str, bool); 2] = [("samples", false), ("placements", true)];

/// A figure's name, its two values, and how to print one.
type Row<'a> = (&'a str, Sides, fn(f64) -> String);

fn summary(report: &Report, comparison: &Comparison) -> Markup {
    let Comparison { finding, evidence, metric, .. } = comparison;
    let machine =
        report.machines.first().filter(|_| finding.emulator.is_none()).map(|record| &record.machine);
    html! {
        p.result {
            (html::verdict(finding.verdict))
            @if let Some(((before, after), speedup)) = finding.baseline_value.zip(finding.value).zip(finding.speedup) {
                strong { (figures::speedup(speedup)) }
                span { (figures::cost(before, metric)) " → " (figures::cost(after, metric)) }
                @if let Some((low, high)) = finding.low.zip(finding.high).filter(|_| evidence.is_measured()) {
                    span.quiet { "95% interval " (figures::interval(low, high)) }
                }
            } @else if let Some(value) = finding.value { strong { (figures::cost(value, metric)) } }
            (html::evidence(*evidence))
        }
        p.quiet {
            "In " (evidence.describe())
            @if let Some(machine) = machine { ", on " (machine.hostname) ": " (machine.core) }
            @for tool in finding.emulator.iter().chain(&finding.model) { "; " (tool) }
            "."
            @if let Some(spread) = finding.placement { " By placement, " (format!("{:.2} to {:.2}", spread.least, spread.most)) "." }
        }
        @if finding.placement.is_some_and(|spread| spread.sign_depends) {
            p.notice { "The sign depends on where the code lands: one build may show a win, and the next a loss." }
        }
        @if let Some(failure) = &finding.failure { pre.alarm { (failure) } }
        @for note in &finding.notes { p.notice { (note) } }
    }
}

fn changes(heading: &str, comparison: &Comparison, rows: &[Row<'_>]) -> Markup {
    let cells = html! { @for (name, Sides { baseline, variant }, show) in rows { tr {
        td { (name) } td.number { (show(*baseline)) } td.number { (show(*variant)) }
        td.number { @if *baseline > 0.0 { (figures::change(variant / baseline)) } @else { "–" } }
    } } };
    let headings = [
        String::new(),
        format!(" {}", comparison.baseline),
        format!(" {}", comparison.variant),
        " change".into(),
    ];
    html! { @if !rows.is_empty() { div { h3 { (heading) } (html::table(headings, &cells)) } } }
}

fn costs(comparison: &Comparison, builds: [Option<&Built>; 2]) -> Markup {
    fn amounts(figures: &IndexMap<String, Sides>) -> Vec<Row<'_>> {
        figures.iter().map(|(name, sides)| (name.as_str(), *sides, figures::amount as _)).collect()
    }
    let finding = &comparison.finding;
    let mut of_builds: Vec<Row<'_>> = Vec::new();
    if let [Some(before), Some(after)] = builds {
        let sides = Sides { baseline: before.code_bytes as f64, variant: after.code_bytes as f64 };
        of_builds.push(("code bytes", sides, figures::amount));
    }
    let mut missing: IndexMap<&String, Vec<&str>> = IndexMap::new();
    for (event, why) in &finding.missing_counters {
        missing.entry(why).or_default().push(event);
    }
    html! {
        div.panels {
            (changes("Measured counters per call", comparison, &amounts(&finding.counters)))
            (changes("Counted instruction mix per call", comparison, &amounts(&finding.mix)))
            (changes("Build", comparison, &of_builds))
        }
        @if let Some(time) = builds[1].and_then(|built| built.compile_time.as_ref()) {
            @let [before, after] = time.typical_ns().map(figures::duration);
            p {
                "Measured compile time: " (before) " → " (after) ", a ratio of " (figures::speedup(time.ratio)) " "
                span.quiet { "95% interval " (figures::interval(time.low, time.high)) }
            }
        }
        @for (why, events) in missing { p.quiet { "No count of " (events.join(", ")) ": " (why) "." } }
    }
}

fn reproduction(report: &Report, comparison: &Comparison) -> Markup {
    html! {
        h2 #reproduce { "Reproduce" }
        @for command in payoff_analysis::reproduce::comparison(&report.origin, comparison).iter().chain(comparison.finding.failure.iter().flat_map(|failure| &failure.fault.reproduce)) { pre.command { (command) } }
        @for (name, built) in [&comparison.baseline, &comparison.variant].into_iter().zip(report.builds_of(comparison)) {
            @if let Some(built) = built { details {
                summary { (name) " was built by " (built.toolchain.version) }
                pre { (built.commands.join("\n")) }
            } }
        }
    }
}

fn render(listings: &Listings<'_>, line: Option<i64>) -> Result<Markup> {
    let Listings { report, comparison, .. } = *listings;
    let plots = PLOTS.iter().filter_map(|&(name, by_placement)| {
        let file = format!("/comparisons/{}/{name}.EXTENSION", comparison.id);
        Some(figure(
            &Samples::of(comparison, report.options.margin, by_placement)?,
            &|_| String::new(),
            Some(&file),
        ))
    });
    Ok(html! {
        p.quiet { a href={ "/sweeps/" (report.sweep) } { (report.name) } " › " (comparison.variant) " against " (comparison.baseline) " on " (comparison.target) }
        h1 { (comparison.kernel) " " (param::describe(&comparison.params)) }
        (summary(report, comparison))
        p.jumps {
            @if comparison.finding.breakdown.is_some() { a href="#functions" { "Functions and loops" } }
            a href="#asm" { "Assembly" } a href="#remarks" { "Remarks" } a href="#ir" { "IR" } a href="#reproduce" { "Reproduce" }
            @if let Some(line) = line { a href={ "/history/" (line) } { "History" } }
        }
        div.panels { @for plot in plots { (plot?) } }
        (costs(comparison, report.builds_of(comparison)))
        (breakdown::render(comparison, true))
        (listings.render(true))
        (reproduction(report, comparison))
    })
}

pub async fn page(State(farm): Farm, Path(id): Path<i64>) -> Reply {
    let report = farm.comparison(id).await?.or_no("comparison")?;
    let (comparison, mut artifacts) = (&report.comparisons[0], HashMap::new());
    for hash in code::hashes(&report, comparison) {
        artifacts.extend(farm.artifact(hash, code::MOST_BYTES).await?.map(|content| (hash.clone(), content)));
    }
    let line = farm.line_of(&report).await?;
    let content =
        block_in_place(|| render(&Listings { report: &report, comparison, artifacts: &artifacts }, line))?;
    Ok(html::page(&comparison.kernel, "/", &content))
}

pub async fn plot(State(farm): Farm, Path((id, file)): Path<(i64, String)>) -> Reply {
    let ((name, image), report) =
        (Image::of(&file).or_no("plot")?, farm.comparison(id).await?.or_no("comparison")?);
    let (_, by_placement) = PLOTS.into_iter().find(|plot| plot.0 == name).or_no("plot")?;
    let plot = Samples::of(&report.comparisons[0], report.options.margin, by_placement).or_no("plot")?;
    Ok(image.respond(export(&plot, image)?))
}
