//! From a gain or a loss to a pass and a loop of the source.

use crate::support::{Project, RISCV, assert_contains};

fn compare(project: &Project, file: &str, [base, head]: [&str; 2]) {
    project
        .payoff(&["compare", file, "--base", base, "--head", head, "--target", "neon", "--param", "n=1024"])
        .exits(0);
}

#[test]
fn releases_that_spell_their_passes_differently_are_lined_up() {
    let project = Project::new();
    project.write("k.c", "void halve(int *a, int n) {\n  for (int i = 0; i < n; i++)\n    a[i] >>= 1;\n}");
    compare(&project, "k.c", ["clang-19 -O2", "clang-22 -O2 -fno-vectorize"]);
    let found = project.payoff(&["bisect"]).exits(0).stdout;
    assert_contains(&found, "loop-vectorize on halve");
    assert_contains(&found, "\n  loop: k.c:2 in halve\n");
}

#[test]
fn a_counted_gain_in_the_back_end_is_traced_to_its_loop_and_never_called_faster() {
    let project = Project::new();
    let source = "void add(int *a, int *b, int n) {\n  a[0] = 0;\n#pragma clang loop vectorize(disable) interleave(disable)\n\
                  for (int i = 0; i < n; i++) a[i] += b[i];\n}";
    project.write("k.c", source);
    let head =
        ["--base", "-O2 -mllvm -disable-lsr", "--head", "-O2", "--target", "rvv-256", "--param", "n=1024"];
    project.payoff(&[&["compare", "k.c"][..], &head].concat()).exits(0);
    let ran = project.payoff(&["bisect"]).exits(0);
    assert_contains(&ran.stderr, "executes fewer instructions");
    assert_contains(&ran.stdout, "cause: Loop Strength Reduction on a loop of add");
    assert_contains(&ran.stdout, "\n  loop: k.c:4 in add\n");
    let all = ran.stdout + &ran.stderr;
    assert!(["faster", "speedup", "culprit"].iter().all(|word| !all.contains(word)), "{all}");
}

/// The vectorizer takes all three loops of `work`, of which the one at line 7 runs by far the most.
const WORK: &str = "int a[4096], b[4096];
__attribute__((noinline)) int work(int n) {
  int sum = 0;
  for (int i = 0; i < n / 8; i++)
    a[i] = i * n;
  for (int round = 0; round < n / 64; round++)
    for (int i = 0; i < n; i++)
      b[i] += a[i] ^ round;
  for (int i = 0; i < n / 8; i++)
    sum += b[i];
  return sum;
}";

const MAIN: &str = "#include <stdio.h>
int work(int), c[64];
int main(int count, char **words) {
  for (int i = 0; i < 64 * count; i++) c[i] += i;
  printf(\"%d\\n\", work(4096 * count) + c[count]);
}";

fn bisect_program(flags: &str, [base, head]: [&str; 2]) -> String {
    let project = Project::new();
    project.write("src/work.c", WORK).write("src/main.c", MAIN).write(
        "sweep.toml",
        format!(
            r#"name = "p"
            program = [{{ name = "p", sources = ["src/main.c", "src/work.c"], flags = [{flags}] }}]
            variant = [{{ name = "base", flags = [{base}] }}, {{ name = "head", flags = [{head}] }}]
            {RISCV}"#
        ),
    );
    project.run(0, &[]);
    project.payoff(&["bisect"]).exits(0).stdout
}

const HOT_LOOP: &str = "\n  loop: src/work.c:7 in work, with ";

#[test]
fn of_the_loops_that_a_pass_changed_the_one_whose_cost_moved_is_named() {
    let found = bisect_program(r#""-O2""#, [r#""-fno-vectorize""#, ""]);
    assert_contains(&found, "in src/work.c\ncause: loop-vectorize on work");
    assert_contains(&found, HOT_LOOP);
}

#[test]
fn a_loss_at_link_time_is_traced_to_its_loop() {
    let found = bisect_program(r#""-O2", "-flto=thin""#, ["", r#""-mllvm", "-force-vector-width=1""#]);
    assert_contains(&found, "at link time\nculprit: ");
    assert_contains(&found, "loop-vectorize on work");
    assert_contains(&found, HOT_LOOP);
}
