//! Code as bug reports have it. Where the sides differ, `V` is 0 in one and 1 in the other, and stands for a miscompile.

use serde_json::Value;

use crate::support::{Project, Ran, assert_contains, column, number, require};

fn compare(file: &str, code: &str, [base, head]: [&str; 2], more: &[&str]) -> Ran {
    let project = Project::new();
    project.write(file, code);
    let usual = ["compare", file, "--base", base, "--head", head, "--format", "json"];
    project.payoff(&[&usual, more].concat())
}

fn of_kernel<'a>(report: &'a Value, kernel: &str) -> Vec<&'a Value> {
    let all = report["comparisons"].as_array().unwrap().iter().filter(|each| each["kernel"] == kernel);
    Some(Vec::from_iter(all))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| panic!("no {kernel} in {report}"))
}

#[track_caller]
fn assert_all_wrong(report: &Value, expected: &[(&str, &str)]) {
    for (kernel, named) in expected {
        let comparison = of_kernel(report, kernel)[0];
        assert_eq!(comparison["verdict"], "wrong", "{kernel}: {}", comparison["error"]);
        assert_contains(comparison["error"].as_str().unwrap(), named);
    }
}

#[test]
fn whatever_a_function_can_write_is_checked() {
    let code = r#"
        int totals[8];
        static short hidden[8];
        struct Mixed { char tag; double weight; unsigned flag : 3; };
        void take(long);
        void look(const int *);
        void global(int n) { totals[n & 7] = V; }
        void in_static(int n) { hidden[n & 7] = V; }
        struct Mixed result(int n) { return (struct Mixed){1, n, 2 + V}; }
        void argument(int n) { take(n + V); }
        void local(int n) { int pair[2] = {n, V}; look(pair); }
        void printing(int n) { printf("%d\n", n + V); }
        int rare_value(int x) { return x == -2147483647 - 1 ? V : 7; }
        int unchanged(int n) { return n; }
    "#;
    let ran =
        compare("k.c", code, ["-O2 -DV=0", "-O2 -DV=1"], &["--param", "n=5", "--target", "rvv-128"]).exits(1);
    assert_contains(&ran.stderr, "supplied <stdio.h>");
    assert_contains(&ran.stderr, "so left out: unchanged");
    assert_contains(&ran.stderr, "take is stubbed");
    assert_all_wrong(
        &ran.json(),
        &[
            ("global", "`totals`"),
            ("in_static", "`hidden`"),
            ("result", "`returned.flag`"),
            ("argument", "`the calls of take`"),
            ("local", "`the calls of look`"),
            ("printing", "`stdout`"),
            ("rare_value", "in an extra call with x=-2147483648"),
        ],
    );
}

#[test]
#[ignore = "it builds several functions or Fortran, which is slow"]
fn containers_and_vectors_are_passed_and_returned() {
    let code = r"
        typedef short Lanes __attribute__((vector_size(16)));
        std::pair<float, long> pair(std::span<const int> all, std::string_view text) {
          return {all.back(), text.size() == all.size() && text[0] >= 'a' ? V : 0};
        }
        Lanes lanes(Lanes a, Lanes b) { a[7] = b[0] ^ V; return a; }
        void grows(std::vector<double> &all) { all.push_back(all[0] + V); }
        std::string text(const std::string &word) { return word + char('a' + V); }
    ";
    let ran =
        compare("k.cpp", code, ["-O1 -DV=0", "-O1 -DV=1"], &["--param", "length=5", "--target", "neon"])
            .exits(1);
    let expected =
        [("pair", "`returned.second`"), ("lanes", "[7]"), ("grows", "[5] is"), ("text", "[5] is 98")];
    assert_all_wrong(&ran.json(), &expected);
}

#[test]
#[ignore = "it builds several functions or Fortran, which is slow"]
fn padding_rounding_and_undefined_results_are_no_miscompile() {
    let code = r"
        struct Item { char tag; float weight; };
        void fetch(int *);
        void mixed(struct Item *items, int n) {
          struct Item made;
          __builtin_memset(&made, V, sizeof made);
          made.tag = 1, made.weight = 1 + V * 2e-7f;
          while (n--) items[n] = made;
        }
        int overflows(int x) { return x + 1 > x; }
        int unset(int x) { int y; if (x > 0) y = x; return y; }
        int fetches(void) { int x; fetch(&x); return x; }
    ";
    let sides = ["-O0 -DV=0", "-O2 -DV=1 -ffast-math"];
    let ran = compare("k.c", code, sides, &["--param", "n=9", "--target", "rvv-128"]).exits(0);
    assert_contains(&ran.stderr, "fetch fills in what its argument 1 points at");
    assert_eq!(column(&ran.json(), "verdict"), ["faster"; 4]);
}

