//! What Google Benchmark's `--benchmark_format=json` writes.

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use serde::Deserialize;

use super::parsed::{Parsed, failure, reading};

/// Before `run_type`, only its name's ending marked an aggregate.
const AGGREGATES: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];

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
    real_time: Option<f64>,
    cpu_time: Option<f64>,
    time_unit: Option<String>,
    error_message: Option<String>,
    #[serde(default)]
    skipped: bool,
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

    fn unit_ns(&self) -> Result<f64> {
        let unit = self.time_unit.as_deref().unwrap_or("ns");
        payoff_model::figures::unit_ns(unit)
            .ok_or_else(|| anyhow!("benchmark `{}` has the unknown time unit `{unit}`", self.name))
    }
}

pub fn read(Output { context, benchmarks }: Output) -> Result<Parsed> {
    let mut groups: IndexMap<&str, Vec<&Row>> = IndexMap::new();
    for row in benchmarks.iter().filter(|row| !row.skipped) {
        groups.entry(row.identity().0).or_default().push(row);
    }
    let mut results = Vec::new();
    for (name, rows) in groups {
        if let Some(error) = rows.iter().find_map(|row| row.error_message.clone()) {
            results.push(failure(name, "time_ns", error));
            continue;
        }
        let of_kind = |kind| Vec::from_iter(rows.iter().filter(|row| row.identity().1 == kind));
        // A complexity fit has none of these, and is no measurement.
        let Some(runs) =
            [None, Some("median"), Some("mean")].map(of_kind).into_iter().find(|runs| !runs.is_empty())
        else {
            continue;
        };
        let units = runs.iter().map(|row| row.unit_ns()).collect::<Result<Vec<_>>>()?;
        let in_ns = |time: fn(&Row) -> Option<f64>| {
            Vec::from_iter(runs.iter().zip(&units).map(|(row, unit)| Some(time(row)? * unit)))
        };
        results.push(reading(name, "time_ns", in_ns(|row| row.real_time), 1.0));
        results.push(reading(name, "cpu_time_ns", in_ns(|row| row.cpu_time), 1.0));
    }
    Ok(Parsed {
        tool: "google-benchmark",
        machine: context.host_name,
        // Revisions are ordered as written, so they must share a time zone. Old files give none.
        revision: context
            .date
            .map(|date| date.parse::<DateTime<Utc>>().map_or(date, |time| time.to_rfc3339())),
        results,
        ..Parsed::default()
    })
}
