//! The cost of each function and loop of a program.

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::support::{Project, assert_contains, number, require};

const MEASURED: &str = r#"{ name = "here", arch = "x86_64" }"#;
const RISCV: &str = r#"{ name = "rv", arch = "riscv64", evidence = "counted" }"#;
const ARM: &str = r#"{ name = "arm", arch = "aarch64", evidence = "counted" }"#;

const MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
unsigned scramble(unsigned *, int), fold(unsigned *, int);
int main(int argc, char **argv) {
  static unsigned table[1000];
  unsigned sum = 0;
  if (!fscanf(fopen(argv[1], "r"), "%u", &table[0])) return 1;
  for (int round = 0; round < ROUNDS; round++)
    sum += scramble(table, 1000) + fold(table, 1000);
  printf("%u\n", sum);
}"#;

/// The second loop of `fold` begins on line 12.
const WORK: &str = r"#define EACH(i, n) for (int i = 1; i < (n); i++)
unsigned scramble(unsigned *table, int n) {
  EACH(i, n)
    table[i] = table[i - 1] * 1664525 + i;
  return table[n - 1];
}
unsigned fold(unsigned *table, int n) {
  unsigned sum = 0;
  int i = 0;
  while (i < n)
    sum += table[i++] >> 3;
  for (i = 0; i < n; i++) {
    sum = sum * 31 + table[i]; /* PLANT */
  }
  return sum;
}";

fn sweep(project: &Project, variant: &str, program: &str, targets: &[&str]) {
    let targets = targets.join(", ");
    project.write("seed.txt", "7").write(
        "sweep.toml",
        format!(
            r#"name = "profiled"
            variant = [{{ name = "stock" }}, {{ name = "new", {variant} }}]
            program = [{{ name = "p", args = ["seed.txt"], inputs = ["seed.txt"], {program} }}]
            target = [{targets}]"#
        ),
    );
}

/// The variant's source has a slower second loop in `fold`, two lines further down.
fn plant(project: &Project, targets: &[&str]) {
    let delay = r#"unsigned x = sum; x *= x; x *= x + 1; x *= x + 2; x *= x + 3; x /= x % 7 + 1; x /= sum | 1;
                   __asm__ volatile("" : "+r"(sum) : "r"(x));"#;
    let slow = format!("\n\n{}", WORK.replace("/* PLANT */", &delay.replace('\n', " ")));
    let rounds = "#ifdef __x86_64__\n#define ROUNDS 4000\n#else\n#define ROUNDS 100\n#endif\n";
    project
        .write("src/main.c", format!("{rounds}{MAIN}"))
        .write("src/work.c", WORK)
        .write("slow/work.c", slow);
    sweep(
        project,
        r#"sources = { p = "slow/work.c" }"#,
        r#"sources = ["src/*.c"], flags = ["-O2", "-flto"]"#,
        targets,
    );
}

fn rows<'a>(comparison: &'a Value, list: &str) -> &'a [Value] {
    comparison[list].as_array().unwrap_or_else(|| panic!("it has no {list}: {comparison:#}"))
}

fn row<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    let found = rows(comparison, "functions").iter().find(|row| row["name"] == name);
    found.unwrap_or_else(|| panic!("it has no {name}: {comparison:#}"))
}

fn assert_planted_loop_is_first(comparison: &Value) {
    let (function, first) = (&rows(comparison, "functions")[0], &rows(comparison, "loops")[0]);
    let fields = |row: &Value, names: &[&str]| Value::from_iter(names.iter().map(|name| row[name].clone()));
    assert_eq!(
        fields(function, &["name", "changed", "verdict"]),
        json!(["fold", true, "slower"]),
        "{comparison:#}"
    );
    assert_eq!(
        fields(first, &["function", "file", "line", "last_line", "changed", "verdict"]),
        json!(["fold", "slow/work.c", 14, 16, true, "slower"])
    );
    assert_eq!(first["baseline_source"], json!({ "file": "src/work.c", "line": 12, "last_line": 14 }));
    assert!(rows(comparison, "loops").iter().any(|row| row["function"] == "scramble" && row["line"] == 5));
    let slack = if comparison["evidence"] == "counted" { 0.0 } else { 1e-9 };
    for side in ["baseline_value", "value"] {
        let sum = |list| rows(comparison, list).iter().map(|row| number(&row[side])).sum::<f64>();
        for sum in [sum("functions"), sum("loops") + number(&comparison["outside_loops"][side])] {
            assert!((sum / number(&comparison[side]) - 1.0).abs() <= slack, "{comparison:#}");
        }
    }
}

#[test]
fn a_slowdown_planted_in_one_loop_comes_first_measured_and_counted() {
    let project = Project::new();
    plant(&project, &[MEASURED, RISCV]);
    let report = project.run(0, &[]);
    report["comparisons"].as_array().unwrap().iter().for_each(assert_planted_loop_is_first);
    assert_eq!(row(&report["comparisons"][0], "(system time)")["kind"], "system");

    let detailed = project.payoff(&["show", "--format", "json", "--samples"]).exits(0).json();
    let hot = &detailed["comparisons"][1]["hot_code"][0];
    assert_eq!(hot["loop"]["line"], 14);
    assert!(
        hot["variant"].to_string().contains("divuw") && !hot["baseline"].to_string().contains("divuw"),
        "{hot:#}"
    );
    project.payoff(&["report", "--out", "page.html"]).exits(0);
    assert_contains(
        &std::fs::read_to_string(project.path("page.html")).unwrap(),
        "the loop at slow/work.c:14",
    );

    assert_contains(&project.payoff(&["executable", "--target", "here"]).exits(2).stderr, "stock, new");
    for (target, out) in [("here", "for perf"), ("rv", "for qemu")] {
        let fetch = ["executable", "--target", target, "--variant", "new", "--out", out];
        let fetched = project.payoff(&fetch).exits(0);
        assert!(fetched.stdout.trim().ends_with("/bin/p"), "{}", fetched.stdout);
        project.shell(&fetched.stderr.lines().last().unwrap().replace("perf record --", "")).exits(0);
        assert_contains(&project.payoff(&fetch).exits(2).stderr, "is not empty");
    }
    require("llvm-objdump-22");
    let lines =
        project.shell("llvm-objdump-22 --line-numbers --section=.payoff.kernel 'for perf/bin/p'").exits(0);
    assert_contains(&lines.stdout, "work.c:15");
}

