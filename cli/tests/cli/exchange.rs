//! Files that the real lit, Google Benchmark, hyperfine and LNT write and read.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};

use crate::support::{Project, RISCV, Ran, assert_contains, chain, column, number, require};

/// A program of LNT's package, which depends on lit.
fn python_tool(name: &str) -> PathBuf {
    static FOLDER: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lnt");
        if !folder.join("bin/lnt").exists() {
            let script =
                r#"python3 -m venv "$0" && "$0/bin/pip" install --quiet llvm-lnt==0.4.21 lit==18.1.8"#;
            Ran::from(Command::new("bash").args(["-c", script]).arg(&folder).output().unwrap()).exits(0);
        }
        folder
    });
    FOLDER.join("bin").join(name)
}

fn read(project: &Project, file: &str) -> Value {
    serde_json::from_slice(&fs::read(project.path(file)).unwrap()).unwrap()
}

fn imported(project: &Project, file: &str) -> Value {
    project.payoff(&["import", file]).exits(0);
    let report = project.payoff(&["show", "--format", "json"]).exits(0).json();
    assert!(column(&report, "evidence").iter().all(|evidence| *evidence == "imported"));
    report
}

fn result<'a>(report: &'a Value, test: &str, metric: &str) -> &'a Value {
    let mut results = report["comparisons"].as_array().unwrap().iter();
    results
        .find(|each| each["kernel"] == test && each["metric"] == metric)
        .unwrap_or_else(|| panic!("no {test} in {report}"))
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((number(value) / expected - 1.0).abs() < 1e-9, "{value} is not {expected}");
}

#[test]
fn hyperfines_seconds_become_nanoseconds() {
    require("hyperfine");
    let project = Project::new();
    project.shell("hyperfine -N --runs 3 --ignore-failure --export-json h.json 'sleep 0.01' false").exits(0);
    let report = imported(&project, "h.json");
    assert_near(
        &result(&report, "sleep 0.01", "time_ns")["value"],
        number(&read(&project, "h.json")["results"][0]["median"]) * 1e9,
    );
    assert_eq!(column(&report, "verdict"), ["failed", "unpaired"]);
    project.payoff(&["report", "latest", "--out", "h.html"]).exits(0);
    let page = fs::read_to_string(project.path("h.html")).unwrap();
    assert!(page.contains("sleep 0.01") && !page.contains("Point by point"), "{page}");
}

#[test]
fn google_benchmarks_units_aggregates_and_errors_are_read() {
    let project = Project::new();
    project.write(
        "b.cpp",
        r#"#include <benchmark/benchmark.h>
        #include <cmath>
        void fixed(benchmark::State &s) { for (auto _ : s) s.SetIterationTime(0.002); s.counters["odd"] = NAN; }
        void broken(benchmark::State &s) { s.SkipWithError("no NaN here"); }
        BENCHMARK(fixed)->UseManualTime()->Unit(benchmark::kMillisecond);
        BENCHMARK(broken);
        BENCHMARK_MAIN();"#,
    );
    project.shell("clang++-22 b.cpp -lbenchmark -o b").exits(0);
    for only_aggregates in [false, true] {
        let flags = format!("--benchmark_repetitions=3 --benchmark_report_aggregates_only={only_aggregates}");
        project
            .shell(&format!("./b {flags} --benchmark_min_time=0.01 --benchmark_format=json >b.json"))
            .exits(0);
        assert_contains(&fs::read_to_string(project.path("b.json")).unwrap(), ": NaN");
        let report = imported(&project, "b.json");
        assert_near(&result(&report, "fixed/manual_time", "time_ns")["value"], 2e6);
        assert_eq!(result(&report, "broken", "time_ns")["error"], "no NaN here");
        assert_eq!(column(&report, "verdict").len(), 3);
    }
    let row = |name, time| json!({ "name": name, "real_time": time, "cpu_time": time });
    project.write(
        "old.json",
        json!({ "benchmarks": [row("a", 4), row("a", 6), row("a_mean", 5), row("a_stddev", 1)] }).to_string(),
    );
    assert_eq!(column(&imported(&project, "old.json"), "runs"), [&json!([4.0, 6.0]); 2]);
}

