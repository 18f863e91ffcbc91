//! Whole programs, `CMake` projects with lit tests, and Google Benchmark programs.

mod projects;
mod suites;

use serde_json::json;

use crate::farm::Farm;
use crate::support::{Project, RISCV, assert_contains, chain, column, number, require};

/// Adds the numbers on its input and in the file that it is given, then deletes that file and writes another.
const MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
long kernel(long);
int main(int argc, char **argv) {
  long a, b;
  if (scanf("%ld", &a) != 1 || fscanf(fopen(argv[1], "r"), "%ld", &b) != 1 || remove(argv[1])) return 3;
  printf("sum\n%ld\n", kernel(a + b + atol(argv[2])));
  fprintf(fopen("log.txt", "w"), "%.6f\n", 1.0 + NOISE);
}"#;

fn adder(project: &Project, fast: &str, keys: &str, rest: &str) {
    project.write("src/main.c", format!("#ifndef NOISE\n#define NOISE 0\n#endif\n{MAIN}"));
    project.write("src/work.c", chain("3000000")).write("fast/work.c", fast);
    project.write("stdin.txt", "1").write("data/b.txt", "20").write("300.out", "sum\n321\n");
    project.write(
        "sweep.toml",
        format!(
            r#"name = "adder"
            variant = [{{ name = "stock" }}, {{ name = "fast", sources = {{ adder = "fast/work.c" }} }}, {{ name = "again", flags = ["-DUNUSED"] }}]
            {rest}
            [[program]]
            name = "adder"
            sources = ["src/*.c"]
            flags = ["-O2"]
            params = {{ more = [300] }}
            args = ["data/b.txt", "{{more}}"]
            stdin = "stdin.txt"
            inputs = ["data"]
            outputs = ["log.txt"]
            {keys}"#
        ),
    );
}

#[test]
fn a_program_is_measured_and_counted_and_an_unchanged_one_is_not_run() {
    let project = Project::new();
    let targets = r#"target = [{ name = "here", arch = "x86_64" }, { name = "rv", arch = "riscv64", evidence = "counted" }]"#;
    adder(
        &project,
        &chain("1000"),
        r#"expected = "{more}.out""#,
        &format!("counters = [\"page-faults\"]\n{targets}"),
    );
    let report = project.run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["faster", "identical", "faster", "identical"]);
    assert!(number(&report["comparisons"][0]["counters"]["page-faults"]["variant"]) > 5.0);
    let counted = &report["comparisons"][2];
    let per_step = (number(&counted["baseline_value"]) - number(&counted["value"])) / 2_999_000.0;
    assert!((per_step - 4.0).abs() < 1e-3, "{per_step}");
    assert!(project.path("data/b.txt").exists() && !project.path("log.txt").exists());
}

