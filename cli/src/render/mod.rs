//! Turns results into text for people and for programs.

mod details;
pub mod document;
pub mod gate;
pub mod policy;
mod results;
pub mod spreadsheet;

use anyhow::Result;
use payoff_model::report::Report;

use crate::args::{Format, OutputArgs};

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

pub fn report(report: &Report, output: &OutputArgs) -> Result<String> {
    match output.format {
        Format::Json => json(report),
        Format::Csv => spreadsheet::comparisons(report),
        Format::Table | Format::Markdown => {
            let mut document = results::describe(report);
            if output.details {
                document.0.extend(details::describe(report));
            }
            document.render(output.format)
        }
    }
}
