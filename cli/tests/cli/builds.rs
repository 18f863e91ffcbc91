use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{Project, RISCV, assert_contains, chain, column, number, require};

const SUM: &str = "static int table[999] = {1, 2, 3};\nint *volatile escape = table;\n\
                   long kernel(long n) { long sum = 0; for (long i = 0; i < n; i++) if (table[i] < 3) sum += table[i]; return sum; }";

fn built<'a>(report: &'a Value, variant: &str) -> &'a Value {
    &report["builds"].as_array().unwrap().iter().find(|build| build["variant"] == variant).unwrap()["built"]
}

fn sweep_of_variants(project: &Project, source: &str, variants: &str, target: &str) {
    let kernel = format!(
        r#"kernel = [{{ name = "k", source = "{source}", driver = "driver.c", params = {{ n = 99 }} }}]"#
    );
    project.write("sweep.toml", format!("name = \"builds\"\n{kernel}\nvariant = [{variants}]\n{target}"));
}

#[test]
fn a_build_gives_the_machine_code_of_plain_clang() {
    let project = Project::new();
    project
        .write("sum.c", SUM)
        .shell("clang-22 --target=riscv64-linux-gnu -march=rv64gcv -O2 -S sum.c -o plain.s")
        .exits(0);
    let variants = r#"{ name = "c", flags = ["-O2"] }, { name = "debug", flags = ["-O2", "-g"] },
                      { name = "staged", flags = ["-O2"], passes = "default<O2>" }, { name = "unoptimized", passes = "sroa" }"#;
    sweep_of_variants(&project, "sum.c", variants, RISCV);
    let report = project.run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["identical", "identical", "slower"]);
    let assembly = project.payoff(&["show", "--artifact", "asm", "--variant", "c"]).exits(0).stdout;
    assert_eq!(assembly, fs::read_to_string(project.path("plain.s")).unwrap());
}

/// Under a profile, LLVM leaves `leaf` out of `middle`, so that it can inline `middle`.
const INLINED_BY_TWO_RULES: &str = "volatile int seen;
#define FOUR(x) seen = x, seen = x + 1, seen = x + 2, seen = x + 3
static void leaf(int x) { FOUR(x * 3), FOUR(x * 5), FOUR(x * 7), FOUR(x * 9), FOUR(x * 11), FOUR(x * 13); }
static void middle(int x) { FOUR(x * 21), FOUR(x * 23), FOUR(x * 25), FOUR(x * 27), leaf(x); }
void first(int x) { middle(x); }
void second(int x) { middle(x + 1); }
void third(int x) { leaf(x + 2); }
int main(void) { return 0; }";

#[test]
fn line_tables_leave_a_programs_inlining_as_plain_clang_has_it() {
    let project = Project::new();
    let flags = ["-O2", "-g", "-g0", "-fdebug-info-for-profiling", "-fpseudo-probe-for-profiling"];
    let variants =
        flags.map(|flag| format!("{{ name = 'with{flag}', flags = ['-O2', '{flag}'] }}")).join(", ");
    for source in ["main.c", "main.cpp"] {
        let program = format!("program = [{{ name = 'p', sources = ['{source}'] }}]");
        project
            .write(source, INLINED_BY_TWO_RULES)
            .write("sweep.toml", format!("name = 'inlining'\n{program}\nvariant = [{variants}]"));
        let report = project.run(0, &["--no-run"]);
        let ours = flags.map(|flag| built(&report, &format!("with{flag}"))["code_bytes"].to_string());
        let plain = flags.map(|flag| {
            let size = "llvm-size-22 -A plain.o | awk '/^.text/ { printf $2 }'";
            project.shell(&format!("clang-22 -O2 {flag} -c {source} -o plain.o && {size}")).exits(0).stdout
        });
        assert_eq!(ours, plain, "{source}");
        assert_ne!(plain[0], plain[3], "the two rules no longer differ on {source}");
    }
}

