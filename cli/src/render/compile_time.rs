//! The compile times that `--time-builds` measured.

use payoff_model::figures;
use payoff_model::report::Report;

use super::document::{Block, Table, Text};

pub fn describe(report: &Report) -> Vec<Block> {
    let header = ["target", "kernel", "variant", "before", "after", "after / before", "95% interval"];
    let mut table = Table::new(&header, &[3, 4, 5]);
    for (build, time) in report.compile_times() {
        let [before, after] = time.typical_ns().map(figures::duration);
        let figures = [before, after, figures::speedup(time.ratio), figures::interval(time.low, time.high)];
        let names = [&build.target, &build.subject(), &build.variant].map(Text::code);
        table.push(names.into_iter().chain(figures.map(Text::from)));
    }
    if table.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading("measured compile time".into()), Block::Table(table)]
    }
}
