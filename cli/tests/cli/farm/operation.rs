//! Looking after a farm.

use std::time::Duration;

use payoff_host::machine::lock::MachineLock;

use super::Farm;
use crate::support::{PAYOFF, Project, Ran, assert_contains, require};

#[test]
fn a_backup_restores_results_artifacts_and_tokens() {
    let farm = Farm::start_in(Project::new().with_private_postgres(), &[]);
    let _agent = farm.agent("runner", &[]);
    let report = farm.run(&[]).exits(0).json();
    farm.on_server(&["backup", "farm.dump"]).exits(0);
    assert_contains(
        &farm.on_server(&["restore", "farm.dump"]).exits(2).stderr,
        "restore into a new PAYOFF_HOME",
    );

    let project = &farm.project;
    assert_contains(&project.payoff(&["restore", "sweep.toml"]).exits(2).stderr, "cannot restore sweep.toml");
    project.payoff(&["restore", "farm.dump"]).exits(0);
    assert_eq!(project.payoff(&["show", "--format", "json"]).exits(0).json(), report);
    assert_contains(
        &project.payoff(&["show", "--artifact", "asm", "--variant", "after"]).exits(0).stdout,
        "kernel:",
    );
    assert_eq!(project.payoff(&["token", "list"]).stdout, farm.on_server(&["token", "list"]).stdout);
    assert_eq!(project.run(0, &[])["sweep"], 2);
}

#[test]
fn gc_drops_old_files_and_keeps_results() {
    let farm = Farm::start(&[]);
    let _agent = farm.agent("runner", &[]);
    let report = farm.run(&[]).exits(0).json();
    let asm = || farm.payoff(&["show", "--artifact", "asm", "--variant", "after"]);
    assert_contains(&farm.on_server(&["gc"]).exits(0).stdout, "freed 0 B in 0 artifacts");
    assert_contains(&farm.on_server(&["gc", "--older-than", "1d"]).exits(0).stdout, "in 0 artifacts");
    assert!(
        !farm
            .on_server(&["gc", "--older-than", "0s", "--dry-run"])
            .exits(0)
            .stdout
            .contains("in 0 artifacts")
    );
    asm().exits(0);
    farm.on_server(&["gc", "--older-than", "0s"]).exits(0);
    assert_contains(&asm().exits(2).stderr, "`payoff gc` may have removed it");
    assert_eq!(farm.watch(0), report);
}

#[test]
fn an_idle_agent_joins_before_it_leaves_and_logs_json() {
    let farm = Farm::start(&[]);
    // Its survey must wait for longer than it may be idle, as when another process is measuring.
    let measuring = MachineLock::exclusive().unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(5));
        drop(measuring);
    });
    let mut agent = farm.agent("runner", &["--idle-exit", "3s", "--log-format", "json", "--no-build"]);
    assert_eq!(agent.exit_code(), Some(0));
    let lines: Vec<serde_json::Value> =
        agent.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        (&lines[0]["name"], &lines[1]["message"]),
        (&"runner".into(), &"leaving, since there is no work".into())
    );
}

#[test]
fn the_metrics_follow_the_work() {
    let farm = Farm::start(&[]);
    let _agent = farm.agent("runner", &[]);
    farm.run(&[]).exits(0);
    let response = farm.get("/metrics", &farm.token("read"));
    let page = response.split_once("\r\n\r\n").unwrap().1;
    for line in
        ["payoff_agents 1\n", "payoff_builds_stored_total 2\n", "payoff_sweeps_running 0\n", "# EOF\n"]
    {
        assert_contains(page, line);
    }
}

#[test]
fn systemd_accepts_the_units() {
    let project = Project::new();
    let programs = std::path::Path::new(PAYOFF).parent().unwrap().display().to_string();
    let units = [
        ("payoff.service", include_str!("../../../../deploy/payoff.service")),
        ("payoff-agent.service", include_str!("../../../../deploy/payoff-agent.service")),
    ];
    for (name, text) in units {
        project.write(name, text.replace("/usr/local/bin", &programs));
        let verified = project
            .command(require("systemd-analyze"))
            .args(["verify", "--man=no", &format!("./{name}")])
            .output();
        let complaints = Ran::from(verified.unwrap()).exits(0).stderr;
        assert!(!complaints.contains(name), "{complaints}");
    }
}
