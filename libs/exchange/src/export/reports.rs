//! The JSON of LNT, lit and Bencher. Only a time is ever written into a field that means time.

use indexmap::IndexMap;
use payoff_model::build::Built;
use payoff_model::evidence::Evidence;
use payoff_model::report::Report;
use serde_json::{Value, json};

use super::variants::{SideResult, VariantResults};

fn seconds(ns: f64) -> f64 {
    ns / 1e9
}

/// One variant's own figure, which the other tool compares by its own rules.
fn compile_seconds(built: &Built) -> f64 {
    let repeats = built.compile_repeats_ns.iter().map(|&ns| ns as f64);
    seconds(payoff_stats::mean::geometric(repeats).unwrap_or(built.compile_ns as f64))
}

/// A metric's name, which says so if its figures are not measured.
fn labelled(result: &SideResult<'_>) -> String {
    match result.comparison.evidence {
        Evidence::Counted | Evidence::Modelled | Evidence::Imported => {
            format!("{}_{}", result.comparison.evidence, result.comparison.metric)
        }
        Evidence::Measured => result.comparison.metric.clone(),
    }
}

/// Version 2, for the `nts` suite, which has no field for instructions or cycles.
pub fn lnt(report: &Report, variant: &VariantResults<'_>, revision: Option<&str>) -> Value {
    let mut tests: IndexMap<String, Value> = IndexMap::new();
    for result in variant.distinct() {
        let test = tests.entry(result.test()).or_insert_with(|| json!({ "name": result.test() }));
        let in_seconds = || json!(Vec::from_iter(result.runs().into_iter().map(seconds)));
        match result.comparison.metric.as_str() {
            _ if result.is_broken() => test["execution_status"] = json!(1),
            _ if result.value().is_none() => {}
            "time_ns" => test["execution_time"] = in_seconds(),
            "compile_time_ns" => test["compile_time"] = in_seconds(),
            "code_bytes" => test["code_size"] = json!(result.runs()),
            _ => {}
        }
        if let Some(built) = result.built {
            test["compile_time"] = json!(compile_seconds(built));
            test["code_size"] = json!(built.code_bytes);
            test["hash"] = json!(built.code_hash.get(..32));
        }
    }
    let ran_on = variant
        .results
        .iter()
        .find_map(|result| result.comparison.machine)
        .filter(|_| variant.target.method.evidence().is_measured());
    let machine = report
        .machines
        .iter()
        .find(|record| Some(record.id) == ran_on)
        .map(|record| &record.machine.hostname);
    let name = machine.into_iter().map(String::as_str).chain([&variant.target.name, variant.name]);
    let started = report.started.replace('T', " ").replace('Z', "");
    let revision =
        revision.or(report.revision.as_deref()).map_or_else(|| report.sweep.to_string(), str::to_owned);
    json!({
        "format_version": "2",
        "machine": { "name": Vec::from_iter(name).join("."), "hardware": variant.target.arch, "evidence": variant.target.method.evidence() },
        "run": { "start_time": started, "end_time": started, "llvm_project_revision": revision, "payoff_sweep": report.name },
        "tests": Vec::from_iter(tests.into_values()),
    })
}

pub fn lit(variant: &VariantResults<'_>) -> Value {
    let mut tests: IndexMap<String, Value> = IndexMap::new();
    for result in variant.distinct() {
        let blank = || json!({ "name": format!("payoff :: {}", result.test()), "code": "PASS", "elapsed": null, "metrics": {} });
        let test = tests.entry(result.test()).or_insert_with(blank);
        if result.is_broken() {
            (test["code"], test["output"]) = (json!("FAIL"), json!(result.comparison.finding.error()));
        }
        let metrics = &mut test["metrics"];
        match (labelled(result).as_str(), result.value()) {
            (_, None) => {}
            ("time_ns", Some(ns)) => metrics["exec_time"] = json!(seconds(ns)),
            (metric, Some(value)) => metrics[metric] = json!(value),
        }
        if let Some(built) = result.built {
            metrics["compile_time"] = json!(compile_seconds(built));
            metrics["size..text"] = json!(built.code_bytes);
            metrics["hash"] = json!(built.code_hash);
        }
    }
    json!({ "__version__": [1, 0, 0], "elapsed": null, "tests": Vec::from_iter(tests.into_values()) })
}

/// The Bencher Metric Format, whose `latency` is in nanoseconds.
pub fn bencher(variants: &[VariantResults<'_>]) -> Value {
    let mut benchmarks = json!({});
    for variant in variants {
        for result in variant.distinct() {
            let Some(value) = result.value() else { continue };
            let measure = if labelled(result) == "time_ns" { "latency".to_owned() } else { labelled(result) };
            benchmarks[format!("{}/{}/{}", variant.target.name, variant.name, result.test())][measure] =
                json!({ "value": value });
        }
    }
    benchmarks
}
