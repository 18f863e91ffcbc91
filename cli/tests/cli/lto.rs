//! Link-time optimization, and programs that a profile guides. The evidence is counted, so the figures are exact.

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::Value;

use crate::support::{PAYOFF, Project, RISCV, assert_contains, column, number};

const MAIN: &str = "long step(long);\nint main(int argc, char **argv) { long x = argc;\n\
                    for (long i = 0; i < 20000 * argc; i++) x = step(x); return x == 5; }";
const STEP: &str = "__attribute__((noinline, cold)) static long rare(long x) { return x / 77; }\n\
                    long step(long x) { return x == 12345 ? rare(x) : x * 3 + 1; }";

/// The first of `variants` is the baseline. Each is a name and its other keys.
fn write_sweep(project: &Project, head: &str, variants: &[(&str, &str)]) {
    let variants =
        Vec::from_iter(variants.iter().map(|(name, keys)| format!("{{ name = '{name}', {keys} }}")));
    project
        .write("sweep.toml", format!("name = 'lto'\n{head}\nvariant = [{}]\n{RISCV}", variants.join(", ")));
}

fn two_sources(project: &Project, variants: &[(&str, &str)]) {
    project.write("main.c", MAIN).write("step.c", STEP);
    write_sweep(
        project,
        "program = [{ name = 'p', sources = ['main.c', 'step.c'], flags = ['-O2'] }]",
        variants,
    );
}

fn artifact(project: &Project, variant: &str, kind: &str) -> String {
    project.payoff(&["show", "--variant", variant, "--artifact", kind]).exits(0).stdout
}

fn built(report: &Value, place: usize) -> &Value {
    &report["builds"][place]["built"]
}

#[test]
fn a_call_between_sources_is_inlined_and_the_listings_show_it() {
    let project = Project::new();
    two_sources(
        &project,
        &[("plain", "flags = []"), ("full", "flags = ['-flto']"), ("thin", "flags = ['-flto=thin']")],
    );
    assert_eq!(column(&project.run(0, &[]), "verdict"), ["faster", "faster"]);
    assert_contains(&artifact(&project, "plain", "asm"), "call\tstep");
    for variant in ["full", "thin"] {
        let (assembly, ir) = (artifact(&project, variant, "asm"), artifact(&project, variant, "ir"));
        assert!(assembly.contains("main:") && !assembly.contains("call\tstep"), "{assembly}");
        assert!(ir.contains("@main(") && !ir.contains("call i64 @step(") && !ir.contains("!dbg"), "{ir}");
        assert_contains(&artifact(&project, variant, "remarks"), "Callee:          step");
    }
}

#[test]
fn only_what_changes_the_machine_code_makes_a_difference() {
    for lto in ["-flto", "-flto=thin"] {
        let project = Project::new();
        let keys = |more: &str| format!("flags = ['{lto}', {more}]");
        // The first changes the bitcode and so ThinLTO's names. The last acts only in the code generator.
        let [base, named, linker, aligned] =
            ["", "'-fno-ident'", "'-Wl,-mllvm,-inline-threshold=226'", "'-mllvm', '-align-all-blocks=5'"]
                .map(keys);
        two_sources(
            &project,
            &[("base", &base), ("named", &named), ("linker", &linker), ("aligned", &aligned)],
        );
        let report = project.run(0, &[]);
        assert_eq!(column(&report, "verdict")[..2], ["identical", "identical"], "{lto}");
        assert!(number(&built(&report, 3)["code_bytes"]) > number(&built(&report, 0)["code_bytes"]), "{lto}");
    }
}

