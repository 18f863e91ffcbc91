//! Where a variant fires, and which functions it changes.

use std::fs;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::support::{Project, assert_contains, column, number};

const SUM: &str = "static __attribute__((noinline)) int step(int x) { return x + 1; }
int sum(const int *a, int n) {
    int total = 0;
    for (int i = 0; i < n; i++)
        total += a[i];
    return step(total);
}
";

const MAIN: &str = "#include <stdio.h>
int sum(const int *, int), numbers[4000] = {1, 2, 3};
static __attribute__((noinline)) int step(int x) { return x * 3; }
int main(int count, char **words) {
    printf(\"%d\\n\", step(sum(numbers, 3999 + count)));
}
";

/// The variant `scalar` changes one loop, and `again` changes nothing.
fn write_sweep(project: &Project, target: &str) {
    let sweep = format!(
        r#"name = "fires"
        target = [{target}]
        program = [{{ name = "p", sources = ["src/*.c"] }}]
        variant = [
            {{ name = "base", flags = ["-O2"] }},
            {{ name = "scalar", flags = ["-O2", "-fno-vectorize", "-fno-unroll-loops"] }},
            {{ name = "again", flags = ["-O2", "-DAGAIN"] }},
        ]"#
    );
    project.write("src/sum.c", SUM).write("src/main.c", MAIN).write("sweep.toml", sweep);
}

#[track_caller]
fn assert_tells_where_it_fires(report: &Value) {
    let (triggers, changes) = (report["triggers"].as_array().unwrap(), &report["code_changes"]);
    let first = &triggers[0];
    let keys =
        ["kernel", "variant", "pass", "name", "kind", "baseline_count", "count"].map(|key| &first[key]);
    assert_eq!(json!(keys), json!(["p", "scalar", "loop-vectorize", "Vectorized", "passed", 1, 0]));
    let site = &first["sites"][0];
    assert_eq!(json!([site["function"], site["file"], site["line"]]), json!(["sum", "src/sum.c", 4]));
    assert!(
        triggers.iter().all(|each| each["variant"] == "scalar" && each["count"] != each["baseline_count"])
    );

    let [function] = &changes[0]["functions"].as_array().unwrap()[..] else { panic!("{changes:#}") };
    assert_eq!(function["name"], "sum");
    assert!(number(&function["bytes"]) < number(&function["baseline_bytes"]));
    assert_eq!(json!([changes[1]["functions"], changes[1]["function_counts"]["same"]]), json!([[], 4]));
}

#[test]
fn a_report_tells_where_a_variant_fires_for_as_long_as_it_is_kept() {
    let project = Project::new();
    write_sweep(&project, r#"{ name = "arm", arch = "aarch64", evidence = "counted" }"#);
    let report = project.run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["slower", "identical"]);
    assert_tells_where_it_fires(&report);

    project.payoff(&["gc", "--older-than", "0s"]).exits(0);
    assert_eq!(project.sql("home", "SELECT count(*) FROM artifacts"), "0");
    project.payoff(&["backup", "all.dump"]).exits(0);
    let elsewhere = |args: &[&str]| {
        crate::support::Ran::from(
            project.command_in("new", crate::support::PAYOFF).args(args).output().unwrap(),
        )
        .exits(0)
    };
    elsewhere(&["restore", "all.dump"]);
    assert_tells_where_it_fires(&elsewhere(&["show", "--format", "json"]).json());

    // This is what an older agent or an older database leaves.
    project.sql("home", "DELETE FROM changes");
    let unknown = project.payoff(&["show", "--format", "json"]).exits(0).json();
    assert_eq!(json!([unknown["triggers"], unknown["code_changes"]]), json!([null, []]));
}

/// No machine of the tests can measure on it.
const BOARD: &str =
    r#"{ name = "board", arch = "riscv64", flags = ["-march=rv64gcv"], evidence = "measured" }"#;

#[test]
fn a_sweep_that_runs_nothing_needs_no_runner_and_has_no_results() {
    let project = Project::new();
    write_sweep(&project, BOARD);
    project.payoff(&["run", "sweep.toml"]).exits(2);
    let report = project.run(0, &["--no-run", "--series", "s", "--revision", "1"]);
    assert_tells_where_it_fires(&report);
    let keys = ["state", "comparisons", "means", "unfinished"].map(|key| &report[key]);
    assert_eq!(json!(keys), json!(["finished", [], [], 0]));
    assert_contains(
        &project.payoff(&["gate", "latest", "--max-code-growth", "1%"]).exits(2).stderr,
        "without --no-run",
    );
    assert_contains(
        &project.payoff(&["export", "latest", "--format", "csv"]).exits(2).stderr,
        "no such results",
    );
    project.payoff(&["regressions"]).exits(0);
    assert_eq!(project.sql("home", "SELECT count(*) FROM lines"), "0");

    let main = fs::read_to_string(project.path("src/main.c")).unwrap();
    project.write("src/main.c", format!("#ifdef AGAIN\n#error not again\n#endif\n{main}"));
    let broken = project.run(1, &["--no-run"]);
    assert_contains(&broken["builds"][2]["failed"].to_string(), "not again");
    assert_eq!(broken["code_changes"].as_array().unwrap().len(), 1);
    for format in ["table", "markdown"] {
        assert_contains(&project.payoff(&["show", "--format", format]).stdout, "not again");
    }
}

#[test]
fn a_farm_builds_a_sweep_that_runs_nothing_and_estimates_its_compile_time() {
    let farm = Farm::start(&[]);
    write_sweep(&farm.project, BOARD);
    let sweep = farm.submit(&["--no-run", "--estimate-compile-time", "--build", "farm"]);
    farm.payoff(&["cancel", &sweep]).exits(0);
    assert_contains(&farm.payoff(&["retry", &sweep]).exits(0).stderr, "3 builds to do");
    let _agent = farm.agent("builder", &[]);
    let report = farm.watch(0);
    assert_tells_where_it_fires(&report);

    let [baseline, changed, same] =
        [0, 1, 2].map(|place| &report["builds"][place]["built"]["compile_estimate"]);
    assert!(baseline.is_null() && same.is_null(), "{report:#}");
    let [low, ratio, high] = ["low", "ratio", "high"].map(|key| number(&changed[key]));
    assert!(0.0 < low && low < ratio && ratio < high && changed["share"] == 1.0, "{changed}");
}
