//! Results that another tool recorded.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::arch::RecordedArch;
use crate::param::{Point, Value};
use crate::revision::SeriesPlace;
use crate::sweep::{Cell, MOST_COMPARISONS};
use crate::text::{check_name, check_name_up_to};

/// The parameter that holds an imported result's metric.
pub const METRIC: &str = "metric";

/// A test may be named after a C++ template, or be a whole script.
const MOST_TEST_CHARS: usize = 100_000;

/// One file's results: one machine, at one revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub tool: String,
    pub machine: String,
    pub arch: RecordedArch,
    pub series: String,
    /// Without one, it has no place in a history.
    pub revision: Option<String>,
    pub results: Vec<Reading>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub test: String,
    /// Always a cost, so that less is better. Times end in `_ns`.
    pub metric: String,
    /// Each run's figure, or why there is none.
    pub runs: Result<Vec<f64>, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    pub sweep: i64,
    pub is_new: bool,
}

/// What an import is recorded as, beside its results.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportedTests {
    pub tool: String,
    pub machine: String,
    pub arch: RecordedArch,
    pub series: Option<SeriesPlace>,
    pub tests: Vec<String>,
}

impl Import {
    pub fn validate(&self) -> Result<(), String> {
        let misnamed =
            |what: &str, name: &str, why| format!("{what} `{:.60}`: {why}", name.escape_debug().to_string());
        let named = |what: &str, name: &str| check_name(name).map_err(|why| misnamed(what, name, why));
        [("tool", &self.tool), ("machine", &self.machine), ("series", &self.series)]
            .into_iter()
            .try_for_each(|(what, name)| named(what, name))?;
        if let Some(revision) = &self.revision {
            crate::revision::check(revision).map_err(|why| format!("{why} with --revision"))?;
        }
        if !(1..=MOST_COMPARISONS).contains(&self.results.len()) {
            return Err(format!(
                "it has {} results, and an import takes 1 to {MOST_COMPARISONS}",
                self.results.len()
            ));
        }
        let mut seen = HashSet::new();
        for Reading { test, metric, runs } in &self.results {
            check_name_up_to(MOST_TEST_CHARS, test).map_err(|why| misnamed("test", test, why))?;
            named("metric", metric)?;
            if !seen.insert((test, metric)) {
                return Err(format!("test `{test}` has `{metric}` twice"));
            }
            if runs
                .as_ref()
                .is_ok_and(|runs| runs.is_empty() || runs.iter().any(|run| !(0.0..1e300).contains(run)))
            {
                return Err(format!("test `{test}`: `{metric}` must be a number that is not negative"));
            }
        }
        Ok(())
    }

    /// With each result's place among them.
    pub fn tests(&self) -> (ImportedTests, Vec<(Cell, Point)>) {
        let tests: IndexSet<_> = self.results.iter().map(|result| &result.test).collect();
        let place = |result: &Reading| {
            let cell =
                Cell { target: 0, kernel: tests.get_index_of(&result.test).unwrap_or(0), ..Cell::default() };
            (cell, Point::from([(METRIC.to_owned(), Value::Text(result.metric.clone()))]))
        };
        let recorded = ImportedTests {
            tool: self.tool.clone(),
            machine: self.machine.clone(),
            arch: self.arch,
            series: self
                .revision
                .clone()
                .map(|revision| SeriesPlace { series: self.series.clone(), revision }),
            tests: tests.iter().map(|&test| test.clone()).collect(),
        };
        (recorded, self.results.iter().map(place).collect())
    }
}