#[test]
fn the_same_results_are_known_in_another_order_or_time_zone() {
    let project = Project::new();
    let row = |name| json!({ "name": name, "real_time": 1, "cpu_time": 1 });
    for (date, names, state) in [
        ("2026-03-01T08:30:00-04:00", ["a", "b"], "is now"),
        ("2026-03-01T18:00:00+05:30", ["b", "a"], "was already"),
    ] {
        project.write(
            "g.json",
            json!({ "context": { "date": date }, "benchmarks": names.map(row) }).to_string(),
        );
        let said = project.payoff(&["import", "g.json"]).exits(0).stdout;
        assert_contains(&said, &format!("{state} sweep 1: 4 results, at 2026-03-01T12:30:00+00:00"));
    }
}

#[test]
fn lits_metrics_and_failures_are_read() {
    let project = Project::new();
    project.write("suite/good.test", "RUN: true").write("suite/bad.test", "RUN: false").write(
        "suite/lit.cfg",
        "import lit.formats, lit.Test\nclass Timed(lit.formats.ShTest):\n  def execute(self, test, config):\n    \
         result = super(type(self), self).execute(test, config)\n    \
         result.addMetric('exec_time', __import__('lit.Test').Test.RealMetricValue(1.25))\n    return result\n\
         import __main__\nTimed.__module__ = '__main__'\n__main__.Timed = Timed\n\
         config.name, config.suffixes, config.test_format = 's', ['.test'], Timed()\n",
    );
    Ran::from(
        project.command(python_tool("lit")).args(["-j1", "suite", "--output", "lit.json"]).output().unwrap(),
    )
    .exits(1);
    let report = imported(&project, "lit.json");
    assert_near(&result(&report, "s :: good.test", "time_ns")["value"], 1.25e9);
    assert_eq!(result(&report, "s :: bad.test", "time_ns")["error"], "lit says FAIL");
}

#[test]
fn old_lnt_reports_make_a_history_once_and_a_bad_file_stores_nothing() {
    let project = Project::new();
    let mut files = Vec::new();
    for revision in 0..16 {
        let (time, score) = if revision < 8 { (2.0, 10) } else { (3.0, 20) };
        let report = json!({
            "Machine": { "Name": "<board>", "Info": { "hardware": "aarch64" } },
            "Run": { "Info": { "tag": "nts", "run_order": format!(" {}", 100 + revision) } },
            "Tests": [{ "Name": "nts.a/b.c.exec", "Data": [time + f64::from(revision % 3) / 100.0] }, { "Name": "nts.d.score", "Data": [score] }],
        });
        files.push(format!("{revision}.json"));
        project.write(&files[files.len() - 1], format!("\u{feff}{report:#}").replace('\n', "\r\n"));
    }
    let import = |more: &[&str]| {
        project.payoff(&[&["import"], &Vec::from_iter(files.iter().map(String::as_str))[..], more].concat())
    };
    project.write("bad.json", "{\"results\": [\n{\"command\": \"x\", \"times\": [\"fast\"]}]}");
    let refused = import(&["bad.json"]).exits(2).stderr;
    assert!(refused.contains("bad.json") && refused.contains("line 2"), "{refused}");
    assert_eq!(project.payoff(&["list", "--format", "json"]).exits(0).json(), json!([]));
    assert_eq!(import(&[]).exits(0).stdout.matches("is now").count(), 16);
    assert_eq!(import(&[]).exits(0).stdout.matches("was already").count(), 16);
    let regressions = project.payoff(&["regressions", "--format", "json"]).json();
    assert_eq!((&regressions[0]["from"], &regressions[0]["kernels"]), (&json!("107"), &json!(["a/b.c"])));
    assert_eq!(regressions[0]["affected"][0]["evidence"], "imported");
    project.payoff(&["report", "--out", "page.html"]).exits(0);
    assert_contains(
        &fs::read_to_string(project.path("page.html")).unwrap(),
        "2 unpaired results on &lt;board&gt;",
    );
    project.payoff(&["gate", "latest", "--evidence", "imported"]).exits(3);
}

