//! From a bare function to a verdict.

use serde_json::Value;

use crate::support::{Project, Ran, assert_contains, column, number, require};

fn compare(project: &Project, file: &str, more: &[&str]) -> Ran {
    let usual = ["compare", file, "--base", "-O0", "--head", "-O2", "--format", "json"];
    project.payoff(&[&usual, more].concat())
}

fn all_faster(report: &Value) -> bool {
    let verdicts = column(report, "verdict");
    !verdicts.is_empty() && verdicts.iter().all(|verdict| *verdict == "faster")
}

#[test]
fn functions_of_many_shapes_need_no_driver() {
    let project = Project::new();
    for (file, code, points, assumed) in [
        (
            "axpy.c",
            "void f(int n, float a, const float *x, float *y) { for (int i = 0; i < n; i++) y[i] += a * x[i]; }",
            "n=99",
            "y[n]: uniform from 1 to 100; restored before each call",
        ),
        (
            "gather.c",
            "void f(long *out, long *in, int *idx, long len) { for (long i = 0; i < len; i++) out[i] = in[idx[i]]; }",
            "len=9",
            "idx[len]: uniform from 0 to len - 1; read",
        ),
        (
            "string.c",
            "const char *f(const char *s, char c) { while (*s && *s != c) s++; return s; }",
            "length=99",
            "s[length + 1]: uniform from 97 to 122, then a zero",
        ),
        (
            "histogram.c",
            "#define BINS 256\nvoid f(const unsigned char *data, int size, int counts[static BINS]) { while (size--) counts[data[size]]++; }",
            "size=9",
            "counts[256]",
        ),
        (
            "matrix.c",
            "double f(int n, double a[n][n]) { double t = 0; for (int i = 0; i < n; i++) t += a[i][n - 1 - i]; return t; }",
            "n=30",
            "a[n * n]",
        ),
        (
            "pairs.c",
            "int f(short *a, int na, short *b, int b_len) { int k = 0; while (na--) for (int j = 0; j < b_len; j++) k += a[na] == b[j]; return k; }",
            "na=9",
            "b[b_len]",
        ),
        (
            "range.c",
            "void f(int *first, int *last) { while (first < --last) { int t = *first; *first++ = *last; *last = t; } }",
            "length=99",
            "last: the end of first",
        ),
        (
            "points.cpp",
            "struct P { float x, y; }; namespace q { void f(const P *p, unsigned count, float &sum) { while (count--) sum += p[count].x * p[count].y; } }",
            "count=99",
            "sum[1]",
        ),
    ] {
        project.write(file, code);
        let ran = compare(&project, file, &["--target", "rvv-256", "--param", points]).exits(0);
        assert_contains(&ran.stderr, assumed);
        assert!(all_faster(&ran.json()), "{file}: {}", ran.stdout);
    }
}

#[test]
fn every_call_finds_its_array_restored() {
    let project = Project::new();
    project
        .write("k.c", "void f(int *a, int n) { while (n--) { if (a[n] <= 0) __builtin_trap(); a[n] = 0; } }");
    for flags in [&[][..], &["--fresh"]] {
        let flags = [&["--target", "native,rvv-128", "--param", "n=40,5000"], flags].concat();
        let ran = compare(&project, "k.c", &flags).exits(0);
        assert!(all_faster(&ran.json()), "{}", ran.stdout);
    }
}

#[test]
fn fortran_goes_through_flang_and_its_runtime() {
    require("flang-22");
    let project = Project::new();
    project.write(
        "scale.f90",
        "module m\ncontains\nsubroutine scale(n, a, x, y)\ninteger :: n\nreal :: a, x(n), y(n)\ny = a * x + sum(x)\nend subroutine\nend module\n",
    );
    assert!(all_faster(&compare(&project, "scale.f90", &["--param", "n=500"]).exits(0).json()));
    assert!(!project.path("m.mod").exists());
}

