//! Regression tracking. Each "revision" is a clang that sets the length of the kernel's loop.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::browser::Browser;
use crate::farm::{fetch, serve_home};
use crate::support::{Project, RISCV, assert_contains, chain, require};

fn project() -> Project {
    let project = Project::new();
    project
        .write("k.c", format!("#include \"k.h\"\n{}", chain("STEPS + EXTRA")))
        .write("k.h", "#define EXTRA 0");
    project.write(
        "sweep.toml",
        format!(
            r#"name = "nightly"
               series = "main"
               kernel = [{{ name = "k", source = "k.c", driver = "driver.c", flags = ["-O2"], params = {{ n = [1, 2] }} }}]
               variant = [{{ name = "pinned", flags = ["-DSTEPS=100"] }}, {{ name = "head", toolchain = "./clang" }}]
               {RISCV}"#
        ),
    );
    project
}

fn record(project: &Project, revision: &str, steps: u32) {
    project
        .write("clang", format!("#!/bin/sh\nexec {} -DSTEPS={steps} \"$@\"", require("clang-22").display()));
    std::fs::set_permissions(project.path("clang"), std::fs::Permissions::from_mode(0o755)).unwrap();
    project.run(0, &["--revision", revision]);
}

fn listed(project: &Project) -> Value {
    let all = project.payoff(&["regressions", "--all", "--format", "json"]).exits(0).json();
    all.as_array()
        .unwrap()
        .iter()
        .map(|each| json!([each["id"], each["from"], each["to"], each["lines"], each["state"], each["bug"]]))
        .collect()
}

#[test]
fn a_regression_can_be_acknowledged_before_anyone_has_listed_it() {
    let project = project();
    record(&project, "r1", 100);
    record(&project, "r2", 150);
    project.payoff(&["regressions", "acknowledge", "1", "--bug", "123"]).exits(0);
    assert_eq!(listed(&project), json!([[1, "r1", "r2", 2, "acknowledged", "123"]]));
}

#[test]
fn a_regression_opens_narrows_and_closes_whatever_the_order_of_arrival() {
    let project = project();
    record(&project, "r100", 150);
    record(&project, "r9", 100);
    assert_eq!(listed(&project), json!([[1, "r9", "r100", 2, "open", null]]));
    assert_contains(&project.payoff(&["regressions"]).exits(0).stdout, "+48% counted");

    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    browser.visit(&format!("{url}/regressions"));
    browser.click("//a[.='r9 → r100']");
    browser.type_into("bug", "javascript:alert(1)");
    browser.click("//button[.='Acknowledge']");
    assert_eq!(
        browser.text("//h1/span[.='acknowledged']/following::a[1][not(@href)]"),
        "javascript:alert(1)"
    );
    browser.click("//tbody//a");
    assert_contains(&browser.text("//figure"), "+48% worse");

    record(&project, "r50", 100);
    assert_eq!(listed(&project), json!([[1, "r50", "r100", 2, "acknowledged", "javascript:alert(1)"]]));
    project.payoff(&["regressions", "mute", "1", "--bug", ""]).exits(0);
    assert_eq!(project.payoff(&["regressions", "--format", "json"]).json(), json!([]));
    let patch = ["--request", "PATCH", "--json", r#"{"state": "open"}"#];
    assert_contains(
        &fetch(&[&[&*format!("{url}/api/v1/regressions/1")], &patch[..]].concat()),
        r#""state":"open""#,
    );
    record(&project, "r101", 101);
    assert_eq!(listed(&project), json!([[1, "r50", "r100", 2, "closed", null]]));
}

#[test]
fn a_changed_header_starts_a_segment_and_is_no_regression() {
    let project = project();
    record(&project, "1", 100);
    project.write("k.h", "#define EXTRA 100");
    record(&project, "2", 100);
    assert_eq!(listed(&project), json!([]));
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    assert_eq!(fetch(&[&format!("{url}/api/v1/history/1")]).matches("\"levels\"").count(), 2);
    assert_eq!(fetch(&[&format!("{url}/api/v1/history?q=HEAD+n%3D2")]).matches("\"id\"").count(), 1);
}

#[test]
fn a_revision_with_no_order_or_no_series_is_refused() {
    let project = project();
    assert_contains(
        &project.payoff(&["run", "sweep.toml", "--revision", "0a1b2c3d"]).exits(2).stderr,
        "git describe",
    );
    assert_contains(
        &project.payoff(&["run", "sweep.toml", "--series", "other"]).exits(2).stderr,
        "give both",
    );
}
