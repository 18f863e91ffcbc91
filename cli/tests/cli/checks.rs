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
        if (n == 5) real[40] = 1;
        if (n == 6) *(volatile int *)in = *in;";
    for target in TARGETS {
        let project = duel(["", straying], 6, "", target);
        let report = project.run(1, &[]);
        let places = [
            "past the end of output 0",
            "before the start of output 0",
            "into input 0",
            "into input 0",
            "past the end of output 1",
            "into input 0",
        ];
        assert_wrong(&report, &places);
        let shown = project.shell(column(&report, "reproduce")[0].as_str().unwrap()).exits(1);
        assert_contains(&shown.stdout, "> wrote past the end of output 0");
    }
}

#[test]
fn the_margins_hide_no_store_or_load() {
    let straying = "if (n == 1) in[16] = 0;
        if (n == 2 && call == 700) in[-1] = 0;
        if (n == 3) *out = in[16];
        if (n == 4) *real = ((float *)in)[-1];
        if (n == 5) *real = real[1];";
    for target in TARGETS {
        let project = duel(["", straying], 5, "absolute_tolerance = 1e-3\ntolerance = 1e-3", target);
        let (report, load) = (project.run(1, &[]), "uses what lies beside a buffer");
        assert_wrong(&report, &["past the end of input 0", "before the start of input 0", load, load, load]);
        let shown = project.shell(column(&report, "reproduce")[0].as_str().unwrap()).exits(1);
        assert_contains(&shown.stdout, "> wrote past the end of input 0");
    }
}

#[test]
fn a_baseline_may_rely_on_the_zeros_beside_an_input() {
    let reading = "*out = n == 1 ? in[16] : *pointers[in[16]];";
    let bodies = [&format!("{reading} for (volatile int i = 0; i < 9; i++);"), reading];
    let report = duel(bodies, 2, "", RISCV).run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["faster"; 2]);
    for notes in column(&report, "notes") {
        assert_contains(&notes.to_string(), "depends on what lies beside a buffer");
    }
}

#[test]
fn a_stray_write_that_only_another_layout_makes_is_wrong() {
    // The check's own processes have the first layout, which starts the kernel at the start of a page.
    let straying = "if ((unsigned long)kernel % 4096) out[16] = 0;";
    assert_wrong(&duel(["", straying], 1, "", "").run(1, &[]), &["past the end of output 0"]);
}

#[test]
fn a_call_must_restore_the_saved_registers_and_the_float_mode() {
    // The harness may crash without its registers, so they change only in the run that watches them.
    let breaking = r#"
        #include <fenv.h>
        void kernel(long n, long call, int *in) {
          if (n == 1) fesetround(FE_UPWARD);
          if (n == 2) fesetround(FE_UPWARD), fesetround(FE_TONEAREST), feraiseexcept(FE_INEXACT);
        #if __x86_64__
          if (n == 3 && call == 5 && in[16]) __asm__ volatile("inc %r13");
        #elif __aarch64__
          if (n == 3 && call == 5 && in[16]) __asm__ volatile("fmov d15, xzr");
        #else
          if (n == 3 && call == 5 && in[16]) __asm__ volatile("li s11, 0");
        #endif
        }"#;
    for arch in ["x86_64", "aarch64", "riscv64"] {
        let target = format!("target = [{{ name = 't', arch = '{arch}', evidence = 'counted' }}]");
        let project = duel(["", ""], 3, "", &target);
        project.write("after.c", breaking);
        let report = project.run(1, &[]);
        assert_eq!(column(&report, "verdict"), ["wrong", "slower", "wrong"], "{report:#}");
        for (point, what) in [(0, "floating-point mode"), (2, "callee-saved register")] {
            assert_contains(column(&report, "error")[point].as_str().unwrap(), what);
            let command = column(&report, "reproduce")[point].as_str().unwrap();
            assert_contains(&project.shell(command).exits(1).stdout, what);
        }
    }
}

#[test]
fn an_output_that_holds_an_address_is_not_called_a_miscompile() {
    let [before, after] = [0, 1].map(|side| {
        format!(
            "static const char constant[2] = {{1}}; static char variable[2];
            long kernel(long n) {{ return (long)(n == 1 ? constant : n == 2 ? variable : (char *)kernel) + {side}; }}"
        )
    });
    for (target, flags) in [(RISCV, "[]"), ("", "['-fno-pic']")] {
        let keys = format!("params = {{ n = [1, 2, 3] }}\nflags = {flags}");
        let report = Project::new().duel_in_c(&before, &after, &keys, target).run(1, &[]);
        assert_eq!(column(&report, "verdict"), ["failed"; 3], "{report:#}");
        for error in column(&report, "error") {
            assert_contains(error.as_str().unwrap(), "the baseline disagrees with itself");
        }
    }
}

