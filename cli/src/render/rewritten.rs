//! What `--loops` adds: each rewritten loop's own comparison, and how they add up in each program.

use payoff_analysis::rewritten::{self, DOES_NOT_ADD_UP};
use payoff_model::figures;
use payoff_model::report::{Comparison, Report};
use payoff_model::rewritten::{Rewritten, RewrittenLoop};

use super::changes;
use super::document::{Block, Table, Text};
use super::group::{Group, subject};

fn programs<'a>(group: &Group<'a>) -> impl Iterator<Item = (&'a Comparison, &'a Rewritten)> {
    group.comparisons.iter().filter_map(|&each| Some((each, each.finding.rewritten.as_deref()?)))
}

/// Those with a clear change come first, and then those that move their programs most.
pub fn loops(group: &Group<'_>) -> Table {
    let cost = changes::cost_name(group.evidence());
    let header = ["program", "loop", "id", "entries", "share", cost, "of the program", "verdict"];
    let mut rows = Vec::new();
    for (comparison, rewritten) in programs(group) {
        let whole = comparison.finding.baseline_value.unwrap_or(f64::INFINITY);
        for RewrittenLoop { site, entries, cost } in &rewritten.loops {
            let (change, interval) = rewritten::own_change(cost, comparison.evidence);
            let cells = [
                Text::code(subject(&comparison.kernel, &comparison.params)),
                Text::symbol(&site.place()),
                Text::code(&site.id),
                entries.to_string().into(),
                figures::percent(cost.share).into(),
                (change + &interval.map(|interval| format!(" ({interval})")).unwrap_or_default()).into(),
                changes::of_share(cost.change() / whole).into(),
                changes::verdict(cost.verdict, comparison.evidence).into(),
            ];
            rows.push((cost.verdict.is_change(), (cost.change() / whole).abs(), cells));
        }
    }
    rows.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let mut table = Table::new(&header, &[3, 4, 5, 6]);
    for (.., cells) in rows {
        table.push(cells);
    }
    table
}

pub fn sums(group: &Group<'_>) -> Table {
    let header = ["program", "loops", "together", "the program, without probes", "other rewritten loops"];
    let mut table = Table::new(&header, &[1, 2, 3]);
    for (comparison, rewritten) in programs(group) {
        table.push([
            Text::code(subject(&comparison.kernel, &comparison.params)),
            rewritten.loops.len().to_string().into(),
            rewritten::sum(rewritten.sum, comparison.evidence).into(),
            comparison.finding.speedup.map(changes::of_speedup).unwrap_or_default().into(),
            rewritten::not_compared(rewritten).into(),
        ]);
    }
    table
}

pub fn caveat(report: &Report, group: &Group<'_>) -> Option<Block> {
    let has_run = group.comparisons.iter().any(|each| each.finding.value.is_some());
    let is_probed = |build: &payoff_model::report::Build| {
        build.variant == group.variant && build.outcome.built().is_some_and(|built| built.probed.is_some())
    };
    if report.options.loops && group.target.method.modelled_core().is_some() {
        return Some(Block::Note("--loops compares no loops on a modelled target".into()));
    }
    if report.options.loops && has_run && !report.builds.iter().any(is_probed) {
        let words =
            ": none of the plugin's transforms rewrote a program's loop, so --loops has none to compare";
        return Some(Block::Note(Text::code(group.variant) + words));
    }
    let astray = programs(group)
        .filter(|(each, loops)| !rewritten::adds_up(loops, &each.finding, report.options.margin));
    let names = Vec::from_iter(astray.map(|(each, _)| subject(&each.kernel, &each.params)));
    (!names.is_empty()).then(|| Block::Note(Text::code(names.join(", ")) + ": " + DOES_NOT_ADD_UP))
}
