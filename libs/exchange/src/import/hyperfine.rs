//! What hyperfine's `--export-json` writes, in versions 1 and 2.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use payoff_model::import::Reading;
use serde::Deserialize;
use serde_json::Value;

use super::names;
use super::notes::Notes;
use super::number::{self, Number};
use super::parsed::{Parsed, SECOND_NS, failure, reading};

const WALL_CLOCK: &str = "time_wall_clock";
const OTHER_METRICS: &str = "left out these metrics";

#[derive(Deserialize)]
pub struct Export {
    /// Version 1 has none.
    schema_version: Option<u32>,
    #[serde(default)]
    metadata: Value,
    primary_metric: Option<String>,
    results: Vec<Timed>,
}

#[derive(Deserialize)]
struct Timed {
    command: String,
    /// Version 1 puts it in place of the command.
    name: Option<String>,
    #[serde(default)]
    parameters: IndexMap<String, Value>,
    /// Version 2's runs.
    measurements: Option<Vec<IndexMap<String, Value>>>,
    /// Version 1's runs.
    times: Option<Vec<Number>>,
    /// Null for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i64>>,
    #[serde(flatten)]
    rest: IndexMap<String, Value>,
}

impl Timed {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.command)
    }

    /// "make (jobs = 2)"
    fn name_with_parameters(&self) -> String {
        let setting = |(name, value): (&String, &Value)| {
            let value = value.get("value").unwrap_or(value);
            format!("{name} = {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        format!("{} ({})", self.name(), Vec::from_iter(self.parameters.iter().map(setting)).join(", "))
    }

    fn why_it_failed(&self) -> Option<String> {
        let of_runs = self.measurements.iter().flatten().filter_map(|run| run.get("exit_code"));
        let mut codes = self.exit_codes.iter().copied().chain(of_runs.map(Value::as_i64));
        Some(match codes.find(|code| *code != Some(0))? {
            Some(code) => format!("a run exited with status {code}"),
            None => "a run was ended by a signal".to_owned(),
        })
    }
}

fn measured(test: &str, metric: &str, runs: &[IndexMap<String, Value>]) -> Result<Reading> {
    let quantities = Vec::from_iter(runs.iter().map(|run| run.get(metric).unwrap_or(&Value::Null)));
    let unit = quantities.iter().find_map(|quantity| quantity["unit"].as_str());
    ensure!(
        quantities.iter().all(|quantity| quantity.is_null() || quantity["unit"].as_str() == unit),
        "its runs differ in their unit"
    );
    let (name, scale) = match (metric, unit) {
        (WALL_CLOCK, Some("second") | None) => ("time_ns".to_owned(), SECOND_NS),
        (_, Some("second")) => (format!("{metric}_ns"), SECOND_NS),
        (_, Some("byte")) => (format!("{metric}_bytes"), 1.0),
        (_, None) => (metric.to_owned(), 1.0),
        (_, Some(unit)) => bail!("the unit `{unit}` is unknown"),
    };
    let values = quantities.iter().map(|quantity| number::of(&quantity["value"]));
    Ok(reading(test, &name, values.collect::<Result<Vec<_>, _>>().map_err(anyhow::Error::msg)?, scale))
}

/// A command that ran with several parameters is known by them.
fn test_names(commands: &[Timed], notes: &mut Notes) -> Vec<String> {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for timed in commands {
        *uses.entry(timed.name()).or_default() += 1;
    }
    let name = |timed: &Timed| {
        let is_ambiguous = uses[timed.name()] > 1 && !timed.parameters.is_empty();
        if is_ambiguous { timed.name_with_parameters() } else { timed.name().to_owned() }
    };
    names::distinct(commands.iter().map(name), notes)
}

pub fn read(export: &Export) -> Result<Parsed> {
    let version = export.schema_version.unwrap_or(1);
    ensure!(version <= 2, "it is a hyperfine export of version {version}, and payoff reads 1 and 2");
    let (mut results, mut notes) = (Vec::new(), Notes::default());
    let primary = export.primary_metric.as_deref().filter(|metric| *metric != WALL_CLOCK);
    let wanted = Vec::from_iter([WALL_CLOCK].into_iter().chain(primary));
    for (timed, name) in export.results.iter().zip(test_names(&export.results, &mut notes)) {
        if let Some(why) = timed.why_it_failed() {
            results.push(failure(&name, "time_ns", why));
        } else if let Some(runs) = &timed.measurements {
            for metric in &wanted {
                results.push(measured(&name, metric, runs).with_context(|| format!("`{name}`, `{metric}`"))?);
            }
            let others = runs.iter().flat_map(IndexMap::keys);
            for other in others.filter(|key| *key != "exit_code" && !wanted.contains(&key.as_str())) {
                notes.add(OTHER_METRICS, other);
            }
        } else {
            let times = timed.times.as_ref();
            let times = times.with_context(|| format!("`{name}` has neither `times` nor `measurements`"))?;
            results.push(reading(&name, "time_ns", times.iter().map(|time| time.0), SECOND_NS));
            let others = ["user", "system", "memory_usage_byte"].into_iter();
            for other in others.filter(|key| timed.rest.contains_key(*key)) {
                notes.add(OTHER_METRICS, other);
            }
        }
    }
    let arch = export.metadata["platform"]["architecture"].as_str().map(str::to_owned);
    Ok(Parsed { tool: "hyperfine", arch, results, notes, ..Parsed::default() })
}
