//! What a submitter sees.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::Farm;
use crate::support::{PAYOFF, RISCV, Ran, assert_contains, chain, column, require};

#[test]
fn the_farm_builds_from_uploaded_sources_and_agrees_with_a_local_run() {
    let farm = Farm::start(&[]);
    farm.project
        .write("include/steps.h", "#include \"../more/deep.h\"")
        .write("more/deep.h", "#define STEPS 40");
    let after = format!("#include <steps.h>\n{}", chain("STEPS"));
    farm.project.duel_in_c(&chain("100"), &after, "params = { n = [1, 2] }\nflags = [\"-Iinclude\"]", RISCV);
    let _builder = farm.agent("builder", &[]);
    let ran = farm.run(&[]).exits(0);
    assert!(!ran.stderr.contains("building here"), "{}", ran.stderr);
    let (remote, local) = (ran.json(), farm.project.run(0, &[]));
    assert_eq!(column(&remote, "verdict"), ["faster"; 2]);
    assert_eq!(column(&remote, "value"), column(&local, "value"));
    assert_contains(
        &farm.payoff(&["show", "--artifact", "source", "--variant", "after"]).exits(0).stdout,
        "STEPS",
    );
    assert_contains(&farm.payoff(&["list"]).exits(0).stdout, "2 faster");
}

#[test]
fn a_board_with_no_compiler_measures_what_the_submitter_built() {
    let farm = Farm::start(&[]);
    let patched = farm.project.path("llvm/bin/clang");
    farm.project.write(
        "llvm/bin/clang",
        format!("#!/bin/sh\nexec {} -DPATCHED \"$@\"", require("clang-22").display()),
    );
    fs::set_permissions(patched, fs::Permissions::from_mode(0o755)).unwrap();
    farm.project.write("k.c", format!("#ifdef PATCHED\n{}\n#else\n{}\n#endif", chain("10"), chain("1000")));
    farm.project.write(
        "sweep.toml",
        r#"name = "patched"
           kernel = [{ name = "k", source = "k.c", driver = "driver.c", flags = ["-O2", "-march=native"], params = { n = 1 } }]
           variant = [{ name = "stock" }, { name = "patched", toolchain = "llvm" }]"#,
    );
    fs::create_dir(farm.project.path("tools")).unwrap();
    std::os::unix::fs::symlink(require("bwrap"), farm.project.path("tools/bwrap")).unwrap();
    let _board = farm.join("board", farm.agent_command("board").env("PATH", farm.project.path("tools")));
    assert_eq!(
        farm.payoff(&["agents", "--format", "json"]).json()[0]["tools"]["toolchains"],
        serde_json::json!([])
    );

    assert_contains(
        &farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr,
        "the toolchain llvm is on this machine only",
    );
    let report = farm.watch(0);
    assert_eq!(
        (column(&report, "verdict"), column(&report, "evidence")),
        (vec![&"faster".into()], vec![&"measured".into()])
    );
    let command = report["builds"][1]["built"]["commands"][0].as_str().unwrap();
    assert!(!command.contains("=native") && command.contains("-msse4.2"), "{command}");
}

#[test]
fn a_namesake_on_the_farm_does_not_stand_in_for_the_submitters_compiler() {
    let farm = Farm::start(&[]);
    let _builder = farm.agent("builder", &[]);
    farm.project.write("bin/clang-22", format!("#!/bin/sh\nexec {} \"$@\"", require("clang-22").display()));
    fs::set_permissions(farm.project.path("bin/clang-22"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", farm.project.path("bin").display(), std::env::var("PATH").unwrap());
    let mut submit = farm.command(PAYOFF, &farm.submit_token);
    let ran = Ran::from(submit.env("PATH", path).args(["submit", "sweep.toml", "--wait"]).output().unwrap())
        .exits(0);
    assert_contains(&ran.stderr, "building here, because no builder has the same clang-22 as the submitter");
}

#[test]
fn sources_that_cannot_be_sent_are_built_here() {
    let farm = Farm::start(&[]);
    let _builder = farm.agent("builder", &[]);
    farm.project.write("real.h", chain("n")).write("after.c", "#define HEADER \"real.h\"\n#include HEADER");
    assert_contains(
        &farm.run(&["--build", "farm"]).exits(2).stderr,
        "after.c:2 names a file that only a compiler could find",
    );
    assert_eq!(column(&farm.run(&[]).exits(0).json(), "verdict"), ["faster"]);
}

#[test]
fn a_farms_failures_can_be_reproduced_by_the_submitter() {
    let farm = Farm::start(&[]);
    let _builder = farm.agent("builder", &[]);
    let reproduce = |source: &str| {
        farm.project.write("after.c", source);
        let report = farm.run(&["--build", "farm"]).exits(1).json();
        let line =
            column(&report, "reproduce")[0].as_str().unwrap().replace("$(payoff ", &format!("$({PAYOFF} "));
        Ran::from(farm.command("bash", &farm.submit_token).args(["-c", &line]).output().unwrap()).exits(1)
    };
    assert_contains(&reproduce("long kernel(long n) { return m; }").stderr, "undeclared identifier 'm'");
    assert_contains(&reproduce("long kernel(long n) { return n + 6; }").stdout, "> output 0 [0] = 7");
}

#[test]
fn a_cancelled_sweep_keeps_its_place_for_retry() {
    let farm = Farm::start(&[]);
    let id = farm.submit(&[]);
    assert_contains(&farm.payoff_as(&farm.token("submit"), &["cancel", &id]).exits(2).stderr, "is not yours");
    farm.payoff(&["cancel", &id]).exits(0);
    assert_eq!(farm.watch(2)["state"], "interrupted");
    let _runner = farm.agent("runner", &[]);
    assert_contains(&farm.payoff(&["retry", &id]).exits(0).stderr, "1 comparison to do");
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
    assert_contains(&farm.payoff(&["retry", "latest"]).exits(0).stderr, "nothing failed");
}
