//! The release's `payoff`, as a client of today's coordinator and agent.

use serde_json::json;

use super::{project, words};
use crate::farm::{Daemon, Farm};
use crate::released::likeness::{assert_none, lost_from_json};
use crate::support::{assert_contains, column};

fn farm() -> (Daemon, Farm) {
    let farm = Farm::start_in(project(), &[]);
    (farm.agent("new", &[]), farm)
}

#[test]
#[ignore = "needs scripts/test-released"]
fn it_submits_watches_and_reads() {
    let (_agent, farm) = &farm();
    for (sweep, place) in [("farm", "farm"), ("measured", "here"), ("program", "farm"), ("program", "here")] {
        let id = farm.released_payoff(&format!("submit {sweep}.toml --build {place}")).exits(0).stdout;
        let report = farm.released_payoff(&format!("watch {} --format json", id.trim())).exits(0).json();
        assert_eq!(column(&report, "verdict"), ["faster"], "{sweep}, built {place}");
    }
    let wrong = farm.released_payoff("submit wrong.toml --build farm --wait --format json").exits(1).json();
    assert_eq!(column(&wrong, "verdict"), ["wrong"]);
    farm.released_payoff("import hyperfine.json").exits(0);

    let read = |line: &str| {
        let then = farm.released_payoff(line).exits(0).json();
        assert_none(&lost_from_json(line, &then, &farm.payoff(&words(line)).exits(0).json()));
        then
    };
    assert_eq!(column(&read("show latest --format json"), "value"), [12e6]);
    assert_eq!(read("show 5 --format json"), wrong);
    assert!(!read("show 2 --format json --samples")["comparisons"][0]["samples"].is_null());
    assert_eq!(read("list --format json").as_array().unwrap().len(), 6);
    assert_eq!(farm.released_payoff("agents --format json").exits(0).json()[0]["name"], "new");
    assert_contains(&farm.released_payoff("show 1 --artifact asm --variant head").exits(0).stdout, "kernel:");
}

#[test]
#[ignore = "needs scripts/test-released"]
fn it_tops_up_for_the_gate() {
    let (_agent, farm) = &farm();
    farm.released_payoff("submit topped-up.toml --build farm --wait").exits(0);
    // Every result is too old for this, so each point is run again.
    farm.sql("UPDATE sweeps SET started = now() - interval '9 days'");
    let gate = "gate latest --evidence counted --max-age 7d";
    farm.released_payoff(gate).exits(3);
    assert_contains(&farm.released_payoff(&format!("{gate} --top-up")).exits(0).stderr, "topping up 2");
    assert_eq!(farm.released_payoff("show 1 --format json").exits(0).json()["top_ups"], json!([2]));
    farm.released_payoff(gate).exits(0);
    farm.payoff(&words(gate)).exits(0);
}

#[test]
#[ignore = "needs scripts/test-released"]
fn it_bisects() {
    let (_agent, farm) = &farm();
    farm.released_payoff("submit bisected.toml --build here --wait").exits(0);
    assert_contains(&farm.released_payoff("bisect latest").exits(0).stdout, "loop-vectorize on kernel");
    assert_eq!(farm.payoff(&words("show latest --format json")).exits(0).json()["sweep"], 1);
}
