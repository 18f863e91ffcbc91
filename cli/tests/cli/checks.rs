//! What the output check finds, and what it must let pass.

use serde_json::Value;

use crate::support::{Project, RISCV, assert_contains, column};

/// Measured here, and counted.
const TARGETS: [&str; 2] = ["", RISCV];

/// Two inputs, of which the second holds an address, and an output of each kind.
const DRIVER: &str = r#"#include <payoff.h>
void kernel(long n, long call, int *in, int **pointers, int *out, float *real);
static long n; static int *in, **pointers, *out; static float *real;
void payoff_setup(void) {
  n = payoff_int("n");
  in = payoff_input(64), pointers = payoff_input(8), *pointers = in;
  out = payoff_output(PAYOFF_I32, 16), real = payoff_output(PAYOFF_F32, 1);
}
void payoff_run(uint64_t call) { kernel(n, call, in, pointers, out, real); }"#;

/// Compares two bodies of the kernel, with `n` from 1 to `points`.
fn duel(bodies: [&str; 2], points: u32, keys: &str, target: &str) -> Project {
    let [before, after] = bodies.map(|body| {
        format!("void kernel(long n, long call, int *in, int **pointers, int *out, float *real) {{ {body} }}")
    });
    let project = Project::new();
    let keys = format!("params = {{ n = {:?} }}\n{keys}", Vec::from_iter(1..=points));
    project.write("driver.c", DRIVER).duel_in_c(&before, &after, &keys, target);
    project
}

#[track_caller]
fn assert_wrong(report: &Value, messages: &[&str]) {
    assert_eq!(column(report, "verdict"), vec!["wrong"; messages.len()], "{report:#}");
    for (error, message) in column(report, "error").into_iter().zip(messages) {
        assert_contains(error.as_str().unwrap(), message);
    }
}

#[test]
fn a_write_beside_an_output_or_into_an_input_is_wrong() {
    let straying = "if (n == 1) out[16] = 0;
        if (n == 2) out[-1] = 0;
        if (n == 3 && call == 700) in[15] = 1;
        if (n == 4) in[3] ^= 1;
        if (n == 5) real[40] = 1;";
    for target in TARGETS {
        let project = duel(["", straying], 5, "", target);
        let report = project.run(1, &[]);
        let places = [
            "past the end of output 0",
            "before the start of output 0",
            "into input 0",
            "into input 0",
            "past the end of output 1",
        ];
        assert_wrong(&report, &places);
        let shown = project.shell(column(&report, "reproduce")[0].as_str().unwrap()).exits(1);
        assert_contains(&shown.stdout, "> wrote past the end of output 0");
    }
}

#[test]
fn one_wrong_call_is_found_though_the_next_overwrites_it() {
    let late = "out[5] = call + (n == 1 ? call == 40 : n == 2 ? call == 901 : call >= 333);";
    for target in TARGETS {
        let report = duel(["out[5] = call;", late], 3, "", target).run(1, &[]);
        assert_wrong(&report, &["after call 40,", "after call 901,", "after call 333,"]);
    }
}

#[test]
fn a_tolerance_still_holds_late_in_a_run() {
    let late = "*real = n == 1 ? (call > 600 ? 1.001f : 1) : n == 2 ? (call == 600 ? 1.001f : 1)
        : call == 600 ? 2 : 1.000001f;";
    for target in TARGETS {
        let report = duel(["*real = 1;", late], 3, "tolerance = 1e-4", target).run(1, &[]);
        assert_wrong(&report, &["after call 601,", "after call 600,", "after call 600,"]);
    }
}

#[test]
fn piled_up_rounding_and_scratch_inputs_are_not_wrong() {
    // The baseline leaves its scratch as it found it, and both sides move an address that is their own.
    let before = "*(volatile int *)in = 7; *(volatile int *)in = 0; *pointers = in + call % 16;
        for (int i = 0; i < 64; i++) *real += 0.1f;";
    let after = "*in = 7; *pointers = in + call % 16; *real += 6.4f;";
    for target in TARGETS {
        let report = duel([before, after], 1, "tolerance = 1e-4", target).run(0, &["--budget", "1ms"]);
        assert_contains(&column(&report, "notes")[0].to_string(), "taken for rounding");
    }
}