#[test]
fn a_sandboxed_agent_finds_the_planted_loop_too() {
    let farm = Farm::start(&[]);
    plant(&farm.project, &[MEASURED, ARM]);
    let _agent = farm.agent("board", &[]);
    let report = farm.run(&[]).exits(0).json();
    report["comparisons"].as_array().unwrap().iter().for_each(assert_planted_loop_is_first);
}

#[test]
fn a_function_that_one_side_inlined_keeps_its_cost() {
    let project = Project::new();
    let steps = "x = (x ^ x >> 7) * 2654435761u + 1;".repeat(25);
    project.write(
        "main.cpp",
        format!(
            r#"extern "C" int printf(const char *, ...);
            #ifndef HOW
            #define HOW noinline
            #endif
            namespace hash {{ __attribute__((HOW)) inline unsigned mix(unsigned x) {{ {steps} return x; }} }}
            static unsigned twice(unsigned x) {{ return x * x + 3; }}
            int main(int argc, char **) {{
              unsigned x = argc;
              for (int i = 0; i < 10000; i++)
                x = twice(hash::mix(x));
              printf("%u\n", x);
            }}"#
        ),
    );
    sweep(
        &project,
        r#"flags = ["-DHOW=always_inline"]"#,
        r#"sources = ["main.cpp"], flags = ["-O2"]"#,
        &[ARM],
    );
    let report = project.run(0, &[]);
    let comparison = &report["comparisons"][0];
    let (mix, main) = (row(comparison, "hash::mix(unsigned int)"), row(comparison, "main"));
    assert_eq!(mix["inlined_into"], json!(["main"]));
    assert!((1.0..1.2).contains(&number(&mix["speedup"])), "{mix:#}");
    assert!(number(&main["value"]) <= number(&main["baseline_value"]), "{main:#}");
    assert!(!comparison["functions"].to_string().contains("twice"));
}

/// Where it is measured, it also works in a thread and in a child.
const IDLE_CHANGE: &str = r#"#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#define SPIN(name) __attribute__((noinline)) void *name(void *p) { \
  for (unsigned long i = 0, x = 3; i < STEPS; i++) { x = x * x + 1; __asm__ volatile("" : "+r"(x)); } return p; }
#ifdef __x86_64__
#define STEPS 10000000
#else
#define STEPS 10000
#endif
SPIN(in_thread)
SPIN(in_child)
__attribute__((noinline)) void complain(int times) { while (times--) puts(COMPLAINT); }
int main(int argc, char **argv) {
  if (argc > 5) complain(argc);
#ifdef __x86_64__
  pthread_t thread;
  if (!fork()) return !in_child(argv);
  pthread_create(&thread, 0, in_thread, 0);
  pthread_join(thread, 0);
  wait(0);
#endif
  puts(in_thread(argv[1]));
}"#;

#[test]
fn changed_code_that_never_runs_is_told_and_threads_and_children_are_sampled() {
    let project = Project::new();
    project.write("main.c", IDLE_CHANGE.replace("COMPLAINT", r#""no""#));
    project.write("other.c", IDLE_CHANGE.replace("COMPLAINT", r#""no" + times % 2"#));
    sweep(
        &project,
        r#"sources = { p = "other.c" }"#,
        r#"sources = ["main.c"], flags = ["-O2"]"#,
        &[MEASURED, RISCV],
    );
    let report = project.run(0, &["--margin", "20%"]);
    let [measured, counted] = [0, 1].map(|index| &report["comparisons"][index]);
    assert_contains(&measured["notes"].to_string(), "the changed code was never seen in");
    assert_contains(&counted["notes"].to_string(), "the changed code never ran");
    assert_eq!(counted["changed_code"]["share"], 0.0);
    assert_eq!(row(counted, "in_thread")["changed"], false);
    let [thread, child] = ["in_thread", "in_child"].map(|name| number(&row(measured, name)["share"]));
    assert!((1.5..2.7).contains(&(thread / child)), "{measured:#}");
}

#[test]
fn a_cost_that_moves_in_unchanged_code_is_told() {
    let project = Project::new();
    project
        .write("work.c", WORK)
        .write("main.c", format!("#ifndef ROUNDS\n#define ROUNDS 20\n#endif\n{MAIN}"));
    let program = r#"sources = ["main.c", "work.c"], flags = ["-O1"], ignore_stdout = true"#;
    sweep(&project, r#"flags = ["-DROUNDS=40"]"#, program, &[ARM]);
    let report = project.run(0, &[]);
    let comparison = &report["comparisons"][0];
    assert_contains(&comparison["notes"].to_string(), "most of the cost moved in code that did not change");
    assert_eq!(
        [&row(comparison, "fold")["changed"], &row(comparison, "fold")["speedup"]],
        [&json!(false), &json!(0.5)]
    );
    assert_eq!(row(comparison, "main")["changed"], true);
}
