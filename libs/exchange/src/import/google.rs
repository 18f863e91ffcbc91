//! What Google Benchmark's `--benchmark_format=json` writes.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::names;
use super::notes::Notes;
use super::number::{self, Number};
use super::parsed::{Parsed, failure, reading};

/// Before `run_type`, only its name's ending marked an aggregate.
const AGGREGATES: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];
/// The numbers in a row that say how it ran, or that belong to a complexity fit.
const NOT_COUNTERS: [&str; 5] = ["threads", "iterations", "cpu_coefficient", "real_coefficient", "rms"];

#[derive(Deserialize)]
pub struct Output {
    #[serde(default)]
    context: Context,
    benchmarks: Vec<Row>,
}

#[derive(Default, Deserialize)]
struct Context {
    date: Option<String>,
    host_name: Option<String>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    run_name: Option<String>,
    run_type: Option<String>,
    aggregate_name: Option<String>,
    #[serde(default, deserialize_with = "number::whole")]
    family_index: Option<i64>,
    #[serde(default, deserialize_with = "number::whole")]
    per_family_instance_index: Option<i64>,
    #[serde(default, deserialize_with = "number::whole")]
    repetitions: Option<i64>,
    #[serde(default, deserialize_with = "number::whole")]
    repetition_index: Option<i64>,
    #[serde(default)]
    real_time: Number,
    #[serde(default)]
    cpu_time: Number,
    time_unit: Option<String>,
    #[serde(default)]
    error_occurred: bool,
    error_message: Option<String>,
    #[serde(default)]
    skipped: bool,
    #[serde(flatten)]
    rest: IndexMap<String, Value>,
}

impl Row {
    /// Its benchmark, and the aggregate that it is, if any.
    fn identity(&self) -> (&str, Option<&str>) {
        let by_name = self.name.rsplit_once('_').filter(|(_, ending)| AGGREGATES.contains(ending));
        match self.run_type.as_deref() {
            Some("aggregate") => (
                self.run_name.as_deref().or(by_name.map(|(name, _)| name)).unwrap_or(&self.name),
                Some(
                    self.aggregate_name.as_deref().or(by_name.map(|(_, ending)| ending)).unwrap_or_default(),
                ),
            ),
            Some(_) => (&self.name, None),
            None => by_name.map_or((&self.name, None), |(name, ending)| (name, Some(ending))),
        }
    }

    /// Whether it can be of the same benchmark as these earlier rows of its name.
    fn continues(&self, earlier: &[&Row]) -> bool {
        let is_aggregate = |row: &Row| row.identity().1.is_some();
        if is_aggregate(self) {
            let mut aggregates = earlier.iter().rev().take_while(|row| is_aggregate(row));
            return aggregates.all(|row| row.identity().1 != self.identity().1);
        }
        let is_taken = |index| earlier.iter().any(|row| row.repetition_index == Some(index));
        self.repetitions != Some(1)
            && !self.repetition_index.is_some_and(is_taken)
            && !earlier.last().is_some_and(|row| is_aggregate(row))
    }

    fn is_complexity_fit(&self) -> bool {
        matches!(self.identity().1, Some("BigO" | "RMS"))
    }

    fn error(&self) -> Option<String> {
        self.error_message.clone().or_else(|| self.error_occurred.then(|| "it reported an error".to_owned()))
    }

    fn counters(&self) -> impl Iterator<Item = &String> {
        let is_counter = |(name, value): &(&String, &Value)| {
            (value.is_number() || *value == "NaN") && !NOT_COUNTERS.contains(&name.as_str())
        };
        self.rest.iter().filter(is_counter).map(|(name, _)| name)
    }

    fn unit_ns(&self) -> Result<f64> {
        let unit = self.time_unit.as_deref().unwrap_or("ns");
        payoff_model::figures::unit_ns(unit)
            .ok_or_else(|| anyhow!("benchmark `{}` has the unknown time unit `{unit}`", self.name))
    }
}

/// Each benchmark's rows. Two benchmarks may have one name.
fn by_benchmark<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<Vec<&'a Row>> {
    let mut benchmarks: Vec<Vec<&Row>> = Vec::new();
    let mut latest = HashMap::new();
    for row in rows {
        let key = (row.identity().0, row.family_index, row.per_family_instance_index);
        // Versions that number neither families nor repetitions keep a benchmark's rows together.
        let may_be_apart = row.family_index.or(row.repetition_index).is_some() || row.identity().1.is_some();
        let fits =
            |at: &usize| (may_be_apart || at + 1 == benchmarks.len()) && row.continues(&benchmarks[*at]);
        if let Some(at) = latest.get(&key).copied().filter(fits) {
            benchmarks[at].push(row);
        } else {
            latest.insert(key, benchmarks.len());
            benchmarks.push(vec![row]);
        }
    }
    benchmarks
}

/// Its repetitions, or else their median or mean.
fn runs<'a>(rows: &[&'a Row]) -> Option<Vec<&'a Row>> {
    let of_kind = |kind| Vec::from_iter(rows.iter().copied().filter(|row| row.identity().1 == kind));
    [None, Some("median"), Some("mean")].map(of_kind).into_iter().find(|runs| !runs.is_empty())
}

pub fn read(Output { context, benchmarks: rows }: Output) -> Result<Parsed> {
    let (mut results, mut notes) = (Vec::new(), Notes::default());
    for row in &rows {
        if row.skipped {
            notes.add("left out as skipped", row.identity().0);
        } else if row.is_complexity_fit() {
            notes.add("left out these complexity fits", &row.name);
        }
        row.counters().for_each(|counter| notes.add("left out these counters", counter));
    }
    let is_kept = |row: &&Row| !row.skipped && !row.is_complexity_fit();
    let benchmarks = by_benchmark(rows.iter().filter(is_kept));
    let names = names::distinct(benchmarks.iter().map(|rows| rows[0].identity().0), &mut notes);
    for (rows, name) in benchmarks.iter().zip(&names) {
        if let Some(error) = rows.iter().find_map(|row| row.error()) {
            results.push(failure(name, "time_ns", error));
            continue;
        }
        let Some(runs) = runs(rows) else {
            notes.add(
                "left out, since the file has only an aggregate that is no mean or median",
                &rows[0].name,
            );
            continue;
        };
        if runs.len() > 1 && runs.len() == rows.len() && runs[0].repetition_index.is_none() {
            notes.add("pooled as repetitions, though the file does not mark them so", name);
        }
        let units = runs.iter().map(|row| row.unit_ns()).collect::<Result<Vec<_>>>()?;
        let in_ns = |time: fn(&Row) -> Option<f64>| {
            Vec::from_iter(runs.iter().zip(&units).map(|(row, unit)| Some(time(row)? * unit)))
        };
        results.push(reading(name, "time_ns", in_ns(|row| row.real_time.0), 1.0));
        results.push(reading(name, "cpu_time_ns", in_ns(|row| row.cpu_time.0), 1.0));
    }
    Ok(Parsed {
        tool: "google-benchmark",
        machine: context.host_name,
        // Revisions are ordered as written, so they must share a time zone. Old files give none.
        revision: context
            .date
            .map(|date| date.parse::<DateTime<Utc>>().map_or(date, |time| time.to_rfc3339())),
        results,
        notes,
        ..Parsed::default()
    })
}