#[test]
fn a_build_keeps_its_ir_remarks_size_time_and_toolchain() {
    require("clang-19");
    let project = Project::new();
    let variants = r#"{ name = "new", flags = ["-O2"] }, { name = "old", toolchain = "/usr/lib/llvm-19", flags = ["-O2"] }"#;
    sweep_of_variants(project.write("sum.c", SUM), "sum.c", variants, RISCV);
    let report = project.run(0, &[]);
    assert_contains(built(&report, "old")["toolchain"]["version"].as_str().unwrap(), "clang version 19");
    assert!(
        built(&report, "new")["code_bytes"].as_u64() > Some(20)
            && built(&report, "new")["compile_ns"].as_u64() > Some(0)
    );
    for (kind, part) in [("ir", "<vscale x"), ("remarks", "loop-vectorize"), ("source", "static int table")] {
        assert_contains(
            &project.payoff(&["show", "--artifact", kind, "--variant", "new"]).exits(0).stdout,
            part,
        );
    }
    assert_contains(&project.payoff(&["show", "--artifact", "ir"]).exits(2).stderr, "--variant: new, old");
}

#[test]
fn cpp_ir_bitcode_and_assembly_are_kernels_too() {
    let project = Project::new();
    project.write("k.c", chain("n")).write(
        "k.cpp",
        "#include <vector>\nextern \"C\" long kernel(long n) {\n\
        try { throw std::vector<int>(n); } catch (std::vector<int> &thrown) { return thrown.size(); } }",
    );
    project.write("k.ll", "define i64 @kernel(i64 %n) {\n  ret i64 %n\n}\n");
    project.shell("clang-22 -O2 -c -emit-llvm k.c -o k.bc && clang-22 -O2 -fno-pic -S k.c -o k.s").exits(0);
    let variant = |kind| format!(r#"{{ name = "{kind}", flags = ["-O2"], sources = {{ k = "k.{kind}" }} }}"#);
    sweep_of_variants(&project, "k.c", &["c", "cpp", "ll", "bc", "s"].map(variant).join(","), "");
    assert_eq!(column(&project.run(0, &[]), "verdict"), ["slower", "faster", "identical", "identical"]);
}

#[test]
fn code_that_is_not_position_independent_runs() {
    let project = Project::new();
    let variants = r#"{ name = "pie", flags = ["-O2"] }, { name = "fixed", flags = ["-O0", "-fno-pic"] }"#;
    sweep_of_variants(project.write("sum.c", SUM), "sum.c", variants, "");
    assert_eq!(column(&project.run(0, &[]), "verdict"), ["slower"]);
}

#[test]
fn builds_that_differ_only_in_data_or_callee_are_not_identical() {
    let constant =
        |value| format!("const volatile long value = {value}; long kernel(long n) {{ return value; }}");
    let calling = |name| {
        format!(
            "long {name}(long); long (*volatile f)(long) = {name}; long kernel(long n) {{ return f(n); }}"
        )
    };
    for [before, after] in [[constant(1), constant(2)], [calling("toupper"), calling("tolower")]] {
        assert_eq!(
            column(
                &Project::new().duel_in_c(&before, &after, "params = { n = 97 }", RISCV).run(1, &[]),
                "verdict"
            ),
            ["wrong"]
        );
    }
}

#[test]
fn a_changed_or_shadowed_header_is_never_missed() {
    let project = Project::new();
    let keys = "params = { n = 1 }\nflags = [\"-Ifirst\", \"-Isecond\"]";
    project.duel_in_c(
        "long kernel(long n) { return 1; }",
        "#include <value.h>\nlong kernel(long n) { return VALUE; }",
        keys,
        RISCV,
    );
    let actual = |code| project.run(code, &[])["comparisons"][0]["difference"]["actual"].clone();

    project.write("second/value.h", "#define VALUE 1");
    assert_eq!(built(&project.run(0, &[]), "after")["cached"], false);
    assert_eq!(built(&project.run(0, &[]), "after")["cached"], true);
    project.write("second/value.h", "#define VALUE 2");
    assert_eq!(actual(1), "2");
    project.write("first/value.h", "#define VALUE 3");
    assert_eq!(actual(1), "3");
}

#[test]
fn a_recipe_covers_the_users_headers_and_not_the_systems() {
    let project = Project::new();
    project.write("k.c", format!("#include \"own.h\"\n#include <theirs.h>\n{}", chain("n")));
    let variants =
        r#"{ name = "a", flags = ["-isystem", "system"] }, { name = "b", flags = ["-isystem", "system"] }"#;
    sweep_of_variants(&project, "k.c", variants, RISCV);
    let recipe = |own: &str, theirs: &str| {
        project
            .write("own.h", format!("#pragma once\n// {own}"))
            .write("system/theirs.h", format!("// {theirs}"));
        built(&project.run(0, &[]), "a")["recipe_hash"].clone()
    };
    let first = recipe("a", "a");
    assert_eq!(recipe("a", "b"), first);
    assert_ne!(recipe("b", "b"), first);
}

#[test]
fn a_file_that_a_flag_names_is_an_input() {
    let project = Project::new();
    // The project's path holds a comma and a space.
    let list = project.path("list=1.txt");
    let variants =
        format!(r#"{{ name = "a" }}, {{ name = "b", flags = ["-fprofile-list={}"] }}"#, list.display());
    sweep_of_variants(project.write("sum.c", SUM), "sum.c", &variants, RISCV);
    let cached = |content| built(&project.write("list=1.txt", content).run(0, &[]), "b")["cached"].clone();
    assert_eq!(["fun:a", "fun:a", "fun:b"].map(cached), [false, true, false]);
}

#[test]
fn a_changed_library_is_linked_again() {
    let project = Project::new();
    let keys = "params = { n = 1 }\nflags = [\"-L.\", \"-lvalue\"]";
    project.duel_in_c(
        "long kernel(long n) { return 0; }",
        "long value(void); long kernel(long n) { return value(); }",
        keys,
        RISCV,
    );
    for value in ["1", "2"] {
        project.write("value.c", format!("long value(void) {{ return {value}; }}"));
        project
            .shell("clang-22 --target=riscv64-linux-gnu -c value.c && llvm-ar-22 r libvalue.a value.o")
            .exits(0);
        assert_eq!(project.run(1, &[])["comparisons"][0]["difference"]["actual"], value);
    }
}

#[test]
fn rebuilding_one_of_clangs_libraries_in_place_outdates_its_builds() {
    let project = Project::new();
    let copy = "mkdir -p llvm/bin llvm/lib && cp /usr/lib/llvm-22/bin/clang llvm/bin && ln -s /usr/lib/llvm-22/lib/clang llvm/lib \
                && cp -L /usr/lib/llvm-22/lib/libclang-cpp.so.22* llvm/lib && ls llvm/lib/*.so*";
    let library = project.path(project.shell(copy).exits(0).stdout.trim());
    let variants =
        r#"{ name = "stock", flags = ["-O2"] }, { name = "patched", toolchain = "llvm", flags = ["-O1"] }"#;
    sweep_of_variants(project.write("sum.c", SUM), "sum.c", variants, RISCV);
    let patched = || built(&project.run(0, &[]), "patched").clone();
    let first = patched();
    assert_eq!(patched()["cached"], true);

    // Neither its size nor its modification time gives the change away.
    let modified = fs::metadata(&library).unwrap().modified().unwrap();
    let mut content = fs::read(&library).unwrap();
    *content.last_mut().unwrap() ^= 1;
    let mut file = fs::File::options().write(true).open(&library).unwrap();
    file.write_all(&content).and_then(|()| file.set_modified(modified)).unwrap();
    let rebuilt = patched();
    assert_eq!(rebuilt["cached"], false);
    assert_ne!(rebuilt["toolchain"]["fingerprint"], first["toolchain"]["fingerprint"]);
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let project = Project::with_empty_cache();
    let first = project.duel_in_c(&chain("10"), &chain("n"), "params = { n = 1 }", RISCV).run(0, &[]);
    project.shell("for file in home/cache/{kernels/*/kernel.o,links/*/*.zst,artifacts/*}; do echo junk > $file; done").exits(0);
    assert_eq!(column(&project.run(0, &[]), "speedup"), column(&first, "speedup"));
}

#[test]
fn the_variants_copy_of_an_inline_function_runs_and_not_the_drivers() {
    let project = Project::new();
    let shared = "__attribute__((noinline)) inline long shared(long n) { return n + OFFSET; }\n";
    project.write("k.cpp", format!("{shared}extern \"C\" long kernel(long n) {{ return shared(n); }}"));
    let driver = crate::support::DRIVER.replace("long kernel", "extern \"C\" long kernel");
    project.write("driver.cpp", format!("#define OFFSET 0\n{shared}auto *keep = shared;{driver}"));
    project.write(
        "sweep.toml",
        format!(
            r#"name = "inline"
               kernel = [{{ name = "k", source = "k.cpp", driver = "driver.cpp", params = {{ n = 1 }} }}]
               variant = [{{ name = "a", flags = ["-DOFFSET=0"] }}, {{ name = "b", flags = ["-DOFFSET=1"] }}]
               {RISCV}"#
        ),
    );
    assert_eq!(column(&project.run(1, &[]), "verdict"), ["wrong"]);
}

#[test]
fn fast_math_flushes_denormals_as_in_a_plain_build() {
    let project = Project::new();
    project.write(
        "k.c",
        "volatile double tiny = 1e-300, half = 1e-10; long kernel(long n) { return tiny * half > 0; }",
    );
    let variants =
        r#"{ name = "exact", flags = ["-O2"] }, { name = "fast", flags = ["-O2", "-ffast-math"] }"#;
    sweep_of_variants(&project, "k.c", variants, "");
    assert_eq!(project.run(1, &[])["comparisons"][0]["difference"]["actual"], "0");
}

#[test]
fn compile_time_is_shown_only_where_it_was_measured_in_pairs() {
    let project = Project::new();
    let variants =
        r#"{ name = "a", flags = ["-O2"] }, { name = "b", flags = ["-O2"], passes = "default<O2>" }"#;
    sweep_of_variants(project.write("sum.c", SUM), "sum.c", variants, RISCV);
    let details = || project.payoff(&["show", "--details"]).exits(0).stdout;
    assert!(built(&project.run(0, &[]), "b")["compile_time"].is_null());
    assert!(!details().contains("compile time"));

    let report = project.run(0, &["--time-builds"]);
    assert_contains(&details(), "measured compile time");
    let time = &built(&report, "b")["compile_time"];
    let [low, ratio, high] = ["low", "ratio", "high"].map(|key| number(&time[key]));
    assert!(low < ratio && ratio < high, "{time}");
    for (side, variant) in ["a", "b"].into_iter().enumerate() {
        let times: Value =
            time["pairs_ns"].as_array().unwrap().iter().map(|pair| pair[side].clone()).collect();
        assert_eq!(built(&report, variant)["compile_repeats_ns"], times);
    }
    // A measurement never comes from the cache.
    assert_ne!(built(&project.run(0, &["--time-builds"]), "b")["compile_time"], *time);
}

#[test]
fn a_header_that_is_edited_while_it_is_compiled_never_gives_the_old_code() {
    let project = Project::new();
    // The path in a macro hides the header from the sweep's snapshot.
    let header = project.write("far/value.txt", "#define VALUE 1\n").path("far/value.txt");
    let wrapper = format!(
        "#!/bin/sh\n'{}' \"$@\" || exit\ncase \"$*\" in *after.c*-MD*) echo '#define VALUE 2' >'{}';; esac\n",
        require("clang-22").display(),
        header.display()
    );
    fs::set_permissions(project.write("cc", wrapper).path("cc"), Permissions::from_mode(0o755)).unwrap();
    project.write("k.c", "long kernel(long n) { return 2; }");
    project.write(
        "after.c",
        "#define FILE \"far/value.txt\"\n#include FILE\nlong kernel(long n) { return VALUE; }",
    );
    let variants = r#"{ name = "a" }, { name = "b", toolchain = "./cc", sources = { k = "after.c" } }"#;
    sweep_of_variants(&project, "k.c", variants, RISCV);
    for _ in 0..2 {
        assert_eq!(column(&project.run(0, &[]), "verdict"), ["identical"]);
    }
}
