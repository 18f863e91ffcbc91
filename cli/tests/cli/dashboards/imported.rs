//! Series made of LNT reports, which need no compiler.

use serde_json::{Value, json};

use crate::support::Project;

/// Writes a report for each revision, and returns the files' names. A test with no time failed.
pub fn reports(
    project: &Project,
    machine: &str,
    revisions: impl IntoIterator<Item = u32>,
    times: impl Fn(u32) -> Vec<(String, Option<f64>)>,
) -> Vec<String> {
    let test = |(name, time): (String, Option<f64>)| json!({ "name": name, "execution_time": time.unwrap_or(0.0), "execution_status": u8::from(time.is_none()) });
    let write = |revision| {
        let report = json!({
            "format_version": "2",
            "machine": { "name": machine },
            "run": { "llvm_project_revision": name(revision) },
            "tests": Vec::from_iter(times(revision).into_iter().map(test)),
        });
        let file = format!("{machine}-{revision}.json");
        project.write(&file, report.to_string());
        file
    };
    revisions.into_iter().map(write).collect()
}

/// As `git describe` prints it.
pub fn name(revision: u32) -> String {
    format!("llvmorg-22-init-{revision}-gdcf4f4bea973")
}

/// One test, whose time is multiplied from a revision on.
pub fn step(test: &str, at: u32, ratio: f64) -> impl Fn(u32) -> Vec<(String, Option<f64>)> {
    move |revision| vec![(test.to_owned(), Some(if revision < at { 1.0 } else { ratio }))]
}

pub fn import_args(files: &[String]) -> Vec<&str> {
    ["import"].into_iter().chain(files.iter().map(String::as_str)).collect()
}

/// Each regression's id, range, lines, state and link.
pub fn summary(regressions: &Value) -> Value {
    let number = |name: &Value| name.as_str().unwrap().split('-').nth(3).unwrap().parse::<u32>().unwrap();
    let each = regressions.as_array().unwrap().iter().rev();
    each.map(|it| {
        json!([it["id"], number(&it["from"]), number(&it["to"]), it["lines"], it["state"], it["bug"]])
    })
    .collect()
}
