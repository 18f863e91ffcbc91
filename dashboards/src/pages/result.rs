//! What one comparison found and why, for its page and for its section of a report.

use maud::{Markup, html};
use payoff_analysis::compile_ratios::compile_ratios;
use payoff_analysis::{changes, faults};
use payoff_model::build::{Built, CompileEstimate};
use payoff_model::report::{Comparison, Report};

use super::breakdown::{self, AssemblyLinks};
use super::{rewritten, triggers};
use crate::html;

/// A label, a figure, and the small print under that.
pub fn figure(label: &str, value: &Markup, detail: &Markup) -> Markup {
    html! { div { dt { (label) } dd { (value) small { (detail) } } } }
}

/// The change in compile time, and its interval.
pub fn compile_time(CompileEstimate { ratio, low, high, share }: CompileEstimate) -> (String, String) {
    let part = if share < 1.0 { ", estimated" } else { "" };
    (changes::of_share(ratio - 1.0), changes::between(low - 1.0, high - 1.0) + part)
}

pub fn size([before, after]: [&Built; 2]) -> String {
    changes::of_share(after.code_bytes.max(1) as f64 / before.code_bytes.max(1) as f64 - 1.0)
}

fn figures(report: &Report, comparison: &Comparison) -> Markup {
    let Comparison { finding, evidence, .. } = comparison;
    let costs = html! { (html::costs(comparison).unwrap_or_default()) };
    let time = compile_ratios(report)
        .into_iter()
        .find(|(build, _)| build.variant == comparison.variant && build.serves(comparison));
    html! { dl.figures {
        @if finding.speedup.is_some() {
            (figure(changes::cost_name(*evidence), &html::change(finding.speedup, finding.verdict), &costs))
        } @else if finding.value.is_some() { (figure(&comparison.metric, &costs, &html! {})) }
        @if let Some(interval) = html::interval(comparison) {
            (figure(evidence.interval_name(), &html! { (interval) }, &html! { @if let Some(spread) = finding.placement {
                "by placement, " (changes::between_speedups(spread.least, spread.most))
            } }))
        }
        @if let [Some(before), Some(after)] = report.builds_of(comparison) {
            (figure("size", &html! { (size([before, after])) }, &html! { (before.code_bytes) " → " (after.code_bytes) " code bytes" }))
            @if let Some((change, interval)) = time.map(|(_, time)| compile_time(time)) { (figure("compile time", &html! { (change) }, &html! { (interval) })) }
        }
    } }
}

pub fn summary(report: &Report, comparison: &Comparison) -> Markup {
    let Comparison { finding, evidence, .. } = comparison;
    html! {
        section.card.outcome.(finding.verdict.as_str()) {
            p.result { (html::verdict_by(finding.verdict, *evidence)) (html::evidence(*evidence)) span.quiet { "In " (evidence.describe()) "." } }
            @if let Some(failure) = &finding.failure {
                @let cause = faults::cause(&failure.fault.message).join("\n");
                pre.alarm { (cause) }
                @if cause != failure.fault.message { details { summary { "The whole message" } pre { (failure) } } }
            }
            (figures(report, comparison))
        }
        @if finding.sign_depends_on_placement() {
            p.notice { "The sign depends on where the code lands: one build may show a win, and the next a loss." }
        }
        @for note in &finding.notes { p.notice { (note) } }
    }
}

/// Its functions, loops and triggers. `anchors` is what each anchor's name begins with.
pub fn causes(
    report: &Report,
    comparison: &Comparison,
    anchors: &str,
    assembly: AssemblyLinks<'_>,
) -> Markup {
    html! {
        (rewritten::render(report, comparison, anchors))
        (breakdown::render(comparison, anchors, assembly))
        @if let Some(change) = report.code_change_of(comparison) {
            h2 id={ (anchors) "triggers" } { "Where it fires" }
            (triggers::render(&Vec::from_iter(report.triggers.iter().flatten().filter(|each| each.build == change.build)), &[change]))
        }
    }
}

/// `payoff compare` keeps paths as they were typed, so its folder is shown too.
pub fn command(report: &Report, command: &str) -> Markup {
    let plan = report.origin.plan().filter(|plan| plan.command.get(1).is_some_and(|verb| verb == "compare"));
    html! {
        pre.command { (command) }
        @if let Some(plan) = plan { p.quiet { "It was run in " code { (plan.folder.display()) } "." } }
    }
}
