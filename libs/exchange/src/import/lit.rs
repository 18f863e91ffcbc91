//! What `lit --output` writes.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::names;
use super::notes::{NO_FIGURE, NOT_NUMBERS, Notes, OF_A_FAILED_TEST};
use super::number::{self, Number};
use super::parsed::{Parsed, SECOND_NS, failure, reading};

#[derive(Deserialize)]
pub struct Output {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    code: String,
    #[serde(default)]
    elapsed: Number,
    #[serde(default)]
    metrics: IndexMap<String, Value>,
}

pub fn read(output: Output) -> Parsed {
    let (mut results, mut notes) = (Vec::new(), Notes::default());
    // llvm-test-suite copies a microbenchmark's time in whatever unit that benchmark chose.
    let parents = output.tests.iter().filter(|test| test.metrics.contains_key("MicroBenchmarks"));
    let parents: HashSet<_> = parents.map(|test| test.name.clone()).collect();
    let (skipped, ran): (Vec<_>, Vec<_>) = output.tests.into_iter().partition(|test| {
        ["UNSUPPORTED", "SKIPPED", "EXCLUDED", "XFAIL"].contains(&test.code.trim().to_uppercase().as_str())
    });
    for test in &skipped {
        notes.add("left out as skipped, unsupported or expected to fail", &test.name);
    }
    let names = names::distinct(ran.iter().map(|test| &test.name), &mut notes);
    for (Test { code, elapsed, metrics, .. }, name) in ran.into_iter().zip(names) {
        if !["PASS", "FLAKYPASS"].contains(&code.trim().to_uppercase().as_str()) {
            results.push(failure(&name, "time_ns", format!("lit says {code}")));
            if !metrics.is_empty() {
                notes.add(OF_A_FAILED_TEST, &name);
            }
            continue;
        }
        let before = results.len();
        // lit's own clock includes the checks, so it goes by another name than a program's time.
        if metrics.is_empty() {
            results.push(reading(&name, "lit_elapsed_ns", [elapsed.0], SECOND_NS));
        }
        for (metric, value) in &metrics {
            // A time that is not a number is a failure. Other text, such as a hash, is no cost even if it is all digits.
            if !(value.is_number() || value.is_null() || value == "NaN" || metric.ends_with("_time")) {
                notes.add(NOT_NUMBERS, metric);
                continue;
            }
            let value = number::of(value).ok().flatten();
            let (metric, scale) = match metric.as_str() {
                "MicroBenchmarks" => continue,
                "exec_time" if name.match_indices(':').any(|(at, _)| parents.contains(&name[..at])) => {
                    ("microbenchmark_time".to_owned(), 1.0)
                }
                "exec_time" => ("time_ns".to_owned(), SECOND_NS),
                "compile_time" | "link_time" => (format!("{metric}_ns"), SECOND_NS),
                size if size.starts_with("size") => (format!("{size}_bytes"), 1.0),
                "score" => {
                    results.push(super::lnt::inverse_score(&name, [value]));
                    continue;
                }
                other => (other.to_owned(), 1.0),
            };
            results.push(reading(&name, &metric, [value], scale));
        }
        if results.len() == before && !metrics.contains_key("MicroBenchmarks") {
            notes.add(NO_FIGURE, &name);
        }
    }
    Parsed { tool: "lit", results, notes, ..Parsed::default() }
}