#[test]
fn inputs_are_fitted_to_the_code() {
    let code = r"
        int table[100];
        struct Row { float *cells; int count; };
        long until(const int *stop, int n) { long i = 0; while (i < n && !stop[i]) i++; return i; }
        void triples(int *out, int n) { for (int i = 0; i < 3 * n; i++) out[i] = i; }
        void quads(int *out, int n) { for (int i = 0; i < n; i += 4) out[i + 3] = i; }
        void behind(int *out, const int *in, int n) { while (n--) out[n] = in[n - 2]; }
        void eights(int *out, int n) { if (n % 8) __builtin_trap(); while (n--) out[n] = 1; }
        void bounded(int n) { while (n--) table[n] = 1; }
        void unnamed(int *out, long k) { while (k--) out[2 * k] = 1; }
        void row(struct Row *r) { for (int i = 0; i < r->count; i++) r->cells[i] *= 2; }
        void insists(int *out, int n) { if (n < 1500) __builtin_trap(); while (n--) out[n] = 1; }
        int between(const int *p, const int *q) { int odd = 0; while (p != q) odd += *p++ & 1; return odd; }
    ";
    let ran = compare("k.c", code, ["-O0", "-O2"], &["--dry-run", "--save"]).exits(0);
    for assumed in [
        "stop[n]: all 0",
        "out[3 * n]",
        "out[n + 3]",
        "in[n], with 2 before it",
        "n: 8, 32, 96, 256, 1024, 4096",
        "n: searched from 1 to 100",
        "k: searched from 1 to 4096\n  out[2 * k]",
        "r_cells[r_count]",
        "n: searched from 2048 to 4096",
        "q: the end of p",
    ] {
        assert_contains(&ran.stderr, assumed);
    }
}

#[test]
fn a_dry_run_does_not_run_the_code() {
    let project = Project::new();
    let trace = tempfile::tempdir().unwrap();
    let trace = trace.path().join("ran");
    let code = format!(
        r#"int f(int *a) {{ fclose(fopen("{}", "w")); return *a; }} int main() {{ return f(&(int){{0}}); }}"#,
        trace.display()
    );
    let ran = project.write("k.c", &code).payoff(&[
        "compare",
        "k.c",
        "--base",
        "-O0",
        "--head",
        "-O2",
        "--dry-run",
    ]);
    assert_contains(&ran.exits(0).stderr, "no input was tried beforehand: nothing is to run");
    assert!(!trace.exists());
}

#[test]
fn memory_that_a_function_hands_out_is_checked() {
    let code = r"
        struct Node { char tag; struct Node *next; };
        void look(const int *);
        struct Node *list(int n) {
          struct Node *first = 0;
          while (n--) {
            struct Node *node = malloc(sizeof *node);
            node->tag = n == 3 ? V : n, node->next = first, first = node;
          }
          return first;
        }
        void stored(long **out, int n) { *out = calloc(n, sizeof **out); (*out)[n - 1] = V; }
        void own_static(int n) { static int kept[8] = {1,
          2}; kept[n & 7] = V; look(kept); }
        void *untyped(int n) { return memset(malloc(n), V, n); }
        short *alike(int n) {
          void *volatile spare = malloc(24 + 99 * V);
          short *all = realloc(malloc(2), 2 * n + 64);
          free(spare);
          while (n--) all[n] = n;
          return all;
        }
    ";
    let report = compare("k.c", code, ["-O2 -DV=0", "-O2 -DV=1"], &["--param", "n=5", "--target", "rvv-128"])
        .exits(1)
        .json();
    let heap = "`the memory that it allocates`";
    assert_all_wrong(
        &report,
        &[("list", heap), ("stored", heap), ("untyped", heap), ("own_static", "`kept`")],
    );
    assert!(number(&of_kernel(&report, "alike")[0]["speedup"]) > 0.5);
}

#[test]
fn an_undefined_value_is_no_miscompile_and_an_unchanged_function_is_left_out() {
    let code = "
define <4 x i32> @open(<4 x i32> %a) {
  %slot = alloca <4 x i32>
  store <4 x i32> %a, ptr %slot
  %again = load <4 x i32>, ptr %slot
  %moved = shufflevector <4 x i32> %again, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  ret <4 x i32> %moved
}
define i32 @either(i32 %x) {
  %low = icmp ult i32 undef, %x
  br i1 %low, label %set, label %done
set:
  br label %done
done:
  %value = phi i32 [ undef, %0 ], [ 7, %set ]
  %sum = xor i32 %value, undef
  ret i32 %sum
}
define <4 x i32> @splat(i32 %x) {
  %one = insertelement <4 x i32> poison, i32 %x, i64 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  ret <4 x i32> %all
}";
    let ran = compare("k.ll", code, ["opt-22 -passes=verify", "opt-22 -O2"], &["--target", "neon"]).exits(0);
    assert_contains(&ran.stderr, "`result` is not checked: it depends on");
    assert_contains(&ran.stderr, "`returned` is not checked: it depends on");
    assert_contains(&ran.stderr, "so left out: splat");
}

