use serde_json::{Value, json};

use super::*;

fn loaded(file: &Value) -> Loaded {
    from_text(&file.to_string().replace("\"bare NaN\"", "NaN"), &Overrides::default()).unwrap()
}

fn refusal(file: &Value) -> String {
    format!("{:#}", from_text(&file.to_string(), &Overrides::default()).err().unwrap())
}

/// Each result as "test metric [runs]", but for CPU times.
fn results(file: &Value) -> Vec<String> {
    let results = loaded(file).import.results.into_iter().filter(|result| result.metric != "cpu_time_ns");
    let describe = |result: payoff_model::import::Reading| {
        let runs = result.runs.map_or_else(|_| "failed".to_owned(), |runs| format!("{runs:?}"));
        format!("{} {} {runs}", result.test, result.metric)
    };
    results.map(describe).collect()
}

#[track_caller]
fn assert_noted(file: &Value, what: &str, name: &str) {
    let notes = loaded(file).notes;
    assert!(notes.iter().any(|note| note.contains(what) && note.contains(&format!("`{name}`"))), "{notes:?}");
}

fn google(rows: &[(&str, u32, Value)]) -> Value {
    let row = |(name, time, more): &(&str, u32, Value)| {
        let mut row = json!({ "name": name, "real_time": time, "cpu_time": time });
        row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        row
    };
    json!({ "benchmarks": Vec::from_iter(rows.iter().map(row)) })
}

fn hyperfine_run(seconds: f64, exit_code: Option<i32>) -> Value {
    json!({
        "time_wall_clock": { "value": seconds, "unit": "second" },
        "time_user": { "value": 0.125, "unit": "second" },
        "instructions": { "value": 900 },
        "exit_code": exit_code,
    })
}

#[test]
fn hyperfine_2_gives_wall_time_its_primary_metric_and_the_architecture() {
    let mut file = json!({
        "schema_version": 2,
        "metadata": { "platform": { "architecture": "riscv64" } },
        "primary_metric": "instructions",
        "results": [
            { "command": "gzip -9", "name": "best", "measurements": [hyperfine_run(0.5, Some(0)), hyperfine_run(0.25, Some(0))] },
            { "command": "false", "measurements": [hyperfine_run(0.5, Some(0)), hyperfine_run(0.5, Some(1))] },
            { "command": "killed", "measurements": [hyperfine_run(0.5, None)] },
        ],
    });
    assert_eq!(
        results(&file),
        [
            "best instructions [900.0, 900.0]",
            "best time_ns [500000000.0, 250000000.0]",
            "false time_ns failed",
            "killed time_ns failed"
        ]
    );
    assert_eq!(loaded(&file).import.arch, RecordedArch::Known(Arch::Riscv64));
    assert_noted(&file, "left out", "time_user");
    for run in file["results"][0]["measurements"].as_array_mut().unwrap() {
        run["time_wall_clock"]["unit"] = json!("tick");
    }
    assert!(refusal(&file).contains("`tick` is unknown"));
    file["schema_version"] = json!(3);
    assert!(refusal(&file).contains("version 3"));
}

#[test]
fn a_repeated_command_is_known_by_its_parameters_or_else_numbered() {
    let file = json!({ "results": [
        { "command": "make", "times": [1], "parameters": { "branch": "old" } },
        { "command": "make", "times": [2], "parameters": { "branch": { "value": "new" } } },
        { "command": "a\nb", "times": [3] },
        { "command": "a b", "times": [4] },
        { "command": "a b #2", "times": [5] },
    ] });
    assert_eq!(
        results(&file),
        [
            "a b time_ns [3000000000.0]",
            "a b #2 time_ns [5000000000.0]",
            "a b #3 time_ns [4000000000.0]",
            "make (branch = new) time_ns [2000000000.0]",
            "make (branch = old) time_ns [1000000000.0]"
        ]
    );
    assert_noted(&file, "repeated", "a b #3");
}

#[test]
fn lits_times_may_be_quoted_and_its_names_repeated() {
    let file = json!({ "tests": [
        { "name": "a", "code": "PASS", "elapsed": "0.5" },
        { "name": "a", "code": "PASS", "elapsed": "9", "metrics": { "exec_time": "0.25", "size": "bare NaN" } },
    ] });
    assert_eq!(
        results(&file),
        ["a lit_elapsed_ns [500000000.0]", "a #2 size_bytes failed", "a #2 time_ns [250000000.0]"]
    );
    let wordy = json!({ "tests": [{ "name": "a", "code": "PASS", "elapsed": "soon" }] });
    assert!(refusal(&wordy).contains("\"soon\" is not a number at line 1"));
}

#[test]
fn whatever_lit_has_that_is_not_imported_is_named() {
    let file = json!({ "tests": [
        { "name": "elsewhere", "code": "UNSUPPORTED" },
        { "name": "hashed", "code": "PASS", "metrics": { "hash": "1234" } },
        { "name": "broken", "code": "FAIL", "metrics": { "size": 8 } },
    ] });
    assert_eq!(results(&file), ["broken time_ns failed"]);
    for name in ["elsewhere", "hashed", "hash", "broken"] {
        assert_noted(&file, "left out", name);
    }
    assert!(refusal(&json!({ "tests": [file["tests"][0]] })).contains("`elsewhere`"));
}

