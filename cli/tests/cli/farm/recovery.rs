//! One fault at a time. `as_root_faults` mixes them.

use std::fs;

use nix::sys::signal::Signal;

use super::{Farm, serve, slow_starter};
use crate::support::{Project, RISCV, assert_contains, chain, column, wait_until};

const SHORT_LEASE: [&str; 2] = ["--lease", "2s"];

/// Gives the farm a sweep of one comparison, long enough to interrupt.
fn slowed(farm: Farm) -> Farm {
    farm.project.duel_in_c(&chain("100"), &slow_starter(2), "params = { n = 1 }", RISCV);
    farm
}

/// A lease comes before the agent has its job or its executables. It builds QEMU's plugin once it has both.
fn wait_until_the_runner_needs_no_coordinator(farm: &Farm) {
    wait_until("the executables are fetched", || {
        fs::read_dir(farm.project.path("runner/agent/cache/qemu-plugins"))
            .is_ok_and(|mut entries| entries.any(|entry| entry.unwrap().path().join("receipt.json").exists()))
    });
}

#[test]
fn a_paused_agent_loses_its_job_and_cannot_change_the_result() {
    let farm = slowed(Farm::start(&SHORT_LEASE));
    let mut paused = farm.agent("paused", &[]);
    farm.submit(&[]);
    farm.wait_for_a_run_job();
    let token = farm.sql("SELECT token FROM jobs");
    paused.signal(Signal::SIGSTOP);
    wait_until("the lease runs out", || farm.sql("SELECT count(token) FROM jobs") == "0");

    farm.project.write("token", &farm.agent_token);
    let remote = payoff_proto::remote::Remote {
        url: Some(farm.url.clone()),
        token_file: Some(farm.project.path("token")),
        ..Default::default()
    };
    let stale = payoff_model::run::RunOutcome::from(payoff_model::finding::Finding::identical());
    let stale = payoff_proto::v1::Completion { token, ran: vec![(&stale).into()], ..Default::default() };
    let complete =
        |wire| async { payoff_proto::v1::jobs_client::JobsClient::new(wire).complete(stale.clone()).await };
    let reply = tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(async { remote.connection().unwrap().call(complete).await });
    assert!(!reply.unwrap().accepted);

    paused.signal(Signal::SIGCONT);
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
    assert_contains(&farm.get("/metrics", &farm.submit_token), "payoff_comparisons_stored_total 1\n");
}

#[test]
fn a_job_that_keeps_killing_agents_is_set_aside_and_the_rest_finish() {
    let farm = Farm::start(&SHORT_LEASE);
    let killer = "#include <signal.h>\n#include <unistd.h>\nlong kernel(long n) { if (n == 2) kill(getppid(), SIGKILL); return n; }";
    farm.project.duel_in_c(&chain("100"), killer, "params = { n = [1, 2, 3] }", RISCV);
    farm.submit(&[]);
    let start = || {
        super::Daemon::start(
            farm.agent_command("board").args(["--no-sandbox", "--no-build"]),
            farm.project.path("board.log"),
        )
    };
    let mut board = start();
    wait_until("the sweep ends", || {
        if !board.is_alive() {
            board = start();
        }
        farm.sql("SELECT state FROM sweeps") == "finished"
    });
    let report = farm.watch(1);
    assert_eq!(column(&report, "verdict"), ["faster", "failed", "faster"]);
    assert_eq!(
        column(&report, "error")[1],
        "set aside after 3 attempts; the last, on board: the agent stopped answering"
    );
}

#[test]
fn a_finished_result_outlasts_the_coordinator_and_then_the_agent() {
    let mut farm = slowed(Farm::start(&[]));
    let mut agent = farm.agent("runner", &[]);
    farm.submit(&[]);
    wait_until_the_runner_needs_no_coordinator(&farm);
    farm.coordinator.kill();
    let spool = farm.project.path("runner/agent/spool");
    wait_until("the result is on disk", || {
        fs::read_dir(&spool).unwrap().flatten().any(|file| file.file_name().len() == 64)
    });
    agent.kill();
    farm.restart_coordinator(&[]);
    // With no tools, it could not do the job again.
    let _agent = farm.join("runner", farm.agent_command("runner").env("PATH", "").arg("--no-sandbox"));
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
    assert_eq!(fs::read_dir(&spool).unwrap().count(), 0);
}

#[test]
fn a_second_coordinator_takes_over() {
    let mut farm = slowed(Farm::start(&[]));
    let (_second, url) = serve(&farm.project, "127.0.0.1:0", &[]);
    farm.url = format!("{},{url}", farm.url);
    let _agent = farm.agent("runner", &[]);
    farm.submit(&[]);
    wait_until_the_runner_needs_no_coordinator(&farm);
    farm.coordinator.kill();
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
    assert_eq!(farm.sql("SELECT attempts FROM comparisons"), "0");
}

#[test]
fn a_damaged_executable_is_built_again() {
    let farm = Farm::start(&[]);
    let _builder = farm.agent("builder", &["--no-measure"]);
    farm.project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 1 }", "");
    farm.submit(&[]);
    wait_until("both builds are done", || farm.sql("SELECT count(outcome) FROM builds") == "2");
    farm.sql("UPDATE artifact_chunks SET data = 'rot' WHERE hash IN (SELECT outcome->'built'->'executables'->>'bundle' FROM builds)");
    let _board = farm.agent("board", &["--no-build"]);
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
}

#[test]
fn a_signal_lets_an_agent_finish_its_comparison_and_a_coordinator_its_calls() {
    let mut farm = slowed(Farm::start_in(Project::new().with_private_postgres(), &[]));
    let mut agent = farm.agent("runner", &[]);
    farm.submit(&[]);
    wait_until_the_runner_needs_no_coordinator(&farm);
    agent.signal(Signal::SIGTERM);
    assert_eq!(agent.exit_code(), Some(0));
    assert_eq!(farm.payoff(&["agents", "--format", "json"]).json()[0]["state"], "gone");
    assert_eq!(farm.sql("SELECT count(token) + (SELECT attempts FROM comparisons) FROM jobs"), "0");
    farm.coordinator.signal(Signal::SIGTERM);
    assert_eq!(farm.coordinator.exit_code(), Some(0));
    assert!(!farm.project.path("server/postgres/data/postmaster.pid").exists());
}
