//! Which processor QEMU emulates, and what is said of an instruction that it lacks.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{PAYOFF, Project, RISCV, Ran, assert_contains, chain, column, number, require};

const PLAIN: &str = "long kernel(long n) { return n; }";

fn target(arch: &str, flag: &str, more: &str) -> String {
    format!(r#"target = [{{ name = "t", arch = "{arch}", flags = ["{flag}"], evidence = "counted"{more} }}]"#)
}

fn texts<'a>(report: &'a Value, field: &str) -> Vec<&'a str> {
    column(report, field).into_iter().map(|text| text.as_str().unwrap_or_default()).collect()
}

#[test]
fn rva23_counts_on_its_own_profile_and_an_old_qemu_names_what_it_lacks() {
    let project = Project::new();
    let after = ".globl kernel\nkernel:\nczero.eqz a0, a0, a0\nvsetivli zero, 1, e8, m1, ta, ma\nvbrev.v v8, v8\n\
        fli.s fa0, 1.0\nmop.r.0 t0, t0\nret\n";
    project.write("a.s", ".globl kernel\nkernel:\nret\n").write("b.s", after);
    project.duel(["a.s", "b.s"], "params = { n = 1 }", &target("riscv64", "-march=rva23u64", ""));
    let counted = &project.run(0, &[])["comparisons"][0];
    assert_eq!((number(&counted["value"]) - number(&counted["baseline_value"])).to_string(), "5");
    assert_contains(counted["emulator"].as_str().unwrap(), "-cpu rva23u64");
    assert!(counted["mix"]["vector"].is_object(), "{counted:#}");

    let report = project.run_on_debian_12s_qemu(1, &[]);
    let error = texts(&report, "error")[0];
    assert_contains(error, "SIGILL at `czero.eqz a0, a0, a0`, an instruction of Zicond, which QEMU 7.2");
    assert_contains(error, "`payoff install-qemu`");
}

#[test]
fn an_instruction_beyond_the_target_widens_the_processor_and_a_trap_does_not() {
    let project = Project::new();
    let after = r#"long kernel(long n) {
      if (n == 2) __asm__ volatile(".arch_extension sve2\nmatch p0.b, p0/z, z0.b, z1.b" ::: "cc");
      if (n == 3) __asm__ volatile("udf #0");
      return n; }"#;
    let sve = target("aarch64", "-march=armv8.2-a+sve", ", vector_bits = 256");
    let report = project.duel_in_c(PLAIN, after, "params = { n = [1, 2, 3] }", &sve).run(1, &[]);
    assert_contains(texts(&report, "emulator")[0], "-cpu neoverse-v1");
    assert_contains(texts(&report, "emulator")[1], "-cpu max,sve256=on");
    assert_contains(
        &report["comparisons"][1]["notes"].to_string(),
        "neoverse-v1 lacks `match p0.b, p0/z, z0.b, z1.b`, an instruction of SVE2",
    );
    assert_contains(texts(&report, "error")[2], "the variant crashed with SIGILL at the trap `udf #0`\n");
}

#[test]
fn a_programs_illegal_instruction_is_named() {
    let project = Project::new();
    let reserved =
        r#"int main(void) { __asm__ volatile("vsetivli zero, 1, e8, m8, ta, ma\nvadd.vv v1, v2, v3"); }"#;
    project.write("main.c", "int main(void) {}").write("after/main.c", reserved).write(
        "sweep.toml",
        format!(
            "name = 'p'\n{RISCV}\nprogram = [{{ name = 'p', sources = ['main.c'] }}]\n\
             variant = [{{ name = 'before' }}, {{ name = 'after', sources = {{ p = 'after/main.c' }} }}]"
        ),
    );
    let report = project.run(1, &[]);
    assert_contains(texts(&report, "error")[0], "SIGILL at `vadd.vv v1, v2, v3`, an instruction of V");
    assert_eq!(report["comparisons"][0]["failure"]["side"], "variant");
}

/// Debian 12's glibc does not use MOPS, so the variant chooses by the same bit as a later one's `memcpy`.
#[test]
fn mops_makes_no_copy_look_free() {
    let project = Project::new();
    let before = chain("100");
    let after = format!(
        r#"#include <sys/auxv.h>
        {}
        long kernel(long n) {{
          if (n == 1) return getauxval(AT_HWCAP2) >> 43 & 1 ? n : slow(n) + slow(n) - n;
          char bytes[64], *to = bytes;
          long size = sizeof bytes;
          __asm__ volatile(".arch_extension mops\nsetp [%0]!, %1!, xzr\nsetm [%0]!, %1!, xzr\nsete [%0]!, %1!, xzr"
                           : "+r"(to), "+r"(size) :: "memory", "cc");
          return n; }}"#,
        before.replace("kernel", "slow")
    );
    let sve = target("aarch64", "-march=armv8.2-a+sve2", ", vector_bits = 512");
    let report = project.duel_in_c(&before, &after, "params = { n = [1, 2] }", &sve).run(1, &[]);
    assert_eq!(column(&report, "verdict"), ["slower", "failed"]);
    assert_contains(texts(&report, "error")[1], "add `+nomops`");
}

#[test]
fn each_element_of_an_x86_string_instruction_counts() {
    let project = Project::new();
    let fill = r#"static char bytes[4096];
      long kernel(long n) { char *to = bytes; long size = n;
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory"); return n; }"#;
    project.duel_in_c(PLAIN, fill, "params = { n = [96, 4096] }", &target("x86_64", "-march=x86-64-v3", ""));
    for report in [project.run(0, &[]), project.run_on_debian_12s_qemu(0, &[])] {
        let counts = column(&report, "value");
        assert_eq!((number(counts[1]) - number(counts[0])).to_string(), "4000");
    }
}

#[test]
fn a_qemu_that_refuses_plugins_is_neither_advertised_nor_used() {
    let project = Project::new();
    // As Debian 13's static one answers.
    let static_qemu = format!(
        "#!/bin/sh\ncase $1 in\n-version) exec {} -version ;;\n-h) echo usage ;;\n\
         *) echo \"qemu: unknown option 'plugin'\" >&2; exit 1 ;;\nesac\n",
        require("qemu-riscv64").display()
    );
    project.write("qemu/qemu-riscv64", static_qemu).duel_in_c(
        PLAIN,
        &chain("9"),
        "params = { n = 1 }",
        RISCV,
    );
    fs::set_permissions(project.path("qemu/qemu-riscv64"), fs::Permissions::from_mode(0o755)).unwrap();
    let with_it = |program: &str, args: &[&str]| {
        Ran::from(
            project.command(program).env("PAYOFF_QEMU", project.path("qemu")).args(args).output().unwrap(),
        )
    };
    assert_contains(
        &with_it(PAYOFF, &["run", "sweep.toml"]).exits(2).stderr,
        "qemu-riscv64 cannot load plugins",
    );
    assert_contains(&with_it(PAYOFF, &["doctor"]).stdout, "qemu-riscv64 cannot load plugins");
    let agent =
        with_it(&format!("{PAYOFF}-agent"), &["--describe", "--no-sandbox", "--no-build"]).exits(0).json();
    assert_eq!(agent[0]["tools"]["emulates"], serde_json::json!([]));
}
