//! The release's sweep files and policies mean what they did.

use serde_json::{Value, json};

use super::fixture::{self, Exchange, printed_json, restored, with_files};
use crate::support::{Project, column};

/// What no other machine, compiler release or run should change.
fn outline(report: &Value) -> Value {
    let fields = ["kernel", "target", "baseline", "variant", "params", "evidence", "metric", "verdict"];
    json!(fields.map(|field| column(report, field)))
}

#[test]
fn each_sweep_file_comes_to_the_same_verdicts_beside_the_restored_sweeps() {
    let project = restored();
    for mut run in Exchange::all("runs.tsv") {
        run.request += " --format json";
        let report = run.run(&project).exits(run.code).json();
        assert_eq!(outline(&report), outline(&printed_json(&run.file)), "{}", run.request);
    }
}

#[test]
fn each_version_of_a_policy_exports_the_same_choices() {
    let project = with_files(Project::new());
    project.write(
        "ask.cpp",
        r#"#include "policy.h"
           #include <cstdio>
           int main() {
             for (int TripCount : {1, 1000}) {
               payoff::ConditionalPromotionFeatures F;
               F.TripCount = TripCount;
               std::puts(payoff::chooseConditionalPromotion("riscv64", "counted-256", F PROFILE) ? "apply" : "leave");
             }
           }"#,
    );
    for (version, profile) in [(1, ""), (2, ",true")] {
        let file = format!("policy-{version}.json");
        let policy: Value = serde_json::from_str(&fixture::read(&format!("project/{file}"))).unwrap();
        assert_eq!(policy["version"], version);
        project.write("policy.h", project.payoff(&["policy", "export", &file]).exits(0).stdout);
        let answers = project.shell(&format!("clang++-22 -std=c++17 -DPROFILE={profile} ask.cpp && ./a.out"));
        assert_eq!(answers.exits(0).stdout, "leave\napply\n", "{file}");
    }
}

#[test]
fn a_file_that_the_release_imported_is_not_imported_again() {
    let import = ["import", "hyperfine.json", "--series", "tools", "--revision", "r1", "--machine", "lab"];
    let said = restored().payoff(&import).exits(0).stdout;
    assert!(said.contains("was already"), "{said}");
}
