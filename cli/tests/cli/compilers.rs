//! Compilers other than the system's clang, and commands as people spell them.

use serde_json::Value;

use crate::support::{Project, Ran, assert_contains, column, require};

const TWICE: &str = "void twice(int *values, int n) { for (int i = 0; i < n; i++) values[i] *= 2; }";

fn compare(project: &Project, file: &str, [base, head]: [&str; 2], more: &[&str]) -> Ran {
    let usual = ["compare", file, "--base", base, "--head", head, "--format", "json"];
    project.payoff(&[&usual, more].concat())
}

/// Each comparison's target and verdict.
fn verdicts(report: &Value) -> String {
    let pairs = column(report, "target").into_iter().zip(column(report, "verdict"));
    Vec::from_iter(pairs.map(|(target, verdict)| format!("{target} {verdict}").replace('"', ""))).join(", ")
}

fn artifact(project: &Project, variant: &str, kind: &str) -> Ran {
    project.payoff(&["show", "--variant", variant, "--artifact", kind])
}

#[test]
fn a_command_chooses_its_compiler_and_its_target() {
    let project = Project::new();
    require("riscv64-linux-gnu-gcc");
    project.write("twice.c", TWICE).write("twice.cpp", TWICE);
    for (file, sides, expected) in [
        (
            "twice.cpp",
            ["clang++-19 -O1 -S -o - twice.cpp", "clang++-22 -O2 -target aarch64-linux-gnu"],
            "neon faster",
        ),
        ("twice.c", ["clang-22 -O0", "riscv64-linux-gnu-gcc -O2"], "rv64gc faster"),
        ("twice.c", ["-O2 -mcpu=neoverse-v1", "-O1 -mcpu=neoverse-v1"], "sve-256 slower, neoverse-v1 slower"),
    ] {
        let report = compare(&project, file, sides, &["--param", "n=999"]).exits(0).json();
        assert_eq!(verdicts(&report), expected, "{sides:?}");
    }
}

#[test]
fn gcc_is_a_baseline_with_assembly_and_a_mix_and_says_what_needs_llvm() {
    let project = Project::new();
    require("aarch64-linux-gnu-gcc");
    project.write("twice.c", TWICE);
    let sides = ["gcc -O2 -fno-tree-loop-vectorize", "clang-22 -O2"];
    let ran = compare(&project, "twice.c", sides, &["--target", "neon", "--param", "n=999"]).exits(0);
    assert_eq!(verdicts(&ran.json()), "neon faster");
    assert!(column(&ran.json(), "mix")[0].as_object().is_some_and(|mix| !mix.is_empty()));
    assert_contains(&artifact(&project, "base", "asm").exits(0).stdout, "GCC: ");
    assert_contains(&artifact(&project, "base", "remarks").exits(2).stderr, "by gcc version");
    assert_contains(&project.payoff(&["bisect"]).exits(2).stderr, "a search of passes needs clang");
}

#[test]
fn gcc_builds_programs_in_each_of_its_languages_but_not_under_lto() {
    let project = Project::new();
    require("gfortran");
    project
        .write("main.c", "long sum(long);\nint main(void) { return sum(9999) != 49985001; }")
        .write(
            "sum.cpp",
            "#include <vector>\nextern \"C\" long sum(long n) { std::vector<long> all(n); long total = 0;\n\
             for (long i = 0; i < n; i++) total += all[i] = i; return total; }",
        )
        .write("main.f90", "integer :: i, s\ns = 0\ndo i = 1, 99999\ns = ieor(s, i * 3)\nend do\nprint '(i0)', s\nend")
        .write(
            "sweep.toml",
            "name = 'gcc'\ntarget = [{ name = 'x86-64' }]\n\
             program = [{ name = 'mixed', sources = ['main.c', 'sum.cpp'] }, { name = 'fortran', sources = ['main.f90'] }]\n\
             variant = [{ name = 'base', toolchain = 'g++' }, { name = 'fast', toolchain = 'gfortran', flags = ['-O2'] },\n\
             { name = 'lto', toolchain = 'gcc', flags = ['-flto'] }]",
        );
    let report = project.run(1, &[]);
    assert_eq!(column(&report, "verdict"), ["faster", "failed"].repeat(2));
    assert_contains(&column(&report, "error")[1].to_string(), "GCC's link-time optimizer");
}

#[test]
fn gfortran_and_flang_share_a_driver_for_a_modules_procedure() {
    let project = Project::new();
    project.write(
        "scale.f90",
        "module work\ncontains\nsubroutine scale(n, x)\ninteger :: n\nreal :: x(n)\nx = 2 * x\nend subroutine\nend module",
    );
    let more = ["--target", "x86-64", "--param", "n=999"];
    let report = compare(&project, "scale.f90", ["gfortran -O0", "flang-22 -O2"], &more).exits(0).json();
    assert_eq!(verdicts(&report), "x86-64 faster");
}

#[test]
fn a_clang_in_a_tree_of_its_own_keeps_its_configuration_and_needs_no_lld() {
    let project = Project::new();
    let tree = "mkdir -p build/bin build/lib/clang/22 && cp \"$(llvm-config-22 --bindir)/clang\" build/bin && \
                ln -s \"$(clang-22 -print-resource-dir)/include\" build/lib/clang/22 && \
                echo -DFACTOR=2 -Wl,-rpath,/lib > \"build/bin/$(clang-22 -dumpmachine).cfg\"";
    project.shell(tree).exits(0);
    project.write("twice.c", TWICE.replace("*= 2", "*= FACTOR"));
    let more = ["--target", "x86-64,native", "--param", "n=999"];
    let report = compare(&project, "twice.c", ["./build -O0", "./build -O2"], &more).exits(0).json();
    assert_eq!(verdicts(&report), "x86-64 faster, native faster");
}

#[test]
fn a_switch_of_clangs_pipeline_reaches_the_link_time_optimizer() {
    let project = Project::new();
    project.write("twice.c", TWICE);
    for lto in ["-O2 -flto", "-O2 -flto=thin"] {
        let sides = [lto, &format!("{lto} -fno-vectorize")];
        let report = compare(&project, "twice.c", sides, &["--target", "neon", "--param", "n=999"]).exits(0);
        assert_eq!(verdicts(&report.json()), "neon slower", "{lto}");
    }
}
