//! A local command when its private Postgres dies, or its disk is full.

use std::fs;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{PAYOFF, Project, RISCV, Ran, assert_contains, chain, column, require, wait_until};

/// A sweep whose second point makes the file `waiting`, and waits for the file `go`.
fn waiting_project() -> Project {
    let project = Project::new().with_private_postgres();
    let waiting = "#include <stdio.h>\n#include <unistd.h>\n\
        long kernel(long n) {\n\
          while (n == 2 && access(\"go\", F_OK)) { fclose(fopen(\"waiting\", \"w\")); usleep(20000); }\n\
          return n; }";
    project.duel_in_c(&chain("100"), waiting, "params = { n = [1, 2, 3] }\ntimeout_seconds = 600", RISCV);
    project
}

fn start_and_let_wait(project: &Project) -> Child {
    let mut command = project.command(PAYOFF);
    command.args(["run", "sweep.toml", "--format", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let run = command.spawn().unwrap();
    wait_until("the kernel waits", || project.path("waiting").exists());
    run
}

fn kill_postgres(project: &Project) {
    let file = fs::read_to_string(project.path("home/postgres/data/postmaster.pid")).unwrap();
    kill(Pid::from_raw(file.lines().next().unwrap().parse().unwrap()), Signal::SIGKILL).unwrap();
}

#[test]
fn a_run_carries_on_when_its_postgres_is_killed() {
    let project = waiting_project();
    let run = start_and_let_wait(&project);
    kill_postgres(&project);
    // The run's lock died with Postgres, and another command must not take the run for dead.
    let mut listed = String::new();
    wait_until("Postgres is back", || {
        listed = project.payoff(&["list"]).stdout;
        !listed.is_empty()
    });
    assert_contains(&listed, "running");
    kill_postgres(&project);
    project.write("go", "");
    let ran = Ran::from(run.wait_with_output().unwrap()).exits(0);
    assert_eq!((&ran.json()["state"], column(&ran.json(), "verdict").len()), (&"finished".into(), 3));
    assert_contains(&ran.stderr, "Postgres had stopped");
}

/// Runs `script` with a disk of that size for its home, and returns what it says on stderr.
fn on_a_small_disk(project: &Project, size: &str, script: &str) -> String {
    let script = format!(
        "mkdir -p small && mount -t tmpfs -o size={size} disk small || exit
         payoff() {{ '{PAYOFF}' \"$@\"; }}
         fill() {{ cat /dev/zero >>small/filler 2>/dev/null; }}
         {script}"
    );
    let mut unshare = project.command_in("small", require("unshare"));
    Ran::from(unshare.args(["--mount", "bash", "-c", &script]).output().unwrap()).exits(0).stderr
}

#[test]
fn as_root_a_full_disk_is_named_and_room_mends_it() {
    let project = waiting_project();
    project.write("results.json", r#"{ "results": [{ "command": "sort", "times": [0.5] }] }"#);
    assert_contains(&on_a_small_disk(&project, "8m", "! payoff import results.json"), "is full");
    let script = "payoff run sweep.toml & until [[ -e waiting ]] || ! kill -0 $!; do sleep 0.1; done
                  fill; wait $!; fill; payoff import results.json; rm small/filler; payoff import results.json";
    let said = on_a_small_disk(&project, "200m", script);
    let errors = Vec::from_iter(said.lines().filter(|line| line.starts_with("error:")));
    assert!(errors.len() == 2 && errors.iter().all(|error| error.contains("is full")), "{said}");
}