#[test]
fn symbols_and_constructors_keep_the_order_of_a_plain_link() {
    let project = Project::new();
    let part = |name: &str| {
        format!(
            "#include <stdio.h>\n__attribute__((constructor)) static void start(void) {{ puts(\"{name}\"); }}\n\
             __attribute__((weak)) const char *first(void) {{ return \"{name}\"; }}"
        )
    };
    project.write("a.c", part("a")).write("b.c", part("b")).write("c.c", part("c"));
    project.write("seven.s", ".data\n.globl seven\nseven: .word 7\n").write(
        "main.c",
        "#include <stdio.h>\nextern int seven; const char *first(void);\n\
         int main(void) { printf(\"%s %d\\n\", first(), seven); }",
    );
    let plain = "clang-22 --target=riscv64-linux-gnu -O2";
    project
        .shell(&format!(
            "{plain} -c b.c && {plain} -flto -fuse-ld=lld -static a.c b.o c.c seven.s main.c && qemu-riscv64 a.out >expected"
        ))
        .exits(0);
    let program = "program = [{ name = 'p', sources = ['a.c', 'b.o', 'c.c', 'seven.s', 'main.c'], expected = 'expected' }]";
    write_sweep(
        &project,
        program,
        &[("full", "flags = ['-O1', '-flto']"), ("thin", "flags = ['-O2', '-flto=thin']")],
    );
    let report = project.run(0, &["--run-identical"]);
    assert!(column(&report, "speedup")[0].is_number(), "{report}");
}

#[test]
fn a_kernel_is_neither_dropped_nor_inlined_into_its_driver() {
    let project = Project::new();
    project.write("k.c", "long scale = 1;\nlong kernel(long n) { return n / scale; }");
    let kernel = "kernel = [{ name = 'k', source = 'k.c', driver = 'driver.c', params = { n = 9 }, flags = ['-O2', '-flto'] }]";
    write_sweep(&project, kernel, &[("plain", "flags = ['-fno-lto']"), ("full", "flags = []")]);
    assert_eq!(column(&project.run(0, &[]), "verdict"), ["faster"]);
    let assembly = artifact(&project, "full", "asm");
    assert!(assembly.contains("kernel:") && !assembly.contains("div"), "{assembly}");
}

