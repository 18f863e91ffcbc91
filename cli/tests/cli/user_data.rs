//! No command costs a user a file, or makes a database by reading.

use std::fs;

use crate::support::{PAYOFF, Project, Ran, assert_contains};

const RESULTS: &str = r#"{ "results": [{ "command": "sort", "times": [0.5] }] }"#;

fn payoff_in(project: &Project, home: &str, line: &str) -> Ran {
    project.command_in(home, PAYOFF).args(line.split(' ')).output().unwrap().into()
}

/// Imports a sweep, and returns its backup, which is in `good.dump`.
fn back_up_one_sweep(project: &Project) -> Vec<u8> {
    project.write("results.json", RESULTS).payoff(&["import", "results.json"]).exits(0);
    project.payoff(&["backup", "good.dump"]).exits(0);
    fs::read(project.path("good.dump")).unwrap()
}

fn read_everything(project: &Project, home: &str) {
    for line in ["list", "regressions", "agents", "token list"] {
        assert_eq!(payoff_in(project, home, &format!("{line} --format json")).exits(0).stdout, "[]\n");
    }
    for line in ["show", "watch", "gate latest", "bisect", "export --format csv", "report --out page.html"] {
        assert_contains(&payoff_in(project, home, line).exits(2).stderr, "no sweep has been recorded yet");
    }
    for line in ["token revoke 1", "regressions mute 1", "agents drain board", "backup new.dump"] {
        payoff_in(project, home, line).exits(2);
    }
    assert!(!project.path(home).exists() && !project.path("new.dump").exists());
    assert_contains(&payoff_in(project, home, "gc").exits(0).stdout, "in 0 artifacts");
}

#[test]
fn reading_an_empty_database_leaves_it_fit_to_restore_into() {
    let project = Project::new();
    back_up_one_sweep(&project);
    read_everything(&project, "new");
    assert_eq!(project.sql("new", "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
    payoff_in(&project, "new", "restore good.dump").exits(0);
    assert_contains(&payoff_in(&project, "new", "list").exits(0).stdout, "1 unpaired");
}

#[test]
fn reading_a_new_home_makes_no_private_postgres() {
    let project = Project::new();
    back_up_one_sweep(&project);
    let project = project.with_private_postgres();
    read_everything(&project, "new");
    assert!(!project.path("new/postgres").exists());
    // A restore that fails leaves a Postgres with no tables.
    payoff_in(&project, "new", "restore results.json").exits(2);
    payoff_in(&project, "new", "list").exits(0);
    payoff_in(&project, "new", "restore good.dump").exits(0);
    assert_contains(&payoff_in(&project, "new", "list").exits(0).stdout, "1 unpaired");
}

#[test]
fn a_backup_of_the_wrong_database_does_not_replace_a_good_one() {
    let project = Project::new();
    let good = back_up_one_sweep(&project);
    let refusal = |command: &mut std::process::Command| {
        let ran = Ran::from(command.args(["backup", "good.dump"]).output().unwrap()).exits(2);
        assert!(fs::read(project.path("good.dump")).unwrap() == good);
        ran.stderr
    };
    assert_contains(&refusal(&mut project.command_without_database("hoem", PAYOFF)), "hoem");
    assert_contains(&refusal(&mut project.command_in("unused", PAYOFF)), "nothing to back up");
    drop(crate::farm::serve_home(&project, "only tables", "127.0.0.1:0", &[]));
    assert_contains(&refusal(&mut project.command_in("only tables", PAYOFF)), "nothing to back up");

    let with_a_farm_named = || {
        let mut command = project.command(PAYOFF);
        command.env("PAYOFF_URL", "https://farm.invalid");
        command
    };
    assert_contains(&refusal(&mut with_a_farm_named()), "PAYOFF_URL");
    // With tokens it is a coordinator's database.
    project.payoff(&["token", "create", "--role", "read"]).exits(0);
    Ran::from(with_a_farm_named().args(["backup", "good.dump"]).output().unwrap()).exits(0);
}

#[test]
fn a_file_that_cannot_be_written_whole_stays_as_it_was() {
    let project = Project::new();
    back_up_one_sweep(&project);
    for command in ["export --format csv --out", "export --format parquet --out", "report --out", "backup"] {
        project.write("kept", "earlier");
        let ran = project.shell(&format!("trap '' XFSZ; ulimit -f 0; '{PAYOFF}' {command} kept")).exits(2);
        assert_contains(&ran.stderr, "File too large");
        assert_eq!(fs::read_to_string(project.path("kept")).unwrap(), "earlier");
    }
}

#[test]
fn listing_a_google_benchmarks_names_cannot_overwrite_the_users_files() {
    let project = Project::new();
    project.write("notes.txt", "mine").write("input.txt", "mine").write(
        "b.c",
        r#"#include <stdio.h>
        int main(void) { return !(fopen("notes.txt", "w") && fopen("input.txt", "w") && puts("only") >= 0); }"#,
    );
    project.write(
        "sweep.toml",
        r#"name = "google"
        program = [{ name = "b", sources = ["b.c"], inputs = ["input.txt"], google_benchmark = true }]
        variant = [{ name = "stock", flags = ["-O1"] }, { name = "patched", flags = ["-O2"] }]"#,
    );
    assert_eq!(project.run(0, &["--dry-run"])["comparisons"], 1);
    for file in ["notes.txt", "input.txt"] {
        assert_eq!(fs::read_to_string(project.path(file)).unwrap(), "mine");
    }
}