#[test]
fn lnt_accepts_an_export_and_the_samples_are_whole() {
    let project = Project::new();
    project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 100 }", "");
    let comparison = project.run(0, &["--samples"])["comparisons"][0].clone();
    let written = project
        .payoff(&["export", "--format", "lnt", "--out", "reports", "--revision", "77"])
        .exits(0)
        .stdout;
    let lnt = |args: &[&str]| {
        Ran::from(project.command(python_tool("lnt")).args(args).output().unwrap()).exits(0).stdout
    };
    lnt(&["create", "instance"]);
    for file in written.lines() {
        assert_contains(&lnt(&["import", "instance", file]), "Added Runs");
    }
    let pairs = comparison["samples"]["pairs"].as_array().unwrap();
    let query = "select count(execution_time) from NT_Sample";
    let stored = project.shell(&format!("python3 -c \"import sqlite3; print(sqlite3.connect('instance/data/lnt.db').execute('{query}').fetchone()[0])\""));
    assert_eq!(stored.exits(0).stdout.trim(), (2 * pairs.len()).to_string());

    let blocks: usize = pairs.iter().map(|pair| 2 * pair["variant_ns"].as_array().unwrap().len()).sum();
    project.payoff(&["export", "--format", "parquet", "--out", "s.parquet"]).exits(0);
    let table = SerializedFileReader::new(fs::File::open(project.path("s.parquet")).unwrap()).unwrap();
    assert_eq!(table.get_row_iter(None).unwrap().count(), blocks);
    assert_eq!(
        project.payoff(&["export", "--format", "csv", "--samples"]).stdout.lines().count(),
        blocks + 1
    );
    assert_eq!(
        project.payoff(&["export", "--format", "bencher"]).json()["native/after/k/n=100"]["latency"]["value"],
        comparison["value"]
    );

    let back = imported(&project, written.lines().nth(1).unwrap());
    let ratio = number(&result(&back, "k/n=100", "time_ns")["value"]) / number(&comparison["value"]);
    assert!((0.5..2.0).contains(&ratio) && back["revision"] == "77", "{back}");
}

#[test]
fn a_count_is_never_exported_as_time() {
    let project = Project::new();
    project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 100 }", RISCV);
    let counted = project.run(0, &[])["comparisons"][0]["value"].clone();
    let export =
        |format| project.payoff(&["export", "--format", format, "--variant", "after"]).exits(0).json();
    let (lit, lnt) = (export("lit"), export("lnt"));
    assert_eq!(lit["tests"][0]["metrics"]["counted_instructions"], counted);
    assert!(lit["tests"][0]["metrics"]["exec_time"].is_null() && lnt["tests"][0]["execution_time"].is_null());
    assert_eq!(
        export("bencher"),
        json!({ "rv/after/k/n=100": { "counted_instructions": { "value": counted } } })
    );
    assert_contains(&project.payoff(&["export", "--format", "lnt"]).exits(2).stderr, "this makes 2 reports");
}

#[test]
fn an_unknown_architecture_and_a_long_name_are_stored_and_what_is_left_out_is_said() {
    let (project, name) = (Project::new(), format!("sort<{}>", "long, ".repeat(900)));
    let rows =
        json!([{ "name": name, "real_time": 1, "cpu_time": 1 }, { "name": "absent", "skipped": true }]);
    project.write("g.json", json!({ "benchmarks": rows }).to_string());
    let said = project.payoff(&["import", "g.json", "--revision", "1"]).exits(0).stderr;
    assert_contains(&said, "g.json: left out as skipped: `absent`");
    let report = project.payoff(&["show", "--format", "json"]).exits(0).json();
    assert_eq!(result(&report, &name, "time_ns")["value"], 1.0);
    assert_eq!(
        [&report["targets"][0]["arch"], &report["plan"]["sweep"]["target"][0]["arch"]],
        ["unknown"; 2]
    );
    project.payoff(&["regressions"]).exits(0);
}