#[test]
fn only_the_variants_own_current_lld_will_do() {
    let project = Project::new();
    let copy = "mkdir -p build/bin build/lib && cp \"$(llvm-config-22 --bindir)/clang\" build/bin && \
                ln -s \"$(llvm-config-22 --libdir)/clang\" build/lib";
    project.shell(copy).exits(0);
    two_sources(&project, &[("base", "flags = []"), ("mine", "toolchain = './build', flags = ['-flto']")]);
    let error = || column(&project.run(1, &[]), "error")[0].to_string();
    assert_contains(&error(), "-flto needs the lld of the same LLVM");

    project
        .write("build/CMakeCache.txt", "")
        .write("build/lib/libLLVMVectorize.a", "")
        .write("build/bin/ld.lld", "");
    File::open(project.path("build/bin/ld.lld")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    project.shell("chmod +x build/bin/ld.lld").exits(0);
    assert_contains(&error(), "build lld too");

    two_sources(&project, &[("base", "flags = []"), ("piped", "passes = 'instcombine', flags = ['-flto']")]);
    assert_contains(&error(), "--lto-newpm-passes");
}

/// The loop can be promoted only once `weight` has been inlined from the other source.
const SUM: &str = "int weight(int); int values[999], total, *volatile in = values, *volatile out = &total;\n\
    volatile long n = 900;\n__attribute__((noinline)) void sum(const int *restrict in, long n, int *restrict out) {\n\
    for (long i = 0; i < n; i++) if (in[i] < 5) *out += weight(in[i]); }\n\
    int main(void) { sum(in, n, out); return total != 900; }";
const WEIGHT: &str = "int weight(int x) { return x + 1; }";

#[test]
fn the_plugin_runs_at_link_time_and_leaves_no_trace_where_it_does_not_fire() {
    for lto in ["-flto", "-flto=thin"] {
        let project = Project::new();
        project.write("sum.c", SUM).write("weight.c", WEIGHT);
        let program = format!(
            "program = [{{ name = 'p', sources = ['sum.c', 'weight.c'], flags = ['-O2', '{lto}'] }}]"
        );
        let promoted = ("promoted", "transforms = ['conditional-promotion<select>']");
        let idle = ("idle", "transforms = ['min-finding', 'evl-reverse<cancel>']");
        write_sweep(&project, &program, &[("stock", "flags = []"), promoted, idle]);
        let report = project.run(0, &[]);
        assert_eq!(column(&report, "verdict"), ["faster", "identical"], "{lto}");
        assert_eq!(built(&report, 1)["transforms"][0]["fired"], 1, "{lto}");
    }
}

#[test]
fn the_plugins_printed_flags_serve_a_link_and_a_link_without_them_fails() {
    let project = Project::new();
    project.write("sum.c", SUM).write("weight.c", WEIGHT);
    let flags = format!("-O2 -g -Werror -flto=thin $({PAYOFF} plugin conditional-promotion)");
    project.shell(&format!("clang-22 {flags} -c sum.c weight.c")).exits(0);
    let link = format!("clang-22 {flags} -Rpass=conditional-promotion sum.o weight.o 2>&1 && ./a.out");
    assert_contains(&project.shell(&link).exits(0).stdout, "sum.c:4");
    let bare = project.shell("clang-22 -O2 -flto=thin -fuse-ld=lld sum.o weight.o").exits(1);
    assert_contains(&bare.stderr, "the flags from `payoff plugin`");
}

const COUNTER: &str = "#include <stdio.h>\n#include <stdlib.h>\nlong step(long);\n\
    int main(int argc, char **argv) { long x = 0, n; if (scanf(\"%ld\", &n) != 1) abort();\n\
    n *= atol(argv[1]); for (long i = 0; i < n; i++) x = step(x); printf(\"%ld\\n\", x); return 3; }";

#[test]
fn a_program_is_trained_on_its_own_run_at_each_point() {
    let project = Project::new();
    project.write("main.c", COUNTER).write("step.c", STEP).write("count", "1111");
    let program = "pgo = true\nprogram = [{ name = 'p', sources = ['main.c', 'step.c'], flags = ['-O2'], \
                   params = { times = [2, 7] }, args = ['{times}'], stdin = 'count', exit_status = 3 }]";
    write_sweep(&project, program, &[("plain", "flags = []"), ("thin", "flags = ['-flto=thin']")]);
    let report = project.run(0, &[]);
    assert_eq!(column(&report, "speedup").iter().filter(|speedup| speedup.is_number()).count(), 2);
    for (times, calls) in [(2, 2222), (7, 7777)] {
        let show = |variant: &str, kind: &str| {
            let line = format!("{PAYOFF} show --variant {variant} --artifact {kind} --param times={times}");
            project.shell(&line).exits(0).stdout
        };
        assert_contains(&show("plain", "ir"), &format!("\"function_entry_count\", i64 {calls}"));
        assert_eq!(show("plain", "profile"), show("thin", "profile"));
        assert_contains(&show("thin", "ir"), &format!("\"MaxCount\", i64 {calls}"));
    }
}

#[test]
fn a_users_own_profile_guides_the_build_and_a_new_one_is_noticed() {
    let project = Project::new();
    two_sources(
        &project,
        &[("base", "flags = []"), ("guided", "flags = ['-flto', '-fprofile-use=own.profdata']")],
    );
    let instrument = "clang-22 -O2 -fprofile-generate main.c step.c";
    project.shell(instrument).exits(0);
    let irs = ["", "again"].map(|arguments| {
        let train =
            format!("LLVM_PROFILE_FILE=raw ./a.out {arguments}; llvm-profdata-22 merge raw -o own.profdata");
        project.shell(&train).exits(0);
        fs::remove_file(project.path("raw")).unwrap();
        project.run(0, &[]);
        artifact(&project, "guided", "ir")
    });
    assert_contains(&irs[0], "\"MaxCount\", i64 20000");
    assert_contains(&irs[1], "\"MaxCount\", i64 40000");
}
