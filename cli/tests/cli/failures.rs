use serde_json::{Value, json};

use crate::support::{Project, RISCV, assert_contains, column};

const ECHO: &str = "long kernel(long n) { return n; }";

fn text<'a>(comparison: &'a Value, field: &str) -> &'a str {
    comparison[field].as_str().unwrap_or_else(|| panic!("no {field} in {comparison}"))
}

#[test]
fn each_misbehaviour_is_named_and_the_rest_of_the_sweep_finishes() {
    let misbehaving = r#"#include <stdio.h>
        #include <stdlib.h>
        long kernel(long n) {
          if (n == 1) *(volatile int *)0 = 1;
          if (n == 2) for (;;) __asm__ volatile("");
          if (n == 3) for (;;) { char *volatile p = malloc(1 << 20); for (int i = 0; i < 1 << 20; i += 4096) p[i] = 1; }
          if (n == 4) { fputs("giving up\n", stderr); exit(0); }
          if (n == 5) return -5;
          if (n == 6) { puts("chatter"); fputs("chatter\n", stderr); getchar(); }
          return n;
        }"#;
    for target in ["", RISCV] {
        let project = Project::new();
        let keys = "params = { n = [1, 2, 3, 4, 5, 6] }\ntimeout_seconds = 4\nmemory_mb = 256";
        let report = project.duel_in_c(ECHO, misbehaving, keys, target).run(1, &[]);
        assert_eq!(
            column(&report, "verdict"),
            ["failed", "failed", "failed", "failed", "wrong", "slower"],
            "{report:#}"
        );
        let comparisons = &report["comparisons"];
        let causes = [
            "the variant crashed with SIGSEGV",
            "did not finish within 4 s",
            "ran out of memory",
            "status 0\ngiving up",
        ];
        for (index, cause) in causes.into_iter().enumerate() {
            assert_contains(text(&comparisons[index], "error"), cause);
            assert!(comparisons[index]["speedup"].is_null());
        }
        assert_eq!(
            comparisons[4]["difference"],
            json!({ "call": 0, "output": 0, "index": 0, "expected": "5", "actual": "-5" })
        );
        assert_contains(&project.shell(text(&comparisons[3], "reproduce")).stderr, "giving up");
        assert_contains(
            &project.shell(text(&comparisons[4], "reproduce")).exits(1).stdout,
            "> output 0 [0] = -5",
        );
    }
}

#[test]
fn compile_and_link_errors_come_with_a_command_that_repeats_them() {
    for (source, complaint) in [
        ("long kernel(long n) { return m; }", "undeclared identifier 'm'"),
        ("#include \"absent.h\"", "'absent.h' file not found"),
        ("long other(long n) { return n; }", "undefined symbol: kernel"),
    ] {
        let project = Project::new();
        let report = project.duel_in_c(ECHO, source, "params = { n = 1 }", RISCV).run(1, &[]);
        assert_contains(text(&report["comparisons"][0], "error"), complaint);
        assert_contains(
            &project.shell(text(&report["comparisons"][0], "reproduce")).exits(1).stderr,
            complaint,
        );
    }
}

#[test]
fn a_difference_that_appears_only_after_many_calls_is_wrong() {
    let late = "long kernel(long n) { static long calls; return n + (++calls > 500); }";
    for (target, keys) in [("", "params = { n = 1 }"), (RISCV, "params = { n = 1 }\ntolerance = 0.1")] {
        assert_eq!(
            column(&Project::new().duel_in_c(ECHO, late, keys, target).run(1, &[]), "verdict"),
            ["wrong"]
        );
    }
}

#[test]
fn a_baseline_that_disagrees_with_itself_is_not_called_a_miscompile() {
    let unrepeatable =
        |add| format!("#include <unistd.h>\nlong kernel(long n) {{ return getpid() + {add}; }}");
    let report = Project::new()
        .duel_in_c(&unrepeatable(0), &unrepeatable(1_000_000), "params = { n = 1 }", RISCV)
        .run(1, &[]);
    assert_contains(text(&report["comparisons"][0], "error"), "the baseline disagrees with itself");
}

#[test]
fn floats_may_differ_by_the_kernels_tolerance() {
    let project = Project::new();
    project.write(
        "driver.c",
        "#include <payoff.h>\nfloat kernel(void); static float *out;\n\
         void payoff_setup(void) { out = payoff_output(PAYOFF_F32, 3); }\nvoid payoff_run(uint64_t call) { out[2] = kernel(); }",
    );
    let [before, after] = ["1.0f", "1.001f"].map(|value| format!("float kernel(void) {{ return {value}; }}"));
    project.duel_in_c(&before, &after, "tolerance = 0.01", RISCV).run(0, &[]);
    let report = project.duel_in_c(&before, &after, "tolerance = 0.0001", RISCV).run(1, &[]);
    assert_contains(
        text(&report["comparisons"][0], "error"),
        "output 0 [2] is 1.001, and the baseline's is 1.0",
    );
}

#[test]
fn a_driver_that_asks_for_the_wrong_parameter_is_told_so() {
    for (params, complaint) in
        [("size = 1", "the parameter `n`, which is not in"), ("n = 0.5", "integer for `n`, which is `0.5`")]
    {
        let report = Project::new()
            .duel_in_c(ECHO, "long kernel(long n) { return 1; }", &format!("params = {{ {params} }}"), RISCV)
            .run(1, &[]);
        assert_contains(text(&report["comparisons"][0], "error"), complaint);
    }
}
