//! Turns results into text for people and for programs.

mod breakdown;
mod comment;
mod compile_time;
mod details;
pub mod document;
pub mod gate;
pub mod model_check;
mod pasting;
pub mod policy;
mod ranking;
mod results;
mod rewritten;
mod triggers;

use anyhow::Result;
use payoff_analysis::{changes, group, setup};
use payoff_exchange::spreadsheet;
use payoff_model::report::Report;

use crate::args::common::{Format, OutputArgs};
use crate::output;

fn every_result(report: &Report, output: &OutputArgs) -> Result<String> {
    let mut document = results::describe(report);
    document.0.extend(compile_time::describe(report));
    if output.details {
        document.0.extend(details::describe(report));
    }
    document.render(output.format)
}

fn comment(report: &Report, output: &OutputArgs) -> Result<String> {
    let mut document = comment::describe(report);
    if output.details {
        document.0.push(document::Block::Folded("Details".into(), details::describe(report).collect()));
    }
    pasting::markdown(document)
}

pub fn report(report: &Report, output: &OutputArgs) -> Result<String> {
    // The formats for people say it themselves.
    if matches!(output.format, Format::Json | Format::Csv) {
        for caution in setup::counted_policies(report) {
            eprintln!("warning: {caution}");
        }
    }
    match output.format {
        Format::Json => output::json(report),
        Format::Csv => spreadsheet::comparisons(report),
        Format::Table => every_result(report, output),
        Format::Markdown if group::has_programs(report) => comment(report, output),
        // A reader of kernels wants every point, as long as they fit.
        Format::Markdown => match every_result(report, output)? {
            page if pasting::fits(&page) || report.origin.plan().is_none() => Ok(page),
            _ => comment(report, output),
        },
    }
}
