//! Two runs of a program share a core, whatever the program does.

use payoff_host::machine::Core;
use serde_json::Value;

use crate::support::{Project, assert_contains, number};

/// `work(1)` takes 10 ms of CPU time on any machine.
const PRELUDE: &str = r"#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static double used(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 100 + time.tv_nsec / 1e7;
}
static void *work(void *units) {
  for (double end = used() + (long)units; used() < end;) {}
  return 0;
}
static volatile int slices;
static void count_slice(int signal) { slices++; }
";

/// Compares `main` without and with the macro `VARIANT`.
fn compare(main: &str, status: i32) -> Value {
    compare_with(main, status, &["--budget", "1ms"])
}

fn compare_with(main: &str, status: i32, options: &[&str]) -> Value {
    let project = Project::new();
    let shared = project.path("shared").display().to_string();
    project
        .write("main.c", format!("{PRELUDE}#define SHARED \"{shared}\"\nint main(void) {{ {main} }}"))
        .write(
            "sweep.toml",
            r#"name = "pairing"
           program = [{ name = "p", sources = ["main.c"], flags = ["-O2", "-pthread"] }]
           variant = [{ name = "a", flags = ["-DVARIANT=0"] }, { name = "b", flags = ["-DVARIANT=1"] }]"#,
        );
    project.run(status, &[options, &["--samples"]].concat())["comparisons"][0].clone()
}

fn shared_a_core(comparison: &Value) -> bool {
    comparison["samples"]["design"]["pairing"]["side_by_side"].is_object()
}

fn assert_speedup(comparison: &Value, expected: f64) {
    assert!((number(&comparison["speedup"]) / expected - 1.0).abs() < 0.15, "{comparison}");
}

#[test]
fn threads_count_and_sleep_does_not_and_each_run_has_its_own_files() {
    let found = compare(
        r#"if (open("mine", O_CREAT | O_EXCL, 0600) < 0) return 1;
           pthread_t thread;
           pthread_create(&thread, 0, work, (void *)(VARIANT ? 9L : 3L));
           work((void *)3), pthread_join(thread, 0);
           usleep(VARIANT ? 0 : 50000);
           puts("done");"#,
        0,
    );
    assert!(shared_a_core(&found), "{found}");
    assert_speedup(&found, 0.5);
}

#[test]
fn a_budget_that_is_spent_leaves_the_fewest_runs_for_the_verdict_and_the_breakdown() {
    let main = r#"work((void *)(VARIANT ? 4L : 8L)), puts("done");"#;
    let [limited, free] = [compare(main, 0), compare_with(main, 0, &[])];
    let sampled_pairs = |found: &Value| found["changed_code"]["ticks"].as_array().unwrap().len();
    assert_eq!(
        (&limited["verdict"], &limited["effort"]["pairs"]),
        (&"faster".into(), &8.into()),
        "{limited}"
    );
    assert_eq!([&limited, &free].map(sampled_pairs), [4, 16]);
}

