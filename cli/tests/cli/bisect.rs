//! From a slower or wrong comparison to its cause.

use std::fs;

use crate::support::{Project, RISCV, assert_contains, chain, require};

const SUM: &str = "int sum(const int *a, const int *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] - b[i]; return s; }";

fn plant(project: &Project, fault: &str) -> String {
    require("llvm-config-22");
    project.write("planted.cpp", include_str!("planted.cpp"));
    let build = format!(
        "clang++-22 $(llvm-config-22 --cxxflags) -DFAULT={fault} -shared -fPIC planted.cpp -o planted.so"
    );
    project.shell(&build).exits(0);
    "-fpass-plugin=./planted.so".to_owned()
}

fn compare(project: &Project, head: &str, target: &str, code: i32) {
    let head = format!("-O2 {head}");
    project
        .payoff(&[
            "compare", "sum.c", "--base", "-O2", "--head", &head, "--target", target, "--param", "n=2000",
        ])
        .exits(code);
}

#[test]
fn a_planted_slowdown_is_traced_to_its_pass() {
    let project = Project::new();
    project.write("sum.c", SUM);
    compare(&project, &plant(&project, "RepeatedLoads"), "rvv-256", 0);
    let found = project.payoff(&["bisect"]).exits(0).stdout;
    assert_contains(&found, "culprit: RepeatedLoads on sum");
    assert_eq!(project.payoff(&["show", "latest", "--format", "json"]).json()["sweep"], 1);
}

#[test]
fn a_planted_miscompile_is_traced_to_its_source_and_pass_in_a_program() {
    let project = Project::new();
    project.write("sum.c", SUM).write("pad.c", "int pad(int x) { return x + PAD - PAD * PAD; }").write(
        "main.c",
        "#include <stdio.h>\nint sum(const int *, const int *, int);\nint a[] = {5, 7}, b[] = {1, 1};\nint main(void) { printf(\"%d\\n\", sum(a, b, 2)); }",
    );
    let plugin = plant(&project, "SwappedOperands");
    project.write(
        "sweep.toml",
        format!(
            r#"name = "p"
            program = [{{ name = "p", sources = ["main.c", "pad.c", "sum.c"], flags = ["-O2"] }}]
            variant = [{{ name = "stock", flags = ["-DPAD=1"] }}, {{ name = "patched", flags = ["-DPAD=2", "{plugin}"] }}]
            {RISCV}"#
        ),
    );
    project.run(1, &[]);
    let found = project.payoff(&["bisect", "latest", "--passes"]).exits(0).stdout;
    assert_contains(&found, "in sum.c\nculprit: SwappedOperands on sum");
    assert!(
        ["\n-  %add = sub i32 %sub, %1", "\n+  %add = sub i32 %1, %sub"]
            .iter()
            .all(|line| found.contains(line)),
        "{found}"
    );
}

#[test]
fn a_pass_that_only_the_baseline_gains_from_is_named_in_either_half_of_the_compiler() {
    let project = Project::new();
    project.write("sum.c", SUM);
    compare(&project, "-fno-vectorize", "rvv-256", 0);
    assert_contains(
        &project.payoff(&["bisect"]).exits(0).stdout,
        "the variant misses what this does for the baseline: loop-vectorize on sum",
    );
    project.write("sum.c", "void sum(long *a, long *b, int n) { \n#pragma clang loop vectorize(disable)\nfor (int i = 0; i < n; i++) a[i] += b[i]; }");
    compare(&project, "-mllvm -disable-lsr", "rvv-256", 0);
    assert_contains(
        &project.payoff(&["bisect"]).exits(0).stdout,
        "for the baseline: Loop Strength Reduction",
    );
}

/// A sweep that is slower with `STEPS` at 200 than at its default of 100.
fn stepping() -> Project {
    let project = Project::new();
    let kernel = format!("#ifndef STEPS\n#define STEPS 100\n#endif\n{}", chain("STEPS"));
    project.write("k.c", kernel).write(
        "sweep.toml",
        format!(
            r#"name = "steps"
            kernel = [{{ name = "k", source = "k.c", driver = "driver.c", flags = ["-O2"], params = {{ n = 1 }} }}]
            variant = [{{ name = "old" }}, {{ name = "new", toolchain = "./cc4" }}]
            {RISCV}"#
        ),
    );
    let script = r#"n=0; for steps in 100 100 104 200 200; do printf '#!/bin/sh\nexec clang-22 -DSTEPS=%s "$@"\n' $steps >cc$n; chmod +x cc$n; n=$((n+1)); done"#;
    project.shell(script).exits(0);
    project.run(0, &[]);
    project
}

#[test]
fn a_list_of_toolchains_is_searched_past_a_small_loss() {
    let project = stepping();
    let found = project.payoff(&["bisect", "--toolchains", "./cc0,./cc1,./cc2,./cc3,./cc4"]).exits(0).stdout;
    assert_contains(&found, "culprit: ./cc3\n");
    assert!(
        found.lines().any(|line| line.starts_with('+') && line.contains("icmp") && line.contains("200")),
        "{found}"
    );
    assert_contains(
        &project.payoff(&["bisect", "--toolchains", "./cc0,./cc1"]).exits(2).stderr,
        "the verdict is identical",
    );
}

#[test]
fn a_git_search_skips_what_does_not_build_and_resumes() {
    require("git");
    let project = stepping();
    let history = "git init -q llvm && cd llvm && n=0 && for cc in 0 0 0 1 broken 1 3 3 4; do \
                   rm -f cc; cp ../cc$cc cc; echo $n >n; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm \"change $n\"; n=$((n+1)); done";
    project.shell(history).exits(0);
    let log = project.path("built").display().to_string();
    // The fourth build is killed, once.
    let build = format!("cat n >>'{log}'; [ $(wc -l <'{log}') = 4 ] && kill -9 $$; cp cc clang");
    let search = |range| {
        project.payoff(&["bisect", "--git", "llvm", "--range", range, "--build", &build, "--clang", "clang"])
    };
    let first = search("HEAD~8..HEAD").exits(2).stderr;
    assert_contains(&first, "change 4: skipped (it does not build");
    assert_contains(&first, "the same command resumes");
    let found = search("HEAD~8..HEAD").exits(0).stdout;
    assert!(found.lines().any(|line| line.starts_with("culprit: ") && line.ends_with("change 6")), "{found}");
    let built = fs::read_to_string(project.path("built")).unwrap();
    assert_eq!(["0", "4", "8"].map(|commit| built.matches(commit).count()), [1; 3], "{built}");
    assert_eq!(
        project.shell("git -C llvm status --short; git -C llvm log -1 --format=%s").stdout,
        "change 8\n"
    );
}