#[test]
fn a_program_that_misbehaves_is_wrong_or_failed_with_the_cause() {
    let project = Project::new();
    let first = |fast: &str, keys: &str| {
        adder(&project, fast, keys, "");
        project.run(1, &["--variant", "fast"])["comparisons"][0].clone()
    };
    let wrong = first("long kernel(long n) { return n + 1; }", "");
    assert_eq!(
        (&wrong["verdict"], &wrong["error"]),
        (&json!("wrong"), &json!(r#"line 2 of its output is "322\n", and the baseline has "321\n""#))
    );
    assert_contains(
        &project.shell(wrong["reproduce"].as_str().unwrap()).exits(1).stdout,
        "< 321\n---\n> 322",
    );
    for (fast, keys, verdict, message) in [
        ("void exit(int); long kernel(long n) { exit(4); }", "", "wrong", "exited with status 4, not 0"),
        (
            "void exit(int); long kernel(long n) { exit(0); }",
            "ignore_stdout = true",
            "wrong",
            "did not write log.txt",
        ),
        (
            "long kernel(long n) { return *(volatile long *)8; }",
            "",
            "failed",
            "the variant crashed with SIGSEGV",
        ),
        ("long kernel(long n) { for (;;); }", "timeout_seconds = 2", "failed", "did not finish within 2 s"),
        (&chain("1"), "expected = \"stdin.txt\"", "failed", "the baseline fails its own check: line 1"),
    ] {
        let found = first(fast, keys);
        assert_eq!(found["verdict"], verdict, "{found}");
        assert_contains(found["error"].as_str().unwrap(), message);
    }
    adder(&project, &chain("1"), "", "");
    project.write("src/work.c", "int getpid(void); long kernel(long n) { return getpid(); }");
    assert_contains(
        &project.run(1, &["--variant", "fast"]).to_string(),
        "the baseline disagrees with itself",
    );
    adder(&project, &chain("1"), "expected = \"nowhere.txt\"", "");
    assert_contains(&project.payoff(&["run", "sweep.toml"]).exits(2).stderr, "expected = \"nowhere.txt\"");
}

#[test]
fn a_program_and_its_files_travel_to_the_farm() {
    let farm = Farm::start(&[]);
    adder(&farm.project, &chain("1000"), r#"expected = "300.out""#, "");
    let _agent = farm.agent("board", &[]);
    let ran = farm.run(&[]).exits(0);
    assert!(!ran.stderr.contains("building here"), "{}", ran.stderr);
    assert_eq!(column(&ran.json(), "verdict"), ["faster", "identical"]);
}

#[test]
fn a_cmake_project_runs_its_lit_tests_and_only_the_changed_ones_cost_time() {
    require("cmake");
    let project = Project::new();
    let prints = |value: &str| {
        format!(
            "#include <stdio.h>\nlong kernel(long);\nint main(void) {{ fputs(\"note\\n\", stderr); printf(\"%.4f\\n\", {value}); }}"
        )
    };
    project
        .write("suite/work.c", chain("STEPS"))
        .write("suite/rounds.c", prints("kernel(BASE) + 1.0 / STEPS"));
    project
        .write("suite/breaks.c", prints("1.0 * STEPS"))
        .write("suite/plain.cpp", prints("fopen(\"data.txt\", \"r\") ? 1.0 : 0.0"));
    project
        .write("suite/rounds.ref", "note\n50.0000\nexit 0\n")
        .write("suite/breaks.ref", "note\n2000.0000\nexit 0\n");
    project
        .write("suite/plain.ref", "note\n1.0000\nexit 0\n")
        .write("suite/lit.local.cfg", "config.traditional_output = True\n");
    project.write(
        "suite/CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.20)
        project(suite C CXX)
        add_compile_definitions(STEPS=2000)
        file(COPY lit.local.cfg DESTINATION .)
        add_library(work STATIC work.c)
        file(WRITE ${CMAKE_BINARY_DIR}/data.txt "x")
        file(WRITE ${CMAKE_BINARY_DIR}/piped.test "RUN: %S/plain | sort\n")
        foreach(source rounds.c breaks.c plain.cpp)
          get_filename_component(name ${source} NAME_WE)
          add_executable(${name} ${source})
          add_custom_command(TARGET ${name} POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink ${CMAKE_SOURCE_DIR}/${name}.ref ${name}.reference_output)
          file(GENERATE OUTPUT ${name}.test CONTENT "RUN: cd %S ; %S/${name}\nVERIFY: %b/fpcmp-target -r 0.01 %o %S/${name}.reference_output\n")
        endforeach()
        target_compile_definitions(rounds PRIVATE BASE=50)
        target_link_libraries(rounds work m)"#,
    );
    let sweep = |keys: &str| {
        let variants = r#"variant = [{ name = "stock", flags = ["-O2"] }, { name = "patched", flags = ["-O2", "-USTEPS", "-DSTEPS=20"] }]"#;
        project.write(
            "sweep.toml",
            format!("name = \"suite\"\n{variants}\n{RISCV}\n[[suite]]\ncmake = \"suite\"\n{keys}"),
        );
    };
    sweep("");
    assert_contains(
        &project.payoff(&["run", "sweep.toml"]).exits(2).stderr,
        "piped.test:1: RUN: `|` needs a shell",
    );
    sweep("exclude = [\"pip*\"]");
    let report = project.run(1, &[]);
    assert_eq!(column(&report, "kernel"), ["breaks", "plain", "rounds"]);
    assert_eq!(column(&report, "verdict"), ["wrong", "identical", "faster"]);
    assert_eq!(column(&project.run(0, &["--kernel", "plain", "--run-identical"]), "verdict"), ["same"]);
}

#[test]
fn each_google_benchmark_is_its_own_comparison() {
    let project = Project::new();
    project.write(
        "b.cpp",
        r#"#include <benchmark/benchmark.h>
        #include <cmath>
        template <class T> void fixed(benchmark::State &s) { for (auto _ : s) s.SetIterationTime(s.range(0) * COST); s.counters["odd"] = NAN; }
        void broken(benchmark::State &s) { s.SkipWithError("no device"); }
        BENCHMARK(fixed<char *>)->Arg(1)->Arg(10)->UseManualTime()->Unit(benchmark::kMillisecond);
        BENCHMARK(broken);
        BENCHMARK_MAIN();"#,
    );
    project.write(
        "sweep.toml",
        r#"name = "google"
        program = [{ name = "b", sources = ["b.cpp"], flags = ["-O2", "-lbenchmark"], google_benchmark = true }]
        variant = [{ name = "stock", flags = ["-DCOST=4e-6"] }, { name = "patched", flags = ["-DCOST=1e-6"] }]"#,
    );
    let report = project.run(1, &[]);
    assert_eq!(column(&report, "verdict"), ["faster", "faster", "failed"]);
    let second = &report["comparisons"][1];
    assert_eq!(second["params"], json!({ "benchmark": "fixed<char *>/10/manual_time" }));
    assert!(
        (number(&second["value"]) - 1e4).abs() < 1.0 && (number(&second["speedup"]) - 4.0).abs() < 1e-3,
        "{second}"
    );
    assert_contains(report["comparisons"][2]["error"].as_str().unwrap(), "no device");
    project.shell("sed -i 's/, google_benchmark = true//' sweep.toml").exits(0);
    assert_contains(&project.run(1, &[]).to_string(), "set google_benchmark = true");
}
