//! What `lit --output` writes.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::parsed::{Parsed, SECOND_NS, failure, reading};

#[derive(Deserialize)]
pub struct Output {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    code: String,
    elapsed: Option<f64>,
    #[serde(default)]
    metrics: IndexMap<String, Value>,
}

pub fn read(output: Output) -> Parsed {
    let mut results = Vec::new();
    // llvm-test-suite copies a microbenchmark's time in whatever unit that benchmark chose.
    let parents = output.tests.iter().filter(|test| test.metrics.contains_key("MicroBenchmarks"));
    let parents: HashSet<_> = parents.map(|test| test.name.clone()).collect();
    for Test { name, code, elapsed, metrics } in output.tests {
        match code.trim().to_uppercase().as_str() {
            "PASS" | "FLAKYPASS" => {}
            "UNSUPPORTED" | "SKIPPED" | "EXCLUDED" | "XFAIL" => continue,
            _ => {
                results.push(failure(&name, "time_ns", format!("lit says {code}")));
                continue;
            }
        }
        // lit's own clock includes the checks, so it goes by another name than a program's time.
        if metrics.is_empty() {
            results.push(reading(&name, "lit_elapsed_ns", [elapsed], SECOND_NS));
        }
        // A time that is not a number is a failure; other text, such as a hash, is no cost at all.
        let is_cost = |(metric, value): &(&String, &Value)| {
            value.is_number() || value.is_null() || metric.ends_with("_time")
        };
        for (metric, value) in metrics.iter().filter(is_cost) {
            let (metric, scale) = match metric.as_str() {
                "MicroBenchmarks" => continue,
                "exec_time" if name.match_indices(':').any(|(at, _)| parents.contains(&name[..at])) => {
                    ("microbenchmark_time".to_owned(), 1.0)
                }
                "exec_time" => ("time_ns".to_owned(), SECOND_NS),
                "compile_time" | "link_time" => (format!("{metric}_ns"), SECOND_NS),
                size if size.starts_with("size") => (format!("{size}_bytes"), 1.0),
                "score" => {
                    results.push(super::lnt::inverse_score(&name, [value.as_f64()]));
                    continue;
                }
                other => (other.to_owned(), 1.0),
            };
            results.push(reading(&name, &metric, [value.as_f64()], scale));
        }
    }
    Parsed { tool: "lit", results, ..Parsed::default() }
}
