//! LNT's reports, in versions 1 and 2, and its server's reply about a run.

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use payoff_model::import::Reading;
use serde::Deserialize;
use serde_json::Value;

use super::notes::{NO_FIGURE, NOT_NUMBERS, Notes, OF_A_FAILED_TEST};
use super::number;
use super::parsed::{Parsed, SECOND_NS, failure, reading};

type Fields = IndexMap<String, Value>;
/// Each test's runs, by the field's name in version 2.
type Tests = IndexMap<String, IndexMap<String, Vec<Option<f64>>>>;

/// LNT's status for a pass, and for an expected failure.
const GOOD: [f64; 2] = [0.0, 2.0];
/// The fields of a test that only identify it.
const IDENTIFIERS: [&str; 5] = ["name", "id", "run_id", "test_id", "profile_id"];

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
    /// LNT takes a report without one for version 2.
    format_version: Option<Value>,
    /// The server's name, in its reply.
    generated_by: Option<Value>,
    machine: Fields,
    run: Fields,
    tests: Vec<Fields>,
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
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

fn add(tests: &mut Tests, test: &str, field: &str, values: &[Value], notes: &mut Notes) -> Result<()> {
    let fields = tests.entry(test.replace(char::is_control, " ")).or_default();
    if field.starts_with("hash") || field == "profile" {
        if !field.ends_with("_status") {
            notes.add(NOT_NUMBERS, field);
        }
        return Ok(());
    }
    let runs = values.iter().map(number::of).collect::<Result<Vec<_>, _>>();
    let runs = runs.map_err(|why| anyhow!("test `{test}`, `{field}`: {why}"))?;
    if fields.contains_key(field) && !field.ends_with("_status") {
        notes.add("pooled, since LNT takes the entries of one name for its runs", test);
    }
    fields.entry(field.to_owned()).or_default().extend(runs);
    Ok(())
}

fn has_failed(statuses: &[Option<f64>]) -> bool {
    statuses.iter().flatten().any(|status| !GOOD.contains(status))
}

fn results(tests: Tests, notes: &mut Notes) -> Vec<Reading> {
    let mut results = Vec::new();
    for (test, mut fields) in tests {
        let before = results.len();
        for (stage, metric) in [("compile", "compile_time_ns"), ("execution", "time_ns")] {
            let statuses = fields.shift_remove(&format!("{stage}_status")).unwrap_or_default();
            let runs = fields.shift_remove(&format!("{stage}_time"));
            if has_failed(&statuses) {
                results.push(failure(&test, metric, format!("LNT says that its {stage} failed")));
                if fields.keys().any(|field| !field.ends_with("_status")) {
                    notes.add(OF_A_FAILED_TEST, &test);
                }
                // Its other figures are of a run that went wrong.
                fields.retain(|field, _| field.ends_with("_status"));
            } else {
                results.extend(runs.map(|runs| reading(&test, metric, runs, SECOND_NS)));
            }
        }
        for (field, runs) in fields.iter().filter(|(field, _)| !field.ends_with("_status")) {
            let runs = runs.iter().copied();
            let mut result = match field.as_str() {
                "score" => inverse_score(&test, runs),
                "code_size" => reading(&test, "code_bytes", runs, 1.0),
                other => reading(&test, other, runs, 1.0),
            };
            // `user_time` has `user_status`, and `mem_bytes` has `mem_status`.
            let status = format!("{}_status", field.trim_end_matches("_time").trim_end_matches("_bytes"));
            if fields.get(&status).is_some_and(|statuses| has_failed(statuses)) {
                result.runs = Err(format!("its `{status}` says that it failed"));
            }
            results.push(result);
        }
        if results.len() == before {
            notes.add(NO_FIGURE, &test);
        }
    }
    results
}

pub fn first_version(First { machine, run, tests: entries }: First) -> Result<Parsed> {
    let tag = run.info.get("tag").map(text).context("the run's Info has no `tag`")?;
    let (mut tests, mut notes) = (Tests::new(), Notes::default());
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
        add(&mut tests, test, &field, data, &mut notes)?;
    }
    Ok(Parsed {
        tool: "lnt",
        machine: Some(machine.name),
        arch: machine.info.get("hardware").and_then(Value::as_str).map(str::to_owned),
        series: Some(tag),
        revision: run.info.get("run_order").map(text),
        results: results(tests, &mut notes),
        notes,
    })
}

pub fn second_version(report: &Second) -> Result<Parsed> {
    let version = report.format_version.as_ref().map_or("2".to_owned(), text);
    ensure!(version == "2", "it is an LNT report of version {version}, and payoff reads 1 and 2");
    let (mut tests, mut notes) = (Tests::new(), Notes::default());
    // The server gives a test every column of its suite, with null in those that the test did not fill.
    let is_from_server = report.generated_by.is_some() || report.format_version.is_none();
    for (index, fields) in report.tests.iter().enumerate() {
        let name = fields.get("name").map(text).with_context(|| format!("test {index} has no `name`"))?;
        tests.entry(name.replace(char::is_control, " ")).or_default();
        for (field, value) in fields {
            if IDENTIFIERS.contains(&field.as_str()) || is_from_server && value.is_null() {
                continue;
            }
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            add(&mut tests, &name, field, values, &mut notes)?;
        }
    }
    // Another suite may be ordered by another field, which the server names.
    let order = report.run.get("order_by").and_then(Value::as_str).and_then(|field| report.run.get(field));
    Ok(Parsed {
        tool: "lnt",
        machine: report.machine.get("name").filter(|name| !name.is_null()).map(text),
        arch: report.machine.get("hardware").and_then(Value::as_str).map(str::to_owned),
        series: Some(report.run.get("tag").map_or("nts".to_owned(), text)),
        revision: report.run.get("llvm_project_revision").or(order).map(text),
        results: results(tests, &mut notes),
        notes,
    })
}
