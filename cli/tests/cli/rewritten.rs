//! `--loops`: each loop that the plugin rewrites, compared by itself.

use serde_json::{Value, json};

use crate::farm::{Farm, fetch, serve_home};
use crate::support::{PAYOFF, Project, assert_contains, number};

const MEASURED: &str = r#"{ name = "here", arch = "x86_64" }"#;
const RISCV: &str = r#"{ name = "rv", arch = "riscv64", evidence = "counted", flags = ["-march=rv64gcv"] }"#;
const ARM: &str = r#"{ name = "arm", arch = "aarch64", evidence = "counted" }"#;

const MAIN: &str = r#"#include <stdio.h>
typedef void loop(const unsigned *, long, unsigned *);
loop hot, cold, idle;
int main(int argc, char **argv) {
  static unsigned values[4000], sum;
  for (unsigned i = 0; i < 4000; i++) values[i] = i * i + argc;
  for (int round = 0; round < ROUNDS; round++) hot(values, 4000, &sum);
  cold(values, 4000, &sum);
  if (argc > 5) idle(values, 4000, &sum);
  printf("%u\n", sum);
}"#;

/// Each function's loop is on its own line.
const WORK: &str = r"#define LOOP(name, extra) void name(const unsigned *restrict a, long n, unsigned *restrict sum) { \
  for (long i = 0; i < n; i++) if (a[i] & 7) { unsigned x = *sum * 33 ^ a[i]; extra; *sum = x; } }
#define DELAY x += x / (a[i] + 1) % (a[i] + 3) / (a[i] + 5) > a[i]
LOOP(hot, )
LOOP(cold, /* PLANT */)
LOOP(idle, )
";

const PROMOTED: &str = r#"transforms = ["conditional-promotion<select>"]"#;

fn sweep(project: &Project, flags: &str, variants: &str, targets: &[&str]) {
    let rounds = "#ifdef __x86_64__\n#define ROUNDS 2000\n#else\n#define ROUNDS 5\n#endif\n";
    project.write("src/main.c", format!("{rounds}{MAIN}")).write("src/work.c", WORK);
    project.write("slow/work.c", WORK.replace("/* PLANT */", "DELAY")).write(
        "sweep.toml",
        format!(
            r#"name = "loops"
            variant = [{{ name = "stock" }}, {variants}]
            program = [{{ name = "p", sources = ["src/*.c"], flags = [{flags}] }}]
            target = [{}]"#,
            targets.join(", ")
        ),
    );
}

fn loops(comparison: &Value) -> &[Value] {
    comparison["rewritten"]["loops"].as_array().unwrap_or_else(|| panic!("it has no loops: {comparison:#}"))
}

fn own<'a>(comparison: &'a Value, function: &str) -> &'a Value {
    let found = loops(comparison).iter().find(|each| each["function"] == function);
    found.unwrap_or_else(|| panic!("it has no {function}: {comparison:#}"))
}

fn change(row: &Value) -> f64 {
    number(&row["value"]) - number(&row["baseline_value"])
}

/// But for the few instructions by which probes move the code around a loop.
fn assert_adds_up(comparison: &Value) {
    let sum = loops(comparison).iter().map(change).sum::<f64>();
    assert!(sum.abs() > 1000.0 && (sum - change(comparison)).abs() < 60.0, "{comparison:#}");
}