#[test]
fn a_length_that_is_given_too_short_meets_a_guard_page() {
    let project = Project::new();
    project.write(
        "next.c",
        "int f(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i + 1]; return s; }",
    );
    for target in ["native", "rvv-128"] {
        let ran =
            compare(&project, "next.c", &["--param", "n=7", "--length", "a=n", "--target", target]).exits(1);
        assert_contains(&ran.stdout, "`a` has a length of 7, and the kernel reached element 7");
        assert_contains(&ran.stderr, "--length 'a=...'");
    }
}

#[test]
fn what_cannot_be_inferred_is_asked_for_by_name() {
    let project = Project::new();
    for (code, flags, message) in [
        (
            "int f(int *table, int key) { return table[key]; }",
            &["--no-run"][..],
            "cannot tell how long `table` is",
        ),
        ("int f(_BitInt(7) x) { return x; }", &[], "cannot make up `x`: it involves"),
        ("int f(void) { return 1; }", &["--function", "g"], "unknown function `g`"),
        ("int x;", &[], "defines no function"),
        ("int f(int *a, int n) { return *a; }", &["--range", "b=1..2"], "unknown array `b`"),
        ("int f(int *a, int n) { return *a; }", &["--length", "a=m"], "unknown scalar `m`"),
        ("int f(int *a, int n) { return *a; }", &["--length", "a=n;exit(0)"], "is not arithmetic"),
        ("int f(signed char n) { return n; }", &["--param", "n=200"], "200 does not fit its type"),
    ] {
        project.write("k.c", code);
        assert_contains(&compare(&project, "k.c", flags).exits(2).stderr, message);
    }
}

#[test]
fn the_distribution_and_range_shape_the_data_and_a_saved_sweep_runs() {
    let project = Project::new();
    project.write(
        "run.c",
        "int f(int *a, int n) { int i = 1; while (i < n && a[i] >= a[i - 1]) i++; return i; }",
    );
    let cost = |more: &[&str]| {
        let flags = [&["--target", "rvv-128", "--param", "n=100", "--range", "a=-500..500"], more].concat();
        number(&compare(&project, "run.c", &flags).exits(0).json()["comparisons"][0]["value"])
    };
    let (sorted, reversed) =
        (cost(&["--distribution", "a=sorted", "--save"]), cost(&["--distribution", "a=descending"]));
    assert!(sorted > 300.0 && reversed < 50.0, "{sorted} {reversed}");
    let again = project.payoff(&["run", "run.toml", "--format", "json"]).exits(0).json();
    assert_eq!(again["comparisons"][0]["value"], sorted);
    assert_contains(&compare(&project, "run.c", &["--save"]).exits(2).stderr, "run.toml already exists");
}

#[test]
fn a_changed_result_is_wrong() {
    let project = Project::new();
    project.write("k.c", "void f(int *out, int n) { while (n--) out[n] = N; }");
    let args = [
        "compare",
        "k.c",
        "--base",
        "-DN=1",
        "--head",
        "clang-22 -DN=2",
        "--param",
        "n=3",
        "--format",
        "json",
    ];
    assert_eq!(column(&project.payoff(&args).exits(1).json(), "verdict"), ["wrong"]);
}

#[test]
fn a_returned_pointer_is_compared_by_its_array_or_else_refused() {
    let project = Project::new();
    let outside = "returned a pointer outside its arguments";
    for (pointer, verdict, message) in [
        ("V ? a : b", "wrong", "[1] is 1, and the baseline's is 2"),
        ("V ? a : 0", "wrong", "[0] is 0, and the baseline's is -1"),
        ("table + V", "wrong", "[0] is 4, and the baseline's is 0"),
        ("V ? __builtin_malloc(4) : a", "failed", outside),
    ] {
        project.write(
            "k.c",
            format!("static int table[2]; int *f(int *a, int *b, int n) {{ return {pointer}; }}"),
        );
        let sides = ["compare", "k.c", "--base", "-DV=0", "--head", "-DV=1"];
        let rest = ["--param", "n=3", "--target", "rvv-128", "--format", "json"];
        let report = project.payoff(&[sides, rest].concat()).exits(1).json();
        assert_eq!(column(&report, "verdict"), [verdict], "{pointer}");
        assert_contains(column(&report, "error")[0].as_str().unwrap(), message);
    }
}