#[test]
fn a_large_array_is_restored_and_one_that_only_a_stub_gets_is_left_alone() {
    let code = r"
        #if V
        int table[40000] = {1}, only_shown[40000] = {2};
        #else
        int only_shown[40000] = {2}, table[40000] = {1};
        #endif
        void look(int *, int *);
        void middle(int n) { if (table[20000 + n]++ || table[0] != 1) __builtin_trap(); look(table, only_shown); }
    ";
    let ran = compare("k.c", code, ["-O0 -DV=0", "-O2 -DV=1"], &["--param", "n=5", "--target", "rvv-128"]);
    assert!(ran.stderr.contains("table[40000]") && !ran.stderr.contains("only_shown"), "{}", ran.stderr);
    assert_eq!(column(&ran.exits(0).json(), "verdict"), ["faster"]);
}

#[test]
fn code_that_never_ran_gets_no_verdict_on_its_speed() {
    let code = r"
        static int never(int x) { return x * 0; }
        __attribute__((noinline)) static int cold(int x) { return x + V; }
        int idle(const int *a, int n) { int s = 0; for (int i = 0; i < n && never(*a); i++) s += a[i] / (7 + V); return s; }
        int elsewhere(int x) { return never(x) ? cold(x) : x; }
    ";
    let report =
        compare("k.c", code, ["-O0 -DV=0", "-O0 -DV=1"], &["--param", "n=64", "--target", "rvv-128"])
            .exits(0)
            .json();
    for (kernel, reason) in [("idle", "no loop ran"), ("elsewhere", "the changed code never ran")] {
        let comparison = of_kernel(&report, kernel)[0];
        assert_eq!((&comparison["verdict"], &comparison["speedup"]), (&"inconclusive".into(), &Value::Null));
        assert_contains(comparison["notes"][0].as_str().unwrap(), reason);
    }
}

#[test]
fn a_void_main_has_no_exit_status_to_compare() {
    let code = "volatile int cell = 9; void main() { cell += V; cell -= V; }";
    let ran = compare("k.c", code, ["-O2 -DV=0", "-O2 -DV=1"], &["--dry-run"]).exits(0);
    assert!(ran.stderr.contains("calling main") && !ran.stderr.contains("as a program"), "{}", ran.stderr);
}

#[test]
fn a_main_is_run_as_a_program_beside_the_functions() {
    let code = r#"
        static long sum(const int *a, int n) { long s = 0; while (n--) s += a[n]; return s; }
        main() { int a[] = {1, 2, V}; printf("%ld\n", sum(a, 3)); return 3; }
    "#;
    let ran = compare("k.c", code, ["-O0 -DV=0", "-O2 -DV=1"], &["--param", "n=300", "--target", "rvv-128"])
        .exits(1);
    let report = ran.json();
    assert_contains(&ran.stderr, "it must exit with 3");
    assert!(number(&of_kernel(&report, "sum")[0]["speedup"]) > 2.0);
    assert_eq!(of_kernel(&report, "main")[0]["verdict"], "wrong");
}

#[test]
#[ignore = "it builds several functions or Fortran, which is slow"]
fn rust_takes_and_gives_structs_enums_and_vectors() {
    let code = r#"
const V: u8 = cfg!(changed) as u8;
pub struct Point { x: f32, y: f32 }
pub struct Item { tag: u8, weight: u32 }
pub enum Step { Stay, By(i8), To { item: Item } }
impl Item {
    pub fn grow(&mut self, n: u32) { self.weight = self.weight.wrapping_add(n + V as u32); }
}
pub fn next(step: &Step) -> Option<Step> {
    match step { Step::To { item } => Some(Step::By((item.tag ^ V) as i8)), Step::By(_) => None, _ => Some(Step::Stay) }
}
pub fn lifted(mut all: Vec<Point>) -> Vec<Point> { all.push(Point { x: all[0].y, y: V.into() }); all }
pub extern "C" fn pushed(all: &mut Vec<u16>) { all.push(V.into()); }
pub fn boxed(item: Box<Item>) -> u8 { item.tag }
"#;
    let more = ["--param", "n=5", "--param", "length=5", "--target", "x86-64"];
    let ran = compare("k.rs", code, ["rustc -O", "rustc -O --cfg changed"], &more).exits(1);
    assert_contains(&ran.stderr, "`boxed`: cannot make up `item`");
    assert!(!ran.stderr.contains("crashed") && !ran.stderr.contains("no input was tried"), "{}", ran.stderr);
    let expected = [
        ("grow", "`self.weight`"),
        ("next", "`returned.Some.0.By.0`"),
        ("lifted", "`returned.y`"),
        ("pushed", "[5] is 1"),
    ];
    assert_all_wrong(&ran.json(), &expected);
}

#[test]
#[ignore = "it builds several functions or Fortran, which is slow"]
fn an_assumed_shape_gets_a_descriptor() {
    require("flang-22");
    let code = "subroutine f(a)\nreal :: a(:, :)\nif (size(a, 1) /= 6 .or. size(a, 2) /= 6) stop 1\na(6, 6) = V\nend\n";
    let report = compare("k.F90", code, ["-O2 -DV=0", "-O2 -DV=1"], &["--param", "length=6"]).exits(1).json();
    assert_all_wrong(&report, &[("f", "[35] is 1.0")]);
}
