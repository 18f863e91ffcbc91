//! A user's own project, from its `compile_commands.json`, and the corpus as a subject.

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::support::{PAYOFF, Project, Ran, assert_contains, chain, column, require};

const APP: &str = r#"#include <stdio.h>
#include "sizes.h"
long kernel(long), generated(void);
int main(int argc, char **argv) {
  long n;
  if (fscanf(fopen(argv[1], "r"), "%ld", &n) != 1) return 3;
  printf("%ld\n", kernel(n) + generated() + OFFSET);
}"#;

fn compare(project: &Project, more: &[&str]) -> Ran {
    let sides = ["--base", "clang-22 -O2 -DSTEPS=90000", "--head", "clang-22 -O2 -DSTEPS=100"];
    project.payoff(&[&["compare", "--format", "json"], &sides[..], more].concat())
}

fn sources(report: &Value) -> String {
    let commands = report["builds"][0]["built"]["commands"].as_array().unwrap();
    let words = commands.iter().flat_map(|command| command.as_str().unwrap().split(' '));
    Vec::from_iter(words.filter_map(|word| word.rsplit('/').next()?.strip_suffix(".c"))).join(" ")
}

/// The command that the comparison's page shows.
fn command_for_first(report: &Value) -> String {
    let report: payoff_model::report::Report = serde_json::from_value(report.clone()).unwrap();
    let command = payoff_analysis::reproduce::comparison(&report.origin, &report.comparisons[0]);
    command.unwrap().replacen("payoff", PAYOFF, 1) + " --format json"
}

fn write_sources(project: &Project) {
    project.write("src/app.c", APP).write("include/sizes.h", "#define OFFSET 1").write("my input.txt", "7");
    project.write("src/work.c", format!("#ifndef STEPS\n#define STEPS 1\n#endif\n{}", chain("STEPS")));
    project.write("src/tool.c", "long kernel(long n) { return 0; } int main(void) { return 1; }");
}

/// As GCC's users have it, and never built.
fn write_database(project: &Project) {
    write_sources(project);
    project.write("build/flags.rsp", "-I ../include\r\n-fconserve-stack\r\n");
    project.write("build/generated.c", "long generated(void) { int *p = 0L + SEED; return (long)p; }");
    let entry = |file: &str, command: &str| json!({ "directory": ".", "file": file, "command": command });
    let entries = json!([
        entry("../src/tool.c", "gcc -c ../src/tool.c -o tool.p/tool.o"),
        entry("../src/work.c", "gcc -fPIC -include nowhere.h -c ../src/work.c -o libwork.so.p/work.o"),
        entry("../src/work.c", "ccache gcc -O0 -march=x86-64-v2 -Werror -c ../src/work.c -o libwork.a.p/work.o"),
        entry("../src/app.c", "gcc @flags.rsp -MD -MQ app.o -MF app.p/app.d -o app.p/app.o -c ../src/app.c"),
        { "directory": project.path("build"), "file": "generated.c", "output": "app.p/generated.o",
          "arguments": ["cc", "-DSEED=(1 + 1)", "-c", "generated.c"] },
    ]);
    project.write("build/compile_commands.json", format!("\u{feff}{entries}"));
}

#[test]
fn a_project_is_built_from_its_database_and_the_report_repeats_itself() {
    let project = Project::new();
    write_database(&project);
    let subject = ["--project", "build", "--run", "build/app 'my input.txt'", "--target", "neon", "--save"];
    let ran = compare(&project, &subject).exits(0);
    assert_contains(&ran.stderr, "leaving out the project's -fconserve-stack -march=x86-64-v2");
    let report = ran.json();
    assert_eq!(
        (column(&report, "kernel"), column(&report, "verdict")),
        (vec![&json!("app")], vec![&json!("faster")])
    );
    assert_eq!(sources(&report), "app generated work");
    let saved = project.payoff(&["run", "app.toml", "--format", "json"]);
    for again in [saved, project.shell(&command_for_first(&report))] {
        assert_eq!(column(&again.exits(0).json(), "speedup"), column(&report, "speedup"));
    }
}

