//! LNT's reports, in versions 1 and 2.

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use payoff_model::import::Reading;
use serde::Deserialize;
use serde_json::Value;

use super::parsed::{Parsed, SECOND_NS, failure, reading};

type Fields = IndexMap<String, Value>;
/// Each test's runs, by the field's name in version 2.
type Tests = IndexMap<String, IndexMap<String, Vec<Option<f64>>>>;

/// LNT's status for a pass, and for an expected failure.
const GOOD: [f64; 2] = [0.0, 2.0];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct First {
    machine: Entry,
    run: Entry,
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    #[serde(default)]
    name: String,
    #[serde(default)]
    info: Fields,
    #[serde(default)]
    data: Vec<Value>,
}

#[derive(Deserialize)]
pub struct Second {
    format_version: Value,
    machine: Fields,
    run: Fields,
    tests: Vec<Fields>,
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

fn number(value: &Value) -> Result<Option<f64>> {
    (!value.is_null()).then(|| value.as_f64().with_context(|| format!("{value} is not a number"))).transpose()
}

/// A higher score is better, and every line of a history is a cost.
pub fn inverse_score(test: &str, scores: impl IntoIterator<Item = Option<f64>>) -> Reading {
    reading(
        test,
        "1/score",
        scores.into_iter().map(|score| score.filter(|score| *score != 0.0).map(f64::recip)),
        1.0,
    )
}

fn add(tests: &mut Tests, test: &str, field: &str, values: &[Value]) -> Result<()> {
    if !field.starts_with("hash") {
        let runs = values
            .iter()
            .map(number)
            .collect::<Result<Vec<_>>>()
            .with_context(|| format!("test `{test}`, `{field}`"))?;
        tests.entry(test.to_owned()).or_default().entry(field.to_owned()).or_default().extend(runs);
    }
    Ok(())
}

fn results(tests: Tests) -> Vec<Reading> {
    let mut results = Vec::new();
    for (test, mut fields) in tests {
        for (stage, metric) in [("compile", "compile_time_ns"), ("execution", "time_ns")] {
            let statuses = fields.shift_remove(&format!("{stage}_status")).unwrap_or_default();
            let runs = fields.shift_remove(&format!("{stage}_time"));
            if statuses.iter().flatten().any(|status| !GOOD.contains(status)) {
                results.push(failure(&test, metric, format!("LNT says that its {stage} failed")));
                // Its other figures are of a run that went wrong.
                fields.retain(|field, _| field.ends_with("_status"));
            } else {
                results.extend(runs.map(|runs| reading(&test, metric, runs, SECOND_NS)));
            }
        }
        results.extend(fields.into_iter().filter(|(field, _)| !field.ends_with("_status")).map(
            |(field, runs)| match field.as_str() {
                "score" => inverse_score(&test, runs),
                "code_size" => reading(&test, "code_bytes", runs, 1.0),
                other => reading(&test, other, runs, 1.0),
            },
        ));
    }
    results
}

pub fn first_version(First { machine, run, tests: entries }: First) -> Result<Parsed> {
    let tag = run.info.get("tag").map(text).context("the run's Info has no `tag`")?;
    let mut tests = Tests::new();
    for Entry { name, data, .. } in &entries {
        let rest = name.strip_prefix(&format!("{tag}.")).unwrap_or(name);
        let (rest, kind) = rest.strip_suffix(".status").map_or((rest, "time"), |rest| (rest, "status"));
        let (test, field) =
            rest.rsplit_once('.').with_context(|| format!("test `{name}` does not end in a metric"))?;
        let field = match field {
            "exec" => format!("execution_{kind}"),
            "compile" => format!("compile_{kind}"),
            _ if kind == "status" => format!("{field}_status"),
            "mem" => "mem_bytes".to_owned(),
            _ => field.to_owned(),
        };
        add(&mut tests, test, &field, data)?;
    }
    Ok(Parsed {
        tool: "lnt",
        machine: Some(machine.name),
        arch: machine.info.get("hardware").map(text),
        series: Some(tag),
        revision: run.info.get("run_order").map(text),
        results: results(tests),
    })
}

pub fn second_version(report: &Second) -> Result<Parsed> {
    let version = text(&report.format_version);
    ensure!(version == "2", "it is an LNT report of version {version}, and payoff reads 1 and 2");
    let mut tests = Tests::new();
    for (index, fields) in report.tests.iter().enumerate() {
        let name = fields.get("name").map(text).with_context(|| format!("test {index} has no `name`"))?;
        for (field, value) in
            fields.iter().filter(|(field, _)| !["name", "id", "profile"].contains(&field.as_str()))
        {
            add(
                &mut tests,
                &name,
                field,
                value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice),
            )?;
        }
    }
    Ok(Parsed {
        tool: "lnt",
        machine: report.machine.get("name").map(text),
        arch: report.machine.get("hardware").map(text),
        series: Some(report.run.get("tag").map_or("nts".to_owned(), text)),
        revision: report.run.get("llvm_project_revision").map(text),
        results: results(tests),
    })
}
