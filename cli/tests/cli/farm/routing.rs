//! Which agent gets which job, and when.

use std::collections::BTreeSet;

use payoff_model::fleet::AgentDescription;
use payoff_proto::v1::Registration;
use payoff_proto::v1::jobs_client::JobsClient;

use super::{Farm, slow_starter};
use crate::support::{RISCV, assert_contains, chain, column, wait_until};

fn target(keys: &str) -> String {
    format!(r#"target = [{{ name = "t", arch = "x86_64", {keys} }}]"#)
}

#[test]
fn a_job_that_no_agent_can_take_says_what_is_missing() {
    let farm = Farm::start(&[]);
    let _plain = farm.agent("plain", &[]);
    let waiting = |targets: &str| {
        farm.project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 1 }", targets);
        farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr
    };
    assert_contains(
        &waiting(r#"target = [{ name = "t", arch = "riscv64" }]"#),
        "no agent is real riscv64 hardware",
    );
    assert_contains(
        &waiting(&target(r#"features = ["sse2", "warp"], core = "z80""#)),
        "has the core `z80` and has the extension `warp`",
    );
    assert_contains(&waiting(&target(r#"labels = ["Rack-2"]"#)), "has the label `Rack-2`");
    assert_contains(&farm.payoff(&["show"]).exits(0).stdout, "has the label `Rack-2`");
    let _labelled = farm.agent("labelled", &["--label", "rack-2"]);
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
}

#[test]
fn an_emulated_machine_is_never_given_a_measurement() {
    let farm = Farm::start(&[]);
    let _emulator = farm.agent("emulator", &["--emulated"]);
    farm.project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 1 }", "");
    assert_contains(
        &farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr,
        "no agent is real x86_64 hardware",
    );
}

#[test]
fn builds_are_timed_on_one_machine_that_measures() {
    let farm = Farm::start(&[]);
    let _busy = farm.agent("busy", &["--no-measure"]);
    farm.project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 1 }", RISCV);
    let submitted = farm.payoff(&["submit", "sweep.toml", "--time-builds", "--build", "farm"]).exits(0);
    assert_contains(&submitted.stderr, "--time-builds needs a builder that measures");
    let _quiet = farm.agent("quiet", &[]);
    let report = farm.watch(0);
    assert_eq!(column(&report, "verdict"), ["faster"]);
    assert!(report["builds"][1]["built"]["compile_time"]["high"].is_number());
}

#[test]
fn a_target_stays_on_the_kind_of_core_that_it_began_on() {
    let farm = Farm::start(&["--lease", "2s"]);
    let mut first = farm.agent("first", &[]);
    let mut stranger: AgentDescription =
        serde_json::from_value(farm.payoff(&["agents", "--format", "json"]).json()[0].clone()).unwrap();
    let points = format!("params = {{ n = {:?} }}", Vec::from_iter(1..=30));
    farm.project.duel_in_c(&chain("1000"), &chain("n"), &points, "");
    farm.submit(&[]);
    farm.wait_for_a_run_job();
    first.kill();

    (stranger.name, stranger.machine.core) = ("stranger".into(), "another core".into());
    farm.project.write("token", &farm.agent_token);
    let remote = payoff_proto::remote::Remote {
        url: Some(farm.url.clone()),
        token_file: Some(farm.project.path("token")),
        ..Default::default()
    };
    let registration =
        Registration { session: "stranger".into(), profile: payoff_proto::document::encode(&stranger) };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    wait_until("the sweep waits for its own core", || {
        let register = |wire| async { JobsClient::new(wire).register(registration.clone()).await };
        runtime.block_on(async { remote.connection().unwrap().call(register).await.unwrap() });
        farm.payoff(&["show"]).stdout.contains("no agent has that core now")
    });
    let _second = farm.agent("second", &[]);
    assert_eq!(
        BTreeSet::from_iter(column(&farm.watch(0), "machine").iter().map(ToString::to_string)).len(),
        1
    );
}

#[test]
fn a_small_sweep_overtakes_a_huge_one_and_a_low_priority_waits() {
    let farm = Farm::start(&[]);
    let _runner = farm.agent("runner", &[]);
    let sweep_of = |points: usize| {
        let points = format!("params = {{ n = {:?} }}", Vec::from_iter(1..=points));
        farm.project.duel_in_c(&chain("100"), &chain("0"), &points, RISCV);
    };
    let show = |id: &str| farm.payoff(&["show", id, "--format", "json"]).json();
    sweep_of(1900);
    let huge = farm.submit(&[]);
    farm.wait_for_a_run_job();
    sweep_of(3);
    let low = farm.submit(&["--priority", "low"]);
    farm.run(&[]).exits(0);
    assert_eq!((&show(&huge)["state"], &show(&low)["unfinished"]), (&"running".into(), &3.into()));
    farm.payoff(&["cancel", &huge]).exits(0);
    farm.payoff(&["watch", &low]).exits(0);
}

#[test]
fn a_claim_does_not_deadlock_with_a_cancel() {
    let farm = Farm::start(&[]);
    let _runner = farm.agent("runner", &[]);
    let points = format!("params = {{ n = {:?} }}", Vec::from_iter(1..=1900));
    farm.project.duel_in_c(&chain("100"), &chain("0"), &points, RISCV);
    let sweep = farm.submit(&[]);
    farm.wait_for_a_run_job();
    // A cancel's two locks, with time between them for the agent to claim a job.
    farm.sql(
        "CREATE TEMPORARY TABLE locked AS SELECT queue_id FROM jobs WHERE token IS NULL FOR UPDATE;
         SELECT pg_sleep(3);
         SELECT FROM graphile_worker._private_jobs WHERE id IN (TABLE locked) FOR UPDATE",
    );
    farm.payoff(&["cancel", &sweep]).exits(0);
    assert_eq!(farm.sql("SELECT count(*) FROM jobs"), "0");
}

#[test]
fn a_drained_agent_gets_no_work_even_after_a_restart() {
    let farm = Farm::start(&["--lease", "2s"]);
    let (admin, runner) = (farm.token("admin"), farm.agent("runner", &[]));
    assert_contains(
        &farm.payoff_as(&admin, &["agents", "drain", "runer"]).exits(2).stderr,
        "did you mean `runner`",
    );
    assert_contains(&farm.payoff_as(&admin, &["agents", "drain", "runner"]).exits(0).stdout, "drained");
    drop(runner);
    let _runner = farm.agent("runner", &[]);
    assert_contains(&farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr, "but it is drained");
    farm.payoff_as(&admin, &["agents", "undrain", "runner"]).exits(0);
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
}

#[test]
fn a_sweep_says_that_its_agent_is_drained_or_is_busy_with_another() {
    let farm = Farm::start(&[]);
    let _runner = farm.agent("runner", &["--slots", "1"]);
    let admin = farm.token("admin");
    farm.payoff_as(&admin, &["agents", "drain", "runner"]).exits(0);
    farm.project.duel_in_c(
        &chain("1"),
        &slow_starter(100),
        "params = { n = 1 }\ntimeout_seconds = 600",
        RISCV,
    );
    let submitted = farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr;
    assert_contains(&submitted, "building here, because the agent `runner` is drained");
    assert_contains(&submitted, "target `rv`: the agent `runner` could do this, but it is drained");
    farm.payoff_as(&admin, &["agents", "undrain", "runner"]).exits(0);
    farm.wait_for_a_run_job();
    farm.submit(&[]);
    wait_until("it says why", || {
        farm.get("/fleet", &admin).contains("its turn on `runner`, which sweep 1 is using")
    });
    assert_eq!(farm.payoff(&["show", "1", "--format", "json"]).json()["waiting"], serde_json::json!([]));
    farm.payoff(&["cancel", "1"]).exits(0);
}
