//! The JSON of LNT, lit and Bencher. Only a time is ever written into a field that means time.

use indexmap::IndexMap;
use payoff_model::report::Report;
use payoff_model::sweep::Evidence;
use serde_json::{Value, json};

use super::sides::{Half, Side};

fn seconds(ns: f64) -> f64 {
    ns / 1e9
}

/// A metric's name, which says so if its figures are not measured.
fn labelled(half: &Half<'_>) -> String {
    match half.comparison.evidence {
        Evidence::Counted | Evidence::Modelled | Evidence::Imported => {
            format!("{}_{}", half.comparison.evidence, half.comparison.metric)
        }
        Evidence::Measured => half.comparison.metric.clone(),
    }
}

/// Version 2, for the `nts` suite, which has no field for instructions or cycles.
pub fn lnt(report: &Report, side: &Side<'_>, revision: Option<&str>) -> Value {
    let mut tests: IndexMap<String, Value> = IndexMap::new();
    for half in side.distinct() {
        let test = tests.entry(half.test()).or_insert_with(|| json!({ "name": half.test() }));
        let in_seconds = || json!(Vec::from_iter(half.runs().into_iter().map(seconds)));
        match half.comparison.metric.as_str() {
            _ if half.is_broken() => test["execution_status"] = json!(1),
            _ if half.value().is_none() => {}
            "time_ns" => test["execution_time"] = in_seconds(),
            "compile_time_ns" => test["compile_time"] = in_seconds(),
            "code_bytes" => test["code_size"] = json!(half.runs()),
            _ => {}
        }
        if let Some(built) = half.built {
            test["compile_time"] = json!(seconds(built.compile_ns as f64));
            test["code_size"] = json!(built.code_bytes);
            test["hash"] = json!(built.code_hash.get(..32));
        }
    }
    let ran_on = side
        .halves
        .iter()
        .find_map(|half| half.comparison.machine)
        .filter(|_| side.target.evidence == Evidence::Measured);
    let machine = report
        .machines
        .iter()
        .find(|record| Some(record.id) == ran_on)
        .map(|record| &record.machine.hostname);
    let name = machine.into_iter().map(String::as_str).chain([&side.target.name, side.variant]);
    let started = report.started.replace('T', " ").replace('Z', "");
    let revision =
        revision.or(report.revision.as_deref()).map_or_else(|| report.sweep.to_string(), str::to_owned);
    json!({
        "format_version": "2",
        "machine": { "name": Vec::from_iter(name).join("."), "hardware": side.target.arch, "evidence": side.target.evidence },
        "run": { "start_time": started, "end_time": started, "llvm_project_revision": revision, "payoff_sweep": report.name },
        "tests": Vec::from_iter(tests.into_values()),
    })
}

pub fn lit(side: &Side<'_>) -> Value {
    let mut tests: IndexMap<String, Value> = IndexMap::new();
    for half in side.distinct() {
        let blank = || json!({ "name": format!("payoff :: {}", half.test()), "code": "PASS", "elapsed": null, "metrics": {} });
        let test = tests.entry(half.test()).or_insert_with(blank);
        if half.is_broken() {
            (test["code"], test["output"]) = (json!("FAIL"), json!(half.comparison.finding.error));
        }
        let metrics = &mut test["metrics"];
        match (labelled(half).as_str(), half.value()) {
            (_, None) => {}
            ("time_ns", Some(ns)) => metrics["exec_time"] = json!(seconds(ns)),
            (metric, Some(value)) => metrics[metric] = json!(value),
        }
        if let Some(built) = half.built {
            metrics["compile_time"] = json!(seconds(built.compile_ns as f64));
            metrics["size..text"] = json!(built.code_bytes);
            metrics["hash"] = json!(built.code_hash);
        }
    }
    json!({ "__version__": [1, 0, 0], "elapsed": null, "tests": Vec::from_iter(tests.into_values()) })
}

/// The Bencher Metric Format, whose `latency` is in nanoseconds.
pub fn bencher(sides: &[Side<'_>]) -> Value {
    let mut benchmarks = json!({});
    for side in sides {
        for half in side.distinct() {
            let Some(value) = half.value() else { continue };
            let measure = if labelled(half) == "time_ns" { "latency".to_owned() } else { labelled(half) };
            benchmarks[format!("{}/{}/{}", side.target.name, side.variant, half.test())][measure] =
                json!({ "value": value });
        }
    }
    benchmarks
}