#[test]
fn a_second_core_joins_after_the_first_look_if_both_pairs_fit_in_the_cache() {
    let core = Core::choose(None).unwrap();
    let pairs_on_the_second = |main: &str, options: &[&str]| {
        // No number of pairs is this precise, so they go on past the first look.
        let options = [options, &["--precision", "0.001%"]].concat();
        let found = compare_with(
            &format!(r#"{main}; work((void *)(VARIANT ? 5L : 6L)), puts("done");"#),
            0,
            &options,
        );
        let pairs = found["samples"]["pairs"].as_array().unwrap();
        let first_look = 4 * number(&found["samples"]["design"]["first_look"]) as usize;
        assert!(shared_a_core(&found) && pairs.len() > first_look, "{found}");
        assert!(pairs[..first_look].iter().all(|pair| pair["lane"].is_null()), "{found}");
        Vec::from_iter(pairs.iter().filter(|pair| pair["lane"] == "second").cloned())
    };
    let cache_bytes = core.second.map_or(0, |second| second.shared_cache_bytes);
    // Another test's process may hold a pair back, and then the second core is rightly left alone.
    let mut tries = (0..if core.second.is_some() { 8 } else { 1 }).map(|_| pairs_on_the_second("", &[]));
    let small = tries.find(|pairs| !pairs.is_empty()).unwrap_or_default();
    assert_eq!(!small.is_empty(), cache_bytes >= 4 << 20);
    assert!(small.iter().all(|pair| number(&pair["baseline_ns"][0]) > number(&pair["variant_ns"][0])));

    let large = format!("char *volatile table = malloc({0}); memset(table, 1, {0})", cache_bytes / 4 + 1);
    let reads_much = format!(
        r#"static char part[1 << 16]; int file = open("/dev/zero", O_RDONLY);
           for (long left = {cache_bytes}; left > 0;) left -= read(file, part, sizeof part)"#
    );
    let has_a_child = "if (!fork()) work((void *)1), _exit(0); wait(0)";
    let is_held_back = "usleep(60000)";
    let one_core = ["--cpu", &core.cpu.to_string()];
    for (main, options) in
        [("", &one_core[..]), (&large, &[]), (&reads_much, &[]), (has_a_child, &[]), (is_held_back, &[])]
    {
        assert_eq!(pairs_on_the_second(main, options), Vec::<Value>::new(), "{main} {options:?}");
    }
}

#[test]
fn copies_that_collide_run_one_after_the_other() {
    let found = compare(
        r#"if (flock(open(SHARED, O_CREAT, 0600), LOCK_EX | LOCK_NB)) return 1;
           work((void *)(VARIANT ? 3L : 6L)), puts("done");"#,
        0,
    );
    assert!(!shared_a_core(&found), "{found}");
    assert_contains(&found["notes"].to_string(), "when two ran at once");
    assert_speedup(&found, 2.0);
}

#[test]
fn a_gain_that_sharing_would_hide_is_measured_in_turn() {
    // Like a table that fits in the cache only while the other side leaves it alone.
    let found = compare(
        r#"signal(SIGCONT, count_slice), work((void *)3);
           if (!VARIANT || slices > 2) work((void *)3);
           puts("done");"#,
        0,
    );
    assert!(!shared_a_core(&found), "{found}");
    assert_contains(&found["notes"].to_string(), "sharing a core changes the speedup");
    assert_speedup(&found, 2.0);
}

#[test]
fn a_change_that_slices_dilute_is_within_the_interval() {
    // Like an interpreter, whose predictor the other side spoils, and arithmetic that follows it.
    let with_arithmetic = |units: u32| {
        let main = format!(
            r#"signal(SIGCONT, count_slice), work((void *)10);
               work((void *)(slices > 10 ? 5L : 0L)), work((void *)(VARIANT ? {units}L : 0L)), puts("done");"#
        );
        let found = compare(&main, 0);
        let truth = 10.0 / f64::from(10 + units);
        assert!(number(&found["low"]) < truth * 1.005 && truth < number(&found["high"]) * 1.005, "{found}");
        found["samples"]["design"]["pairing"]["side_by_side"]["slice_ns"].clone()
    };
    // A small change gets an allowance for that, and a large one gets slices that do not slow it.
    assert_eq!([1, 6].map(with_arithmetic), [500_000, 32_000_000]);
}

#[test]
fn sides_that_need_unlike_amounts_of_memory_run_one_after_the_other() {
    let with_megabytes = |baseline: usize, variant: usize| {
        let main = format!(
            r#"size_t size = (VARIANT ? {variant} : {baseline}) << 20;
               char *volatile table = malloc(size);
               memset(table, 1, size), work((void *)(VARIANT ? 5L : 6L)), puts("done");"#
        );
        compare(&main, 0)
    };
    for found in [with_megabytes(4, 2), with_megabytes(2, 4)] {
        assert!(!shared_a_core(&found), "{found}");
        assert_contains(&found["notes"].to_string(), "one side uses more memory");
    }
    let found = with_megabytes(9, 8);
    assert!(shared_a_core(&found), "{found}");
}

#[test]
fn a_variant_that_is_wrong_now_and_then_is_wrong() {
    let found = compare(
        r#"int log = open(SHARED, O_CREAT | O_APPEND | O_WRONLY, 0600);
           long run = VARIANT && write(log, "x", 1) ? lseek(log, 0, SEEK_END) : 0;
           work((void *)3), puts(run % 8 > 4 ? "wrong" : "right");"#,
        1,
    );
    assert_eq!(found["verdict"], "wrong", "{found}");
}

#[test]
fn a_child_that_is_never_waited_for_is_counted() {
    for leave_the_group in ["0", "setsid()"] {
        let found = compare(
            &format!(
                r#"int ends[2]; char byte = 0;
                   if (!VARIANT) work((void *)3);
                   else if (pipe(ends) || !fork()) {leave_the_group}, work((void *)6), write(ends[1], &byte, 1), pause();
                   else read(ends[0], &byte, 1);
                   puts("done");"#
            ),
            0,
        );
        assert_speedup(&found, 0.5);
    }
}

#[test]
fn a_faster_variant_is_not_blamed_for_a_file_that_both_sides_use() {
    // Two runs in step never notice each other. One that starts again empties the other's file.
    let found = compare(
        r#"int file = open(SHARED, O_CREAT | O_TRUNC | O_RDWR, 0600); char byte = 0;
           work((void *)2), pwrite(file, "x", 1, 0), work((void *)(VARIANT ? 4L : 5L));
           printf("%ld\n", pread(file, &byte, 1, 0));"#,
        0,
    );
    assert_speedup(&found, 7.0 / 6.0);
}
