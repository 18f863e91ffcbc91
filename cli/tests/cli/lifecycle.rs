//! However a run ends, its results so far are kept and no process is left.

mod resuming;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, Uid, User};

use crate::farm::serve_home;
use crate::support::{PAYOFF, Project, RISCV, Ran, assert_contains, chain, column, wait_until};

/// The live processes that work in the project's folder or name it.
fn processes(project: &Project) -> Vec<String> {
    let folder = project.path("");
    let name = folder.file_name().unwrap().to_str().unwrap();
    let describe = |process: fs::DirEntry| {
        let command = String::from_utf8_lossy(&fs::read(process.path().join("cmdline")).ok()?).into_owned();
        let working_in = fs::read_link(process.path().join("cwd")).ok()?;
        (command.contains(name) || working_in.starts_with(&folder)).then_some(command)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

fn private_project() -> Project {
    Project::new().with_private_postgres()
}

fn quick_project() -> Project {
    let project = private_project();
    project.duel_in_c(&chain("100"), &chain("n"), "params = { n = 1 }", RISCV);
    project
}

fn spawn(project: &Project, file: &str) -> Child {
    let mut command = project.command(PAYOFF);
    command
        .args(["run", file, "--format", "json"])
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Starts a sweep whose second point hangs, and waits until it does and the first is recorded.
fn hanging_run(project: &Project) -> Child {
    let hanging = "#include <stdio.h>\n#include <unistd.h>\n\
                   long kernel(long n) { if (n == 2) { fclose(fopen(\"hanging\", \"w\")); for (;;) pause(); } return n; }";
    project.duel_in_c(&chain("100"), hanging, "params = { n = [1, 2] }\ntimeout_seconds = 600", RISCV);
    let run = spawn(project, "sweep.toml");
    wait_until("the kernel hangs", || project.path("hanging").exists());
    wait_until("one result is in", || {
        project.payoff(&["list"]).stdout.contains("running  1 faster, 1 unfinished")
    });
    run
}

fn signal(run: &Child, signal: Signal) {
    killpg(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
}

#[test]
fn a_finished_run_leaves_no_process() {
    let project = quick_project();
    project.run(0, &[]);
    assert_eq!(processes(&project), [""; 0]);
}

#[test]
fn ctrl_c_prints_the_results_so_far() {
    let project = private_project();
    let run = hanging_run(&project);
    assert!(processes(&project).iter().any(|command| command.contains("postgres")));
    signal(&run, Signal::SIGINT);
    let report = Ran::from(run.wait_with_output().unwrap()).exits(2).json();
    assert_eq!((report["state"].as_str(), report["unfinished"].as_u64()), (Some("interrupted"), Some(1)));
    assert_eq!(column(&report, "verdict"), ["faster"]);
    wait_until("every process is gone", || processes(&project).is_empty());
}

#[test]
fn kill_9_leaves_no_process_and_loses_no_result() {
    let project = private_project();
    let mut run = hanging_run(&project);
    signal(&run, Signal::SIGKILL);
    run.wait().unwrap();
    wait_until("every process is gone", || processes(&project).is_empty());
    assert_contains(&project.payoff(&["list"]).stdout, "interrupted  1 faster, 1 unfinished");
    project.duel_in_c(&chain("100"), &chain("n"), "params = { n = 1 }", RISCV).run(0, &[]);
}

#[test]
fn runs_at_once_share_the_database_from_its_creation() {
    let project = quick_project();
    let runs = [(); 3].map(|()| spawn(&project, "sweep.toml"));
    let mut ids =
        runs.map(|run| Ran::from(run.wait_with_output().unwrap()).exits(0).json()["sweep"].as_i64().unwrap());
    ids.sort_unstable();
    assert_eq!(ids, [1, 2, 3]);
    assert_eq!(processes(&project), [""; 0]);
}

#[test]
fn it_works_from_a_private_home_with_a_long_path() {
    let project = quick_project();
    fs::set_permissions(project.path(""), fs::Permissions::from_mode(0o700)).unwrap();
    let home = project.path(&"long".repeat(50));
    Ran::from(project.command(PAYOFF).args(["run", "sweep.toml"]).env("PAYOFF_HOME", home).output().unwrap())
        .exits(0);
}

#[test]
fn it_works_as_an_ordinary_user() {
    let project = Project::with_empty_cache().with_private_postgres();
    project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 1 }", "");
    fs::copy(PAYOFF, project.path("payoff")).unwrap();
    let mut command = project.command(project.path("payoff"));
    if Uid::effective().is_root() {
        let user = User::from_name("nobody").unwrap().unwrap();
        nix::unistd::chown(&project.path(""), Some(user.uid), Some(user.gid)).unwrap();
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    assert_contains(
        &Ran::from(command.args(["run", "sweep.toml"]).output().unwrap()).exits(0).stdout,
        "faster",
    );
}

#[test]
fn database_url_names_an_outside_postgres() {
    // Another project's coordinator keeps a server up for this one to use.
    let (host, project) = (quick_project(), quick_project());
    host.run(0, &[]);
    let (mut keeping, _) = serve_home(&host, "home", "127.0.0.1:0", &[]);
    let url = format!(
        "postgres:///postgres?user=payoff&host={}",
        host.path("home/postgres").display().to_string().replace(' ', "%20")
    );
    let run = |url: &str| {
        Ran::from(
            project.command(PAYOFF).args(["run", "sweep.toml"]).env("DATABASE_URL", url).output().unwrap(),
        )
    };
    assert_contains(&run(&url).exits(0).stdout, "sweep 2");
    assert!(!project.path("home/postgres").exists());
    keeping.signal(Signal::SIGINT);
    keeping.exit_code();
    assert_contains(&run(&url).exits(2).stderr, "cannot connect to Postgres");
}
