//! Where the release printed a wrong result, and exactly what is right instead.

use serde_json::{Value, json};

use super::fixture::{self, Exchange, printed, printed_json, restored};
use super::likeness::{assert_none, csv_as_json, lost_from_json};
use crate::farm::{get_api, serve_home};
use crate::support::assert_contains;

/// The tests below take these over from `stored`.
pub const FILES: [&str; 3] = ["show-topped-up.json", "show-topped-up.csv", "gate-crashing-variant.json"];

/// The place of the one point that the fixture's top-up ran.
const TOPPED_UP: usize = 1;

/// What the release printed, but that a list may count a topped-up sweep's verdicts with its top-up's.
pub fn expected(file: &str, now: &str) -> String {
    if !["list.json", "sweeps.json"].contains(&file) {
        return printed(file);
    }
    let place = |list: &Value, sweep: &str| {
        let id = &printed_json(&format!("show-{sweep}.json"))["sweep"];
        list.as_array().unwrap().iter().position(|each| each["sweep"] == *id).unwrap()
    };
    let mut list = printed_json(file);
    let (topped_up, merged) =
        (place(&list, "topped-up"), list[place(&list, "unblocked")]["verdicts"].clone());
    if serde_json::from_str::<Value>(now).is_ok_and(|now| now[topped_up]["verdicts"] == merged) {
        list[topped_up]["verdicts"] = merged;
    }
    list.to_string()
}

#[test]
fn a_topped_up_sweep_is_read_with_its_top_up_merged_in() {
    let project = restored();
    let mut merged = printed_json("show-topped-up.json");
    assert_eq!(merged["comparisons"][TOPPED_UP]["verdict"], "failed");
    merged["comparisons"][TOPPED_UP] = printed_json("show-top-up.json")["comparisons"][0].take();
    merged["means"] = printed_json("show-unblocked.json")["means"].take();
    let shown = Exchange::command("show-topped-up.json").run(&project).exits(0).json();
    assert_none(&lost_from_json("show", &merged, &shown));

    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let (_, body) = get_api(&url, &format!("sweeps/{}", merged["sweep"]), fixture::read("token").trim());
    assert_none(&lost_from_json("route", &merged, &serde_json::from_str(&body).unwrap()));

    let mut rows = csv_as_json(&printed("show-unblocked.csv"));
    for row in rows.as_array_mut().unwrap() {
        row["sweep"] = json!(merged["sweep"].to_string());
    }
    let shown = Exchange::command("show-topped-up.csv").run(&project).exits(0).stdout;
    assert_none(&lost_from_json("csv", &rows, &csv_as_json(&shown)));
}

#[test]
fn the_gate_fails_on_a_crashing_variant() {
    let now = Exchange::command("gate-crashing-variant.json").run(&restored()).exits(1).json();
    let mut failed = printed_json("gate-crashing-variant.json");
    // The crash comes first, as the worst check. It was a lack of coverage, which a top-up could mend.
    let crash = &failed["checks"][0];
    assert_eq!(crash["status"], "undecided");
    failed["checks"][0] =
        json!({ "subject": crash["subject"], "evidence": crash["evidence"], "status": "fail" });
    failed["status"] = json!("fail");
    failed["notes"].as_array_mut().unwrap().retain(|note| !note.as_str().unwrap().contains("--top-up"));
    assert_none(&lost_from_json("gate", &failed, &now));
    assert!(now["checks"][0]["rule"].is_string(), "{now}");
    assert_contains(now["checks"][0]["detail"].as_str().unwrap(), "SIGSEGV");
}
