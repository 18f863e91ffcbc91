//! The compile times that were measured whole, or estimated.

use payoff_model::figures;
use payoff_model::report::Report;

use super::document::{Block, Table, Text};

fn whole(report: &Report) -> Table {
    let header = ["target", "kernel", "variant", "before", "after", "after / before", "95% interval"];
    let mut table = Table::new(&header, &[3, 4, 5]);
    for (build, time) in report.compile_times() {
        let [before, after] = time.typical_ns().map(figures::duration);
        let figures = [before, after, figures::speedup(time.ratio), figures::interval(time.low, time.high)];
        let names = [&build.target, &build.subject(), &build.variant].map(Text::code);
        table.push(names.into_iter().chain(figures.map(Text::from)));
    }
    table
}

fn estimated(report: &Report) -> Table {
    let header = ["target", "program", "variant", "after / before", "95% interval", "share timed"];
    let mut table = Table::new(&header, &[3, 5]);
    for build in &report.builds {
        let Some(time) = build.outcome.built().and_then(|built| built.compile_estimate) else { continue };
        let figures = [
            figures::speedup(time.ratio),
            figures::interval(time.low, time.high),
            figures::percent(time.share),
        ];
        let names = [&build.target, &build.subject(), &build.variant].map(Text::code);
        table.push(names.into_iter().chain(figures.map(Text::from)));
    }
    table
}

pub fn describe(report: &Report) -> Vec<Block> {
    let tables = [("measured compile time", whole(report)), ("estimated compile time", estimated(report))];
    let filled = tables.into_iter().filter(|(_, table)| !table.is_empty());
    filled.flat_map(|(title, table)| [Block::Heading(title.into()), Block::Table(table)]).collect()
}
