//! What `--details` adds: counters, builds and machines.

use payoff_model::build::BuildOutcome;
use payoff_model::param;
use payoff_model::report::Report;

use super::document::{Block, Table, Text};
use super::figures;

fn counters(report: &Report) -> Vec<Block> {
    let mut table =
        Table::new(&["target", "kernel", "point", "variant", "event", "before", "after"], &[5, 6]);
    for each in &report.comparisons {
        for (event, sides) in &each.finding.counters {
            let names = [&each.target, &each.kernel, &param::describe(&each.params), &each.variant, event]
                .map(Text::code);
            table.push(
                names
                    .into_iter()
                    .chain([sides.baseline, sides.variant].map(|count| figures::amount(count).into())),
            );
        }
    }
    if table.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading("measured counters per call".into()), Block::Table(table)]
    }
}

fn builds(report: &Report) -> Vec<Block> {
    let mut table =
        Table::new(&["target", "kernel", "variant", "code bytes", "compile time", "toolchain"], &[3, 4]);
    let mut commands = Vec::new();
    for build in &report.builds {
        let BuildOutcome::Built(built) = &build.outcome else { continue };
        let toolchain = format!("{} [{}]", built.toolchain.version, built.toolchain.fingerprint);
        let figures = [
            built.code_bytes.to_string().into(),
            figures::duration(built.compile_ns as f64).into(),
            Text::code(toolchain),
        ];
        table.push([&build.target, &build.kernel, &build.variant].map(Text::code).into_iter().chain(figures));
        commands.push(Block::Note(
            Text::code(&build.variant)
                + " on "
                + Text::code(&build.kernel)
                + ", target "
                + Text::code(&build.target),
        ));
        commands.push(Block::Verbatim(built.commands.join("\n")));
    }
    [Block::Heading("builds".into()), Block::Table(table)].into_iter().chain(commands).collect()
}

fn machines(report: &Report) -> Vec<Block> {
    let mut table = Table::new(&["host", "core", "kernel", "governor", "false alarms when calibrated"], &[]);
    for record in &report.machines {
        let machine = &record.machine;
        let alarms = record
            .calibration
            .as_ref()
            .map_or("not calibrated".to_owned(), |calibration| calibration.false_alarms.to_string());
        let names = [
            &machine.hostname,
            &machine.core,
            &machine.kernel,
            machine.governor.as_deref().unwrap_or("none"),
        ];
        table.push(names.map(Text::code).into_iter().chain([alarms.into()]));
    }
    vec![Block::Heading("machines".into()), Block::Table(table)]
}

pub fn describe(report: &Report) -> impl Iterator<Item = Block> {
    [counters(report), builds(report), machines(report)].into_iter().flatten()
}