#[test]
fn the_timeout_is_not_for_all_the_checked_calls_together() {
    // It is slow only in the run that has a pattern beside its inputs.
    let sleeping = "int usleep(unsigned); if (in[16] && call < 8) usleep(400000);";
    let report = duel(["", sleeping], 1, "timeout_seconds = 2", RISCV).run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["slower"]);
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

#[test]
fn fast_math_is_not_wrong_where_values_shrink_or_cancel() {
    let driver = r#"#include <payoff.h>
        float solve(int n, const float *a, float *x);
        void diffuse(int n, float *grid, float *next);
        static float *data, *out, *residual; static char problem;
        void payoff_setup(void) {
          problem = *payoff_string("problem");
          data = payoff_input(40000), out = payoff_output(PAYOFF_F32, 10000), residual = payoff_output(PAYOFF_F32, 1);
          for (int i = 0; i < 1000; i++) data[i] = (payoff_random() >> 40) / 0x1p24f;
          for (int i = 0; i < 100; i++) out[i] = problem == 'c' ? (i - 50) * 0.1f : 1;
        }
        void payoff_run(uint64_t call) { if (problem == 'r') *residual = solve(16, data, out); else diffuse(100, out, data); }"#;
    let jacobi = "float solve(int n, const float *restrict a, float *restrict x) {
          float residual = 0, next[n];
          for (int i = 0; i < n; i++) {
            float s = a[n * n + i] - 12 * x[i];
            for (int j = 0; j < n; j++) s -= a[i * n + j] * x[j];
            next[i] = x[i] + s / 12, residual += s * s;
          }
          for (int i = 0; i < n; i++) x[i] = next[i];
          return residual;
        }
        #define INSIDE for (int row = 1; row < n - 1; row++) for (int i = row * n + 1; i < row * n + n - 1; i++)
        void diffuse(int n, float *restrict grid, float *restrict next) {
          INSIDE next[i] = 0.25f * (grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n]);
          INSIDE grid[i] = next[i];
        }";
    let sweep = "name = 'rounding'
        variant = [{ name = 'exact', flags = ['-O2'] }, { name = 'fast', flags = ['-O2', '-ffast-math'] }]
        [[kernel]]
        name = 'k'
        source = 'k.c'
        driver = 'driver.c'
        params = { problem = ['residual', 'denormals', 'cancelling'] }
        tolerance = 1e-4";
    let project = Project::new();
    project.write("driver.c", driver).write("k.c", jacobi).write("sweep.toml", sweep);
    let report = project.run(1, &["--budget", "1ms"]);
    for notes in &column(&report, "notes")[..2] {
        assert_contains(&notes.to_string(), "taken for rounding");
    }
    assert_eq!(column(&report, "verdict")[2], "failed");
    assert_contains(column(&report, "error")[2].as_str().unwrap(), "needs an `absolute_tolerance`");
    project.write("sweep.toml", format!("{sweep}\nabsolute_tolerance = 1e-6")).run(0, &["--budget", "1ms"]);
}

