//! In every command, `latest` is the newest sweep that a user submitted or imported.
//! It is never a top-up, nor a bisection's step.

use std::fs;

use serde_json::{Value, json};

use crate::farm::{get_api, serve_home};
use crate::support::{DRIVER, Project, RISCV, Ran, assert_contains, chain, column};

/// The toolchains that `bisect` searches.
const TOOLCHAINS: &str = "--toolchains ./good,./bad";

/// What a blocked point's error says.
const FAILURE: &str = "status 3";

fn payoff(project: &Project, line: &str) -> Ran {
    project.payoff(&line.split(' ').collect::<Vec<_>>())
}

/// The variant wins at n=1 and n=2, and loses at n=3. While the file `blocked` exists, n=2 cannot be set up.
fn project() -> Project {
    let project = Project::new();
    let set_up = r#"n = payoff_int("n");"#;
    let blockable =
        DRIVER.replace(set_up, &format!(r#"{set_up} if (n == 2 && !access("blocked", F_OK)) _exit(3);"#));
    project.write("driver.c", format!("#include <unistd.h>\n{blockable}")).write("k.c", chain("STEPS")).write(
        "sweep.toml",
        format!(
            r#"name = "steps"
            kernel = [{{ name = "k", source = "k.c", driver = "driver.c", flags = ["-O2"], params = {{ n = [1, 2, 3] }} }}]
            variant = [{{ name = "base", toolchain = "./good" }}, {{ name = "head", toolchain = "./bad" }}]
            {RISCV}"#
        ),
    );
    for (name, steps) in [("good", "100"), ("bad", "n == 3 ? 200 : 50")] {
        project.write(name, format!("#!/bin/sh\nexec clang-22 '-DSTEPS={steps}' \"$@\"\n"));
    }
    project.shell("chmod +x good bad").exits(0);
    project
}

/// Sweep 1 has no result at n=2. Sweep 2, its top-up, has only that.
fn topped_up() -> Project {
    let project = project();
    let report = project.write("blocked", "").run(1, &[]);
    assert_eq!(column(&report, "verdict"), ["faster", "failed", "slower"]);
    assert_contains(column(&report, "error")[1].as_str().unwrap(), FAILURE);
    fs::remove_file(project.path("blocked")).unwrap();
    // The loss is allowed, so that the missing point is all that stands in the gate's way.
    payoff(&project, "gate latest --evidence counted --max-slowdown 200% --top-up").exits(0);
    project
}

/// Sweep 1 is the user's, and the later ones are steps.
fn bisected() -> Project {
    let project = project();
    project.run(0, &[]);
    payoff(&project, &format!("bisect latest {TOOLCHAINS}")).exits(0);
    assert_contains(
        payoff(&project, "show 2 --format json").exits(0).json()["name"].as_str().unwrap(),
        "bisecting 1",
    );
    project
}

#[track_caller]
fn assert_whole(report: &Value) {
    assert_eq!(report["sweep"], 1);
    assert_eq!(column(report, "verdict"), ["faster", "faster", "slower"]);
    assert_eq!([&report["means"][0]["comparisons"], &report["means"][0]["left_out"]], [3, 0]);
}

#[test]
fn after_a_top_up_show_and_watch_give_the_whole_sweep() {
    let project = topped_up();
    assert_eq!(
        column(&payoff(&project, "show 2 --format json").exits(0).json(), "params"),
        [&json!({ "n": 2 })]
    );
    for line in ["show latest", "show", "show 1", "watch latest"] {
        assert_whole(&payoff(&project, &format!("{line} --format json")).exits(0).json());
    }
}

#[test]
fn after_a_top_up_export_gives_the_whole_sweep() {
    let exported = payoff(&topped_up(), "export latest --format csv").exits(0).stdout;
    let mut reader = csv::Reader::from_reader(exported.as_bytes());
    let header = reader.headers().unwrap().clone();
    let places =
        ["sweep", "param.n", "verdict"].map(|name| header.iter().position(|each| each == name).unwrap());
    let rows = reader.records().map(Result::unwrap).map(|row| places.map(|place| &row[place]).join(" "));
    assert_eq!(rows.collect::<Vec<_>>(), ["1 1 faster", "1 2 faster", "1 3 slower"]);
}

#[test]
fn after_a_top_up_a_policy_is_learned_from_the_whole_sweep() {
    let learn = "policy learn latest --by-params --out policy.json --format json";
    let decision = &payoff(&topped_up(), learn).exits(0).json()["decisions"][0];
    assert_eq!(decision["measured"]["n"], json!({ "min": 1.0, "max": 3.0 }));
    let rule = &decision["rules"][0];
    assert_eq!(
        json!([rule["action"], rule["when"]["n"]["max"], rule["support"]["points"]]),
        json!(["head", 2.0, 2])
    );
}

#[test]
fn after_a_top_up_bisect_finds_the_loss_that_was_not_topped_up() {
    let found = payoff(&topped_up(), &format!("bisect latest {TOOLCHAINS}")).exits(0).stdout;
    assert_contains(&found, "k n=3 on rv");
    assert_contains(&found, "culprit: ./bad");
}

#[test]
fn after_a_top_up_a_report_shows_the_whole_sweep() {
    let project = topped_up();
    let page = |sweep: &str| {
        payoff(&project, &format!("report {sweep} --out page.html")).exits(0);
        fs::read_to_string(project.path("page.html")).unwrap()
    };
    let latest = page("latest");
    for point in ["n=1", "n=2", "n=3"] {
        assert!(latest.contains(point), "the page lacks {point}");
    }
    assert!(!latest.contains(FAILURE), "the page has the failure that the top-up mended");
    assert!(latest == page("1"), "the page is not sweep 1's");
}

#[test]
fn after_a_top_up_the_api_gives_the_whole_sweep() {
    let project = topped_up();
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    assert_whole(&serde_json::from_str(&get_api(&url, "sweeps/latest", "").1).unwrap());
    let findings = get_api(&url, "sweeps/latest/findings", "");
    assert_eq!(findings, (200, get_api(&url, "sweeps/1/findings", "").1));
}

#[test]
fn after_a_bisection_watch_follows_the_sweep_that_show_gives() {
    let project = bisected();
    for command in ["show", "watch"] {
        assert_whole(&payoff(&project, &format!("{command} latest --format json")).exits(0).json());
    }
}

#[test]
fn after_a_bisection_cancel_and_retry_name_the_sweep_that_show_gives() {
    let project = bisected();
    assert_contains(&payoff(&project, "cancel latest").exits(0).stderr, "Sweep 1 is not running");
    assert_contains(&payoff(&project, "retry latest").exits(2).stderr, "sweep 1 came from `payoff run`");
}

#[test]
fn an_import_is_latest_even_after_an_older_sweep_is_topped_up() {
    let project = project();
    project.write("blocked", "").run(1, &[]);
    fs::remove_file(project.path("blocked")).unwrap();
    project.write("timed.json", r#"{ "results": [{ "command": "true", "times": [0.5] }] }"#);
    payoff(&project, "import timed.json").exits(0);
    payoff(&project, "gate 1 --evidence counted --max-slowdown 200% --top-up").exits(0);
    for command in ["show", "watch"] {
        assert_eq!(payoff(&project, &format!("{command} latest --format json")).exits(0).json()["sweep"], 2);
    }
}
