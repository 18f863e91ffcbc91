//! The release's agent, working for today's coordinator.

use nix::sys::signal::Signal;
use serde_json::Value;

use super::{project, released, words};
use crate::farm::Farm;
use crate::released::likeness::{assert_none, lost_from_json};
use crate::support::{PAYOFF, Ran, assert_contains, column, wait_until};

/// Submits with today's `payoff`. It does not wait for ever on work that no agent is given.
#[track_caller]
fn run(farm: &Farm, arguments: &str, code: i32) -> Value {
    let id = farm.payoff(&words(&format!("submit {arguments}"))).exits(0).stdout;
    finish(farm, id.trim(), code)
}

#[track_caller]
fn finish(farm: &Farm, id: &str, code: i32) -> Value {
    wait_until(&format!("sweep {id} ends"), || {
        farm.payoff(&["show", id, "--format", "json"]).exits(0).json()["state"] != "running"
    });
    farm.payoff(&["watch", id, "--format", "json"]).exits(code).json()
}

#[test]
#[ignore = "needs scripts/test-released"]
fn it_builds_and_runs_each_kind_of_sweep() {
    let farm = Farm::start_in(project(), &[]);
    let _agent = farm.released_agent("old");
    for (arguments, evidence) in [
        ("measured.toml --build farm", "measured"),
        ("farm.toml --build farm", "counted"),
        ("modelled.toml --build farm", "modelled"),
        ("program.toml --build farm", "counted"),
        ("measured.toml --build here", "measured"),
        ("program.toml --build here", "counted"),
    ] {
        let report = run(&farm, arguments, 0);
        assert_eq!(
            ["verdict", "evidence"].map(|field| column(&report, field)),
            [["faster"], [evidence]],
            "{arguments}"
        );
    }
    let report = run(&farm, "farm.toml --pgo --build farm", 0);
    assert_eq!(column(&report, "verdict"), ["faster"]);
    assert!(report["builds"][1]["built"]["artifacts"]["profile"].is_string(), "{report}");
}

#[test]
#[ignore = "needs scripts/test-released"]
fn its_failures_are_understood() {
    let farm = Farm::start_in(project(), &[]);
    let _agent = farm.released_agent("old");
    for (sweep, verdict, cause, gate) in [
        ("wrong", "wrong", "output 0", 1),
        ("failed-build", "failed", "undeclared identifier", 3),
        ("crashing-baseline", "failed", "SIGSEGV", 3),
    ] {
        let report = run(&farm, &format!("{sweep}.toml --build farm"), 1);
        assert_eq!(column(&report, "verdict"), [verdict], "{sweep}");
        assert_contains(column(&report, "error")[0].as_str().unwrap(), cause);
        farm.payoff(&words("gate latest --evidence counted")).exits(gate);
    }
    let report = run(&farm, "crashing-variant.toml --build farm", 1);
    assert_eq!(column(&report, "verdict"), ["faster", "failed"]);
    assert_contains(column(&report, "error")[1].as_str().unwrap(), "SIGSEGV");
}

#[test]
#[ignore = "needs scripts/test-released"]
fn it_works_on_through_an_upgrade_of_its_coordinator() {
    // The agent's registration must outlast the upgrade, however slow that is.
    let lease = ["--lease", "10m"];
    let mut farm = Farm::start_of(&released("payoff"), project().with_private_postgres(), &lease);
    let mut agent = farm.released_agent("old");
    let before = farm.released_payoff("submit farm.toml --build farm --wait --format json").exits(0).json();
    // So that the release's jobs are still queued, and today's coordinator hands them out.
    let admin = farm.token("admin");
    let set = |farm: &Farm, state: &str| {
        let mut command = farm.command(&farm.coordinator_program, &admin);
        Ran::from(command.args(["agents", state, "old"]).output().unwrap()).exits(0);
    };
    set(&farm, "drain");
    let queued = farm.released_payoff("submit program.toml --build farm").exits(0).stdout;
    farm.coordinator.signal(Signal::SIGTERM);
    assert_eq!(farm.coordinator.exit_code(), Some(0));

    farm.coordinator_program = PAYOFF.into();
    farm.restart_coordinator(&lease);
    assert_none(&lost_from_json(
        "show",
        &before,
        &farm.payoff(&words("show 1 --format json")).exits(0).json(),
    ));
    assert_eq!(farm.payoff(&["show", queued.trim(), "--format", "json"]).exits(0).json()["unfinished"], 1);
    set(&farm, "undrain");
    assert_eq!(column(&finish(&farm, queued.trim(), 0), "verdict"), ["faster"]);
    for arguments in ["measured.toml --build farm", "farm.toml --pgo --build farm"] {
        assert_eq!(column(&run(&farm, arguments, 0), "verdict"), ["faster"], "{arguments}");
    }
    assert!(agent.is_alive());
}
