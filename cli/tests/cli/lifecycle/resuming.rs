//! An interrupted local run goes on from where it stopped, unless something has changed.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sched::{CpuSet, sched_getcpu, sched_setaffinity};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::support::{PAYOFF, Project, RISCV, Ran, assert_contains, chain, column, require, wait_until};

/// Its second point hangs if the file `gate` exists.
const GATED: &str = "#include <fcntl.h>\n#include <unistd.h>\n#include \"extra.h\"\n\
    long kernel(long n) { if (n == 2 && !access(\"gate\", F_OK)) { creat(\"waiting\", 0600); pause(); } return n + EXTRA; }";
const RUN: [&str; 5] = ["run", "sweep.toml", "--toolchain=after=./cc", "--format", "json"];

fn write_compiler(project: &Project, comment: &str) {
    project.write("cc", format!("#!/bin/sh\n# {comment}\nexec {} \"$@\"\n", require("clang-22").display()));
    project.shell("chmod +x cc").exits(0);
}

fn gated_project() -> Project {
    // On one core the points run in turn, so the one that hangs cannot keep the other from the machine's lock.
    let mut core = CpuSet::new();
    core.set(sched_getcpu().unwrap()).unwrap();
    sched_setaffinity(Pid::from_raw(0), &core).unwrap();
    let project = Project::new();
    project.duel_in_c(&chain("1000"), GATED, "params = { n = [1, 2] }\ntimeout_seconds = 600", RISCV);
    write_compiler(project.write("extra.h", "#define EXTRA 0"), "first");
    project
}

/// Leaves a sweep with one of its two comparisons done.
fn interrupt(project: &Project, signal: Signal) {
    let mut command = project.write("gate", "").command(PAYOFF);
    command.args(RUN).arg("--restart").process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
    let mut run = command.spawn().unwrap();
    let results =
        "SELECT count(verdict) FROM comparisons JOIN sweeps ON sweeps.id = sweep_id WHERE ended IS NULL";
    wait_until("it is at the gate", || std::fs::remove_file(project.path("waiting")).is_ok());
    wait_until("one result is in", || project.sql("home", results) == "1");
    killpg(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
    run.wait().unwrap();
    std::fs::remove_file(project.path("gate")).unwrap();
}

fn finish(project: &Project, more: &[&str]) -> Ran {
    let ran = project.payoff(&[&RUN[..], more].concat()).exits(0);
    assert!(column(&ran.json(), "verdict").iter().all(|verdict| *verdict == "faster"));
    ran
}

#[test]
fn a_killed_run_resumes_and_does_not_repeat_what_it_had_finished() {
    let project = gated_project();
    interrupt(&project, Signal::SIGKILL);
    let last_write = || project.sql("home", "SELECT xmin FROM comparisons ORDER BY id LIMIT 1");
    let before = last_write();
    let other = finish(&project, &["--param", "n=1"]);
    assert_contains(&other.stderr, "not resuming sweep 1, because the sweep or its options have changed");

    let resumed = finish(&project, &[]);
    assert_contains(&resumed.stderr, "resuming sweep 1, with 1 of its 2 comparisons done");
    assert_eq!((column(&resumed.json(), "verdict").len(), last_write()), (2, before));
    assert_eq!(project.payoff(&["show", "latest", "--format", "json"]).json()["sweep"], 1);
    assert_eq!(finish(&project, &[]).json()["sweep"], 3);
}

#[test]
fn results_are_not_kept_across_a_change() {
    let project = gated_project();
    let moved = r#"UPDATE machines SET fingerprint = 'old', description = jsonb_set(description::jsonb, '{hostname}', '"other"')::json"#;
    let changes: [(&dyn Fn(), &str); 3] = [
        (&|| write_compiler(&project, "second"), "the compiler of `after` has changed"),
        (
            &|| _ = project.write("extra.h", "#define EXTRA (1 - 1)"),
            "the sources or inputs of `k` have changed",
        ),
        (&|| drop(project.sql("home", moved)), "it ran on other"),
    ];
    for (round, (change, why)) in (1..).zip(changes) {
        interrupt(&project, Signal::SIGINT);
        change();
        let ran = finish(&project, &[]);
        assert_contains(&ran.stderr, why);
        assert_eq!(ran.json()["sweep"], 2 * round);
    }
}
