//! What every tool's reader gives.

use payoff_model::import::Reading;

use super::notes::Notes;

pub const SECOND_NS: f64 = 1e9;

/// What a file says. The flags supply the rest.
#[derive(Default)]
pub struct Parsed {
    pub tool: &'static str,
    pub machine: Option<String>,
    pub arch: Option<String>,
    pub series: Option<String>,
    pub revision: Option<String>,
    pub results: Vec<Reading>,
    pub notes: Notes,
}

/// A run that is null was not a number in the file.
pub fn reading(test: &str, metric: &str, runs: impl IntoIterator<Item = Option<f64>>, scale: f64) -> Reading {
    let runs: Option<Vec<_>> = runs.into_iter().map(|run| Some(run? * scale)).collect();
    let runs = runs.filter(|runs| !runs.is_empty()).ok_or_else(|| "the file has no number for it".to_owned());
    Reading { test: test.to_owned(), metric: metric.to_owned(), runs }
}

pub fn failure(test: &str, metric: &str, why: String) -> Reading {
    Reading { test: test.to_owned(), metric: metric.to_owned(), runs: Err(why) }
}
