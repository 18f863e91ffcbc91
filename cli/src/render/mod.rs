//! Turns results into text for people and for programs.

mod compile_time;
mod details;
pub mod document;
pub mod gate;
pub mod policy;
mod results;

use anyhow::Result;
use payoff_exchange::spreadsheet;
use payoff_model::report::Report;

use crate::args::common::{Format, OutputArgs};
use crate::output;

pub fn report(report: &Report, output: &OutputArgs) -> Result<String> {
    match output.format {
        Format::Json => output::json(report),
        Format::Csv => spreadsheet::comparisons(report),
        Format::Table | Format::Markdown => {
            let mut document = results::describe(report);
            document.0.extend(compile_time::describe(report));
            if output.details {
                document.0.extend(details::describe(report));
            }
            document.render(output.format)
        }
    }
}