#[test]
fn a_project_that_cannot_be_followed_is_refused_with_the_cause() {
    let project = Project::new();
    write_database(&project);
    let refusal = |database, run| compare(&project, &["--project", database, "--run", run]).exits(2).stderr;
    assert_contains(&refusal("src", "build/app"), "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    assert_contains(&refusal("build", "build/app | sort"), "`|` needs a shell");
    assert_contains(&refusal("build", "time build/app"), "start the command with one of these: tool, app");
    std::fs::remove_file(project.path("build/generated.c")).unwrap();
    assert_contains(&refusal("build", "build/app"), "build/generated.c: No such file");
    std::fs::remove_file(project.path("build/flags.rsp")).unwrap();
    assert_contains(&refusal("build", "build/app"), "flags.rsp: No such file");
    project.write("build/compile_commands.json", r#"[{ "directory": ".", "file": "a.c" }]"#);
    assert_contains(&refusal("build", "build/app"), "entry 1, for a.c: it has neither");
}

#[test]
fn a_built_cmake_project_gives_its_libraries_and_runs_on_a_farm() {
    require("cmake");
    let farm = Farm::start(&[]);
    write_sources(&farm.project);
    farm.project.write(
        "CMakeLists.txt",
        r##"cmake_minimum_required(VERSION 3.20)
        project(own C)
        set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
        file(WRITE ${CMAKE_BINARY_DIR}/generated.c "#include <resolv.h>\nlong generated(void) { return ns_get16((unsigned char[]){0, 1}); }")
        add_library(work SHARED src/work.c ${CMAKE_BINARY_DIR}/generated.c)
        target_link_libraries(work PRIVATE resolv)
        add_executable(tool src/tool.c)
        add_executable(cli src/app.c)
        set_target_properties(cli PROPERTIES OUTPUT_NAME sum)
        target_include_directories(cli PRIVATE include)
        target_link_libraries(cli work)"##,
    );
    farm.project
        .shell("CC=clang-22 cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && cmake --build build")
        .exits(0);
    let _agent = farm.agent("builder", &[]);
    let subject = ["--project", "build/compile_commands.json", "--run", "build/sum 'my input.txt'"];
    let sides =
        ["--base", "-O2 -DSTEPS=9000000", "--head", "-O2", "--submit", "--build", "farm", "--format", "json"];
    let ran = farm.payoff(&[&["compare"], &subject[..], &sides].concat()).exits(0);
    assert_contains(&ran.stderr, "3 of the project's 4 sources, linked with -lresolv");
    assert_eq!(column(&ran.json(), "verdict"), ["faster"]);
}

#[test]
fn the_corpus_is_narrowed_before_anything_is_fetched() {
    let project = Project::with_empty_cache();
    std::fs::create_dir_all(project.path("build/bin")).unwrap();
    std::os::unix::fs::symlink(require("clang-22"), project.path("build/bin/clang")).unwrap();
    let compare = |more: &[&str]| {
        let sides = ["--base", "clang-22", "--head", "build/bin/clang", "--format", "json"];
        project.payoff(&[&["compare", "--corpus"], &sides[..], more].concat())
    };
    assert_contains(&compare(&["--kernel", "bzip"]).exits(2).stderr, "did you mean `bzip2`?");
    assert_contains(&compare(&["--param", "n=1"]).exits(2).stderr, "cannot be used with");
    assert_contains(&compare(&["--url", "http://127.0.0.1:1"]).exits(2).stderr, "go with --submit");
    let report = compare(&["--kernel", "bz*", "--save"]).exits(0).json();
    let again = project.shell(&command_for_first(&report)).exits(0).json();
    project.shell(r#"sed -i 's/"bz\*"/"*"/' corpus.toml"#).exits(0);
    let narrowed =
        project.payoff(&["run", "corpus.toml", "--kernel", "bzip2", "--format", "json"]).exits(0).json();
    for report in [report, again, narrowed] {
        assert_eq!(column(&report, "kernel"), ["bzip2"]);
        assert_eq!(column(&report, "verdict"), ["identical"]);
    }
    assert_eq!(std::fs::read_dir(project.path("home/cache/corpus")).unwrap().count(), 1);
    assert_contains(&project.payoff(&["run", "corpus.toml", "--kernel", "zlb"]).exits(2).stderr, "`zlib`?");
}
