//! The changed programs, worst first, and their means.

use payoff_analysis::compile_ratios::compile_ratios;
use payoff_analysis::summary::Grids;
use payoff_model::build::CompileEstimate;
use payoff_model::figures;
use payoff_model::finding::Verdict;
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_stats::mean;

use crate::render::changes;
use crate::render::document::{Table, Text};
use crate::render::group::{Group, noun, subject};
use crate::render::results::verdict_mark;

const MOST_NAMED_UNCHANGED: usize = 200;

fn is_changed(comparison: &Comparison) -> bool {
    comparison.finding.verdict != Verdict::Identical
}

fn cell(figure: Option<String>) -> Text {
    figure.unwrap_or_else(|| "-".into()).into()
}

fn compile_time(time: &CompileEstimate) -> String {
    format!("{} ({})", changes::of_share(time.ratio - 1.0), changes::between(time.low - 1.0, time.high - 1.0))
}

pub fn table(report: &Report, group: &Group<'_>) -> Table {
    let (builds, grids, evidence) = (BuildIndex::new(report), Grids::of(&report.origin), group.evidence());
    let growth = |each: &Comparison| {
        let [before, after] = [&each.baseline, &each.variant].map(|side| builds.get(each, side));
        Some(after?.code_bytes.max(1) as f64 / before?.code_bytes.max(1) as f64)
    };
    let size = |growth: Option<f64>| cell(growth.map(|growth| changes::of_share(growth - 1.0)));
    let interval = |ends: Option<(f64, f64)>| {
        cell(
            ends.filter(|(low, high)| evidence.is_measured() || low < high)
                .map(|(low, high)| changes::between_speedups(low, high)),
        )
    };
    let cost = changes::cost_name(evidence);
    let header =
        [noun(report), cost, evidence.interval_name(), "verdict", "in changed code", "size", "compile time"];
    let mut table = Table::new(&header, &[1, 4, 5, 6]);
    let changed = group.changed();
    let times = compile_ratios(report);
    for &each in &changed {
        let finding = &each.finding;
        let time = times.iter().find(|(build, _)| build.variant == each.variant && build.serves(each));
        table.push([
            Text::code(subject(&each.kernel, &each.params)),
            cell(finding.speedup.map(changes::of_speedup)),
            interval(finding.low.zip(finding.high)),
            (changes::verdict(finding.verdict, evidence) + verdict_mark(finding)).into(),
            cell(finding.breakdown.as_ref().map(|parts| figures::percent(parts.changed_code.share))),
            size(growth(each)),
            cell(time.map(|(_, time)| compile_time(time))),
        ]);
    }
    let of_changed = (changed.len() > 1 && changed.len() < group.comparisons.len())
        .then_some(("the", "changed", &changed));
    let of_all =
        (!changed.is_empty() && group.comparisons.len() > 1).then_some(("all", "", &group.comparisons));
    for (article, which, rows) in of_changed.into_iter().chain(of_all) {
        let Some(mean) = grids.mean(rows) else { continue };
        let with_figure = rows.iter().filter(|each| each.finding.speedup.is_some());
        let lacking = if mean.left_out > 0 {
            format!(" (without {} wrong or failed)", mean.left_out)
        } else {
            String::new()
        };
        let label = format!("{article} {} {which}", mean.comparisons);
        table.push_total([
            format!("**mean of {}**{lacking}", label.trim_end()).into(),
            changes::of_speedup(mean.speedup).into(),
            interval(Some((mean.low, mean.high))),
            cell(None),
            cell(None),
            size(mean::geometric(with_figure.filter_map(|each| growth(each)))),
            cell(None),
        ]);
    }
    table.without_empty_columns()
}

pub fn unchanged(group: &Group<'_>) -> Option<Text> {
    let names = group.comparisons.iter().filter(|each| !is_changed(each));
    let names = Vec::from_iter(names.map(|each| Text::code(subject(&each.kernel, &each.params))));
    (!names.is_empty()).then(|| {
        Text::from("These have the same machine code, and were not run: ")
            + Text::list(names, MOST_NAMED_UNCHANGED)
            + "."
    })
}
