//! What `--details` adds: counters, the instruction mix, builds and machines.

use indexmap::IndexSet;
use payoff_model::build::BuildOutcome;
use payoff_model::report::Report;
use payoff_model::{figures, param};

use super::document::{Block, Table, Text};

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

fn mix(report: &Report) -> Vec<Block> {
    let classes: IndexSet<_> = report.comparisons.iter().flat_map(|each| each.finding.mix.keys()).collect();
    if classes.is_empty() {
        return Vec::new();
    }
    let mut header = vec!["target", "kernel", "point", "variant"];
    header.extend(classes.iter().map(|class| class.as_str()));
    let mut table = Table::new(&header, &(4..header.len()).collect::<Vec<_>>());
    for each in report.comparisons.iter().filter(|each| !each.finding.mix.is_empty()) {
        let names =
            [&each.target, &each.kernel, &param::describe(&each.params), &each.variant].map(Text::code);
        let counts = classes.iter().map(|&class| match each.finding.mix.get(class) {
            Some(sides) => {
                format!("{} / {}", figures::amount(sides.baseline), figures::amount(sides.variant)).into()
            }
            None => "-".into(),
        });
        table.push(names.into_iter().chain(counts));
    }
    vec![Block::Heading("counted instruction mix per call, before / after".into()), Block::Table(table)]
}

fn builds(report: &Report) -> Vec<Block> {
    let mut table = Table::new(&["target", "kernel", "variant", "code bytes", "toolchain"], &[3]);
    let mut commands = Vec::new();
    for build in &report.builds {
        let BuildOutcome::Built(built) = &build.outcome else { continue };
        let toolchain = format!("{} [{}]", built.toolchain.version, built.toolchain.fingerprint);
        let figures = [built.code_bytes.to_string().into(), Text::code(toolchain)];
        table.push(
            [&build.target, &build.subject(), &build.variant].map(Text::code).into_iter().chain(figures),
        );
        commands.push(Block::Note(
            Text::code(&build.variant)
                + " on "
                + Text::code(build.subject())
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
    [counters(report), mix(report), builds(report), machines(report)].into_iter().flatten()
}