/// Compares `V` of 0 and 1 in a kernel that has these buffers, and gives the report.
fn counted_with(setup: &str, body: &str, keys: &str, exit: i32) -> Value {
    let driver = format!(
        "#include <payoff.h>
        void kernel(long n, long call, float **reals, int *out);
        static long n; static float *reals[8]; static int *out;
        void payoff_setup(void) {{ n = payoff_int(\"n\"); {setup} }}
        void payoff_run(uint64_t call) {{ kernel(n, call, reals, out); }}"
    );
    let [before, after] = [0, 1].map(|side| {
        format!("#define V {side}\nvoid kernel(long n, long call, float **reals, int *out) {{ {body} }}")
    });
    Project::new().write("driver.c", driver).duel_in_c(&before, &after, keys, RISCV).run(exit, &[])
}

#[test]
fn a_rounding_difference_hides_no_wrong_sign_order_or_small_element() {
    let body = "int rare = V && call == 44;
        for (int i = 0; i < 16; i++) reals[0][n == 2 && rare ? 15 - i : i] = (V ? 1.0000001f : 1) * (n == 1 && rare ? -i : i);
        if (n == 3) reals[0][0] = 1e6f + V, reals[0][5] *= !(V && call >= 44);";
    let keys = "params = { n = [1, 2, 3] }\ntolerance = 1e-4";
    let report = counted_with("reals[0] = payoff_output(PAYOFF_F32, 16);", body, keys, 1);
    assert_wrong(&report, &["after call 44,"; 3]);
}

#[test]
fn a_wrong_integer_is_found_after_many_harmless_differences() {
    let setup = "for (int i = 0; i < 8; i++) reals[i] = payoff_output(PAYOFF_F32, 1);
        out = payoff_output(PAYOFF_I32, 1);";
    let body = "for (int i = 0; i < 8; i++) *reals[i] = V && call == 400 * (i + 1) - 13 ? 1.0000001f : 1;
        *out = V && call == 3950;";
    let report = counted_with(setup, body, "params = { n = 1 }\ntolerance = 1e-4", 1);
    assert_wrong(&report, &["after call 3950,"]);
}

#[test]
fn a_write_beside_the_open_end_of_a_fenced_buffer_is_wrong() {
    let setup = r#"out = payoff_fenced("out", 4, 16, n == 1 ? PAYOFF_FENCE_AFTER : PAYOFF_FENCE_BEFORE);"#;
    let report = counted_with(setup, "if (V) out[n == 1 ? -1 : 16] = 1;", "params = { n = [1, 2] }", 1);
    assert_wrong(&report, &["before the start of input 0", "past the end of input 0"]);
}

#[test]
fn code_is_not_identical_because_its_sections_share_a_name() {
    let [before, after] = ["f", "g"].map(|callee| {
        format!(
            "__attribute__((noinline, used)) static long f(long n) {{ return n + 1; }}
            __attribute__((noinline, used)) static long g(long n) {{ return n * 7; }}
            long kernel(long n) {{ return {callee}(n); }}"
        )
    });
    let keys = "params = { n = 2 }\nflags = ['-ffunction-sections', '-fno-unique-section-names']";
    let counted = "[[target]]\nname = 'x86'\narch = 'x86_64'\nevidence = 'counted'";
    assert_wrong(&Project::new().duel_in_c(&before, &after, keys, counted).run(1, &[]), &["after call 0,"]);
}

#[test]
fn code_is_not_identical_if_the_linker_would_treat_it_differently() {
    for directives in [
        [".comm buffer, 8, 8", ".comm buffer, 4096, 8"],
        [".section .x, 'aM', @progbits, 4; .quad 1", ".section .x, 'aM', @progbits, 8; .quad 1"],
        [".section .x, 'aw', @progbits", ".section .x, 'aw', @init_array"],
        [
            ".section .x, 'aG', @progbits, f, comdat; .quad 1",
            ".section .x, 'aG', @progbits, g, comdat; .quad 1",
        ],
    ] {
        let [before, after] = directives.map(|directive| {
            format!(
                "__asm__({:?}); long kernel(long n) {{ return n; }}",
                directive.replace('\'', "\"") + "; .text"
            )
        });
        let report = Project::new().duel_in_c(&before, &after, "params = { n = 1 }", RISCV).run(0, &[]);
        assert_eq!(column(&report, "verdict"), ["same"], "{directives:?}");
    }
}

#[test]
fn a_float_model_that_flushes_denormals_reaches_the_link() {
    let project = Project::new();
    project
        .write("product.c", "float product(void) { volatile float a = 1e-30f, b = 1e-10f; return a * b; }");
    let sides = ["--base", "clang-22 -O2", "--head", "clang-22 -O2 -ffp-model=fast"];
    let compared = project.payoff(&[&["compare", "product.c", "--format", "json"][..], &sides].concat());
    assert_wrong(&compared.exits(1).json(), &["after call 0,"]);
}

#[test]
fn a_program_that_cannot_be_counted_is_still_checked() {
    let project = Project::new();
    let main = "#include <stdio.h>\n#include <unistd.h>\nint main(void) { if (!fork()) _exit(0); printf(\"%d\", V); }";
    project.write("main.c", main).write(
        "sweep.toml",
        format!(
            r#"name = "whole"
            variant = [{{ name = "base", flags = ["-DV=0"] }}, {{ name = "head", flags = ["-DV=1"] }}]
            program = [{{ name = "p", sources = ["main.c"] }}]
            {RISCV}"#
        ),
    );
    assert_wrong(&project.run(1, &[]), &["line 1 of its output"]);
}