#[test]
fn a_slowdown_planted_in_a_cold_loop_is_found_on_a_farm_measured_and_counted() {
    let farm = Farm::start(&[]);
    let variant = format!(r#"{{ name = "new", {PROMOTED}, sources = {{ p = "slow/work.c" }} }}"#);
    sweep(&farm.project, r#""-O2""#, &variant, &[MEASURED, RISCV]);
    let _agent = farm.agent("board", &[]);
    let report = farm.run(&["--loops", "--margin", "10%"]).exits(0).json();
    for comparison in report["comparisons"].as_array().unwrap() {
        let cold = own(comparison, "cold");
        let fields = ["file", "line", "entries", "verdict"].map(|name| &cold[name]);
        assert_eq!(json!(fields), json!(["slow/work.c", 5, 1, "slower"]), "{comparison:#}");
        assert_eq!(cold["features"]["form"], "recurrence");
        assert_eq!((loops(comparison).len(), &comparison["rewritten"]["never_ran"]), (2, &json!(1)));
    }
    assert_eq!(own(&report["comparisons"][0], "hot")["entries"], 2000);
    assert_adds_up(&report["comparisons"][1]);
}

#[test]
fn a_loop_can_be_switched_alone_and_is_shown_in_the_terminal_and_on_its_page() {
    let project = Project::new();
    sweep(&project, r#""-O2""#, &format!(r#"{{ name = "all", {PROMOTED} }}"#), &[ARM]);
    let all = &project.run(0, &["--loops"])["comparisons"][0];
    assert_adds_up(all);
    let (cold, id) = (own(all, "cold"), own(all, "cold")["id"].as_str().unwrap());
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let shown =
        ["table", "markdown"].map(|format| project.payoff(&["show", "--format", format]).exits(0).stdout);
    for text in shown.into_iter().chain([fetch(&[&format!("{url}/comparisons/{}", all["id"])])]) {
        for part in ["src/work.c:5", id, "1 never ran"] {
            assert_contains(&text, part);
        }
        assert!(!text.contains("do not add up"), "{text}");
    }

    let only = format!(r#"{{ name = "one", {PROMOTED}, flags = ["-mllvm", "-payoff-only-loop={id}"] }}"#);
    sweep(&project, r#""-O2""#, &only, &[ARM]);
    let one = &project.run(0, &["--loops"])["comparisons"][0];
    assert_eq!((loops(one).len(), &own(one, "cold")["value"]), (1, &cold["value"]));
    assert_adds_up(one);
}

#[test]
fn loops_are_matched_under_link_time_optimization_with_the_plugin_given_by_flags() {
    let project = Project::new();
    let flags = project.shell(&format!("{PAYOFF} plugin 'conditional-promotion<select>'")).exits(0).stdout;
    assert_contains(&flags, "-fpass-plugin=");
    let flags = Vec::from_iter(
        flags.split_whitespace().filter(|flag| !flag.starts_with("--") && *flag != "-fuse-ld=lld"),
    );
    for lto in ["-flto", "-flto=thin"] {
        sweep(
            &project,
            &format!(r#""-O2", "{lto}""#),
            &format!(r#"{{ name = "all", flags = {flags:?} }}"#),
            &[ARM],
        );
        let comparison = &project.run(0, &["--loops"])["comparisons"][0];
        // ThinLTO rewrites each inlined copy by itself.
        let entries = [4, 5].map(|line| {
            let copies = loops(comparison).iter().filter(|each| each["line"] == line);
            copies.map(|each| each["entries"].as_u64().unwrap()).sum::<u64>()
        });
        assert_eq!(entries, [5, 1], "{comparison:#}");
    }
}

/// `walk` calls itself in its loop, and `escape` leaves its own by a jump.
const AWKWARD: &str = r#"#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
struct table { long size; int next[64]; };
static struct table table;
static jmp_buf out;
#define WALK(body) long sum = 0; _Pragma("nounroll") for (long i = 0; i < 4; i++) { sum += t->next[t->next[i]]; body; } return sum;
__attribute__((noinline)) long walk(struct table *t, int depth) { WALK(if (depth) sum ^= walk(t, depth - 1)) }
__attribute__((noinline)) void jump(long i) { if (i == table.size) longjmp(out, 1); }
__attribute__((noinline)) long escape(struct table *t) { WALK(jump(i)) }
static void *work(void *sum) { *(long *)sum = walk(&table, 3); return 0; }
int main(int argc, char **argv) {
  long sums[2];
  pthread_t thread;
  table.size = argc;
  pthread_create(&thread, 0, work, &sums[0]);
  work(&sums[1]);
  pthread_join(thread, 0);
  if (!setjmp(out)) escape(&table);
  printf("%ld %ld\n", sums[0], sums[1]);
}"#;

#[test]
fn recursion_and_threads_are_followed_and_a_loop_that_is_left_by_a_jump_gets_no_verdict() {
    let project = Project::new();
    let variant = r#"{ name = "undone", transforms = ["gep-reassociation<undo>"] }"#;
    sweep(&project, r#""-O2", "-pthread""#, variant, &[MEASURED, RISCV]);
    project.write("src/main.c", AWKWARD).write("src/work.c", "");
    let report = project.run(0, &["--loops", "--run-identical", "--margin", "20%"]);
    for comparison in report["comparisons"].as_array().unwrap() {
        assert_eq!(own(comparison, "walk")["entries"], 2 * (1 + 4 + 16 + 64), "{comparison:#}");
        let left_out = &comparison["rewritten"]["left_out"][0];
        assert_eq!(json!([left_out["function"], left_out["why"]]), json!(["escape", "escaped"]));
    }
}

#[test]
fn a_variant_that_rewrites_no_loop_says_so() {
    let project = Project::new();
    sweep(&project, "", r#"{ name = "optimized", flags = ["-O2"] }"#, &[ARM]);
    assert_contains(
        &project.payoff(&["run", "sweep.toml", "--loops"]).exits(0).stdout,
        "--loops has none to compare",
    );
}