#[test]
fn two_google_benchmarks_of_one_name_stay_apart() {
    let median = json!({ "run_type": "aggregate", "run_name": "a", "aggregate_name": "median" });
    for (first, second) in [
        (json!({ "family_index": 0 }), json!({ "family_index": 1 })),
        (json!({ "per_family_instance_index": 0 }), json!({ "per_family_instance_index": 1 })),
        (json!({ "repetition_index": 0 }), json!({ "repetition_index": 0 })),
        (json!({ "repetitions": 1 }), json!({ "repetitions": 1.0 })),
        (median.clone(), median),
    ] {
        let file = google(&[("a", 1, first), ("a", 70, second)]);
        assert_eq!(results(&file), ["a time_ns [1.0]", "a #2 time_ns [70.0]"], "{file}");
        assert_noted(&file, "repeated", "a #2");
    }
    let old = [("a", 1), ("a", 3), ("a_mean", 2), ("a", 50), ("b", 9), ("a", 70)]
        .map(|(name, time)| (name, time, json!({})));
    assert_eq!(
        results(&google(&old)),
        ["a time_ns [1.0, 3.0]", "a #2 time_ns [50.0]", "a #3 time_ns [70.0]", "b time_ns [9.0]"]
    );
    assert_noted(&google(&old[..2]), "pooled", "a");
}

#[test]
fn interleaved_repetitions_are_one_benchmarks_runs() {
    let at = |family: u32, index: u32| json!({ "family_index": family, "repetitions": 2, "repetition_index": index });
    let file = google(&[("a", 1, at(0, 0)), ("b", 8, at(1, 0)), ("a", 2, at(0, 1)), ("b", 9, at(1, 1))]);
    assert_eq!(results(&file), ["a time_ns [1.0, 2.0]", "b time_ns [8.0, 9.0]"]);
    assert_eq!(loaded(&file).notes, [""; 0]);
}

#[test]
fn whatever_google_benchmark_has_that_is_not_imported_is_named() {
    let file = google(&[
        ("kept", 1, json!({ "threads": 1, "bytes_per_second": 5 })),
        ("erred", 0, json!({ "error_occurred": true })),
        ("skipped", 0, json!({ "skipped": true })),
        ("unnamed_aggregate", 2, json!({ "run_type": "aggregate" })),
        ("kept_BigO", 3, json!({ "run_type": "aggregate", "run_name": "kept", "aggregate_name": "BigO" })),
    ]);
    assert_eq!(results(&file), ["erred time_ns failed", "kept time_ns [1.0]"]);
    for name in ["bytes_per_second", "skipped", "unnamed_aggregate", "kept_BigO"] {
        assert_noted(&file, "left out", name);
    }
}

#[test]
fn a_templates_name_is_kept_whole() {
    let name = format!("sort<{}int{}>", "std::vector<".repeat(400), ">".repeat(400));
    assert_eq!(results(&google(&[(&name, 1, json!({}))])), [format!("{name} time_ns [1.0]")]);
}

#[test]
fn the_reply_of_lnts_server_has_a_row_for_each_sample_and_null_for_no_figure() {
    let row = |id: u32, name: &str, time: Value| {
        json!({ "id": id, "run_id": 4, "name": name, "execution_time": time, "execution_status": null,
                "compile_time": null, "score": null, "hash": null, "code_size": null })
    };
    let file = json!({
        "generated_by": "LNT Server v0.4",
        "machine": { "id": 1, "name": "board", "hardware": null },
        "run": { "id": 4, "order_by": "build", "build": "31" },
        "tests": [row(1, "a", json!(1)), row(2, "a", json!(2)), row(3, "b", Value::Null), row(4, "c", json!("bare NaN"))],
    });
    assert_eq!(results(&file), ["a time_ns [1000000000.0, 2000000000.0]", "c time_ns failed"]);
    assert_eq!(loaded(&file).import.revision.as_deref(), Some("31"));
    assert_noted(&file, "pooled", "a");
    assert_noted(&file, "left out", "b");
}

#[test]
fn any_failing_status_of_lnt_fails_its_figure() {
    let file = json!({ "machine": { "name": "m" }, "run": {}, "tests": [
        { "name": "a", "mem_bytes": 5, "mem_status": 1, "score": 4, "score_status": 0 },
        { "name": "b", "execution_time": 1, "execution_status": 1, "code_size": 8 },
    ] });
    assert_eq!(results(&file), ["a 1/score [0.25]", "a mem_bytes failed", "b time_ns failed"]);
    assert_noted(&file, "left out", "b");
}

#[test]
fn the_architecture_is_the_files_or_the_users_or_unknown() {
    let on = |hardware: Option<&str>| json!({ "machine": { "name": "m", "hardware": hardware }, "run": {}, "tests": [{ "name": "a", "score": 1 }] });
    assert_eq!(loaded(&on(Some("arm64"))).import.arch, RecordedArch::Known(Arch::Aarch64));
    assert_eq!(loaded(&on(None)).import.arch, RecordedArch::Unknown);
    assert_eq!(loaded(&on(Some("ppc64le"))).import.arch, RecordedArch::Unknown);
    assert_noted(&on(Some("ppc64le")), "unknown", "ppc64le");
    let overrides = Overrides { arch: Some(Arch::Riscv64), ..Overrides::default() };
    let told = from_text(&on(Some("x86_64")).to_string(), &overrides).unwrap();
    assert_eq!(told.import.arch, RecordedArch::Known(Arch::Riscv64));
}
