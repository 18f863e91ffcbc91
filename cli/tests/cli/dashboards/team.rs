//! The pages of a farm that several people, and several coordinators, share.

use serde_json::{Value, json};

use super::browser::Browser;
use super::imported::{import_args, reports, step, summary};
use crate::farm::{Farm, fetch, get_api, make_certificate, serve};
use crate::support::{Project, assert_contains, column};

fn named_token(farm: &Farm, role: &str, name: &str) -> String {
    farm.on_server(&["token", "create", "--role", role, "--name", name]).exits(0).stdout.trim().to_owned()
}

#[test]
fn over_tls_a_person_signs_in_is_told_what_their_role_allows_and_signs_out() {
    let project = Project::new();
    make_certificate(&project, "own");
    let mut farm = Farm::start_in(project, &["--tls-cert", "own.pem", "--tls-key", "own.key"]);
    let files = reports(&farm.project, "board", 1..=10, step("sort", 6, 1.5));
    farm.payoff(&[import_args(&files), vec!["--ca", "own.pem"]].concat()).exits(0);
    farm.payoff(&["regressions", "--ca", "own.pem"]).exits(0);
    let (browser, page) = (Browser::start(&farm.project), format!("{}/regressions/1", farm.url));
    assert!(page.starts_with("https://"));

    browser.visit(&page);
    browser.type_into("token", &format!("{}\n", named_token(&farm, "read", "grace")));
    assert_eq!(browser.text("//nav/div[@class='account']"), "gracereadSign out");
    assert_contains(&browser.text("//form[fieldset/@disabled]/p"), "needs a token with the role submit");
    let cookie = &browser.cookies()[0];
    assert_eq!([&cookie["secure"], &cookie["httpOnly"]], [true, true]);
    // As from a page that was opened under another token.
    browser.evaluate("document.querySelector('form.triage').submit()");
    assert_contains(&browser.text("//h1[.='Forbidden']/following::p"), "role `submit`");

    browser.visit(&page);
    browser.click("//button[.='Sign out']");
    browser.find("//h1[.='Sign in']");
    assert_eq!(browser.cookies(), json!([]));
    browser.visit(&page);
    let token = named_token(&farm, "submit", "ada");
    browser.type_into("token", &format!("{token}\n"));
    browser.type_into("reason", "a known trade");
    browser.click("//button[.='Close']");
    let cause = browser.text("//p[@id='cause']");
    assert!(cause.starts_with("closed by ada on 20") && cause.ends_with(": a known trade"), "{cause}");

    browser.click("//nav/a[.='Fleet']");
    browser.find("//h1[.='Fleet']");
    farm.on_server(&["token", "revoke", &token]).exits(0);
    browser.find("//*[@id='stale'][contains(., 'sign')]");
    farm.coordinator.kill();
    browser.find("//*[@id='stale'][contains(., 'does not answer')]");
}

#[test]
fn two_coordinators_on_one_database_are_one_farm() {
    let mut farm = Farm::start(&[]);
    let (_second, second) = serve(&farm.project, "127.0.0.1:0", &[]);
    let urls = [farm.url.clone(), second.clone()];
    let listed =
        |url: &str| farm.payoff(&["regressions", "--all", "--format", "json", "--url", url]).exits(0).json();
    let files = ["arm", "x86"].map(|machine| reports(&farm.project, machine, 1..=10, step("sort", 6, 1.5)));
    let tokens = ["ada", "grace"].map(|name| named_token(&farm, "submit", name));
    let at_once = |act: &(dyn Fn(usize) + Sync)| {
        std::thread::scope(|scope| {
            scope.spawn(|| act(0));
            act(1);
        });
    };
    at_once(&|side| {
        farm.payoff(&[import_args(&files[side]), vec!["--url", &urls[side]]].concat()).exits(0);
        listed(&urls[side]);
    });
    at_once(&|side| {
        let change = [r#"{"state": "acknowledged"}"#, r#"{"bug": "17"}"#][side];
        let route = format!("{}/api/v1/regressions/1", urls[side]);
        assert_contains(
            &fetch(&[&route, "--request", "PATCH", "--json", change, "--oauth2-bearer", &tokens[side]]),
            "200 OK",
        );
    });
    let [first_sees, second_sees] = urls.each_ref().map(|url| listed(url));
    assert_eq!(first_sees, second_sees);
    assert_eq!(summary(&first_sees), json!([[1, 5, 6, 2, "acknowledged", "17"]]));
    let events = first_sees[0]["events"].as_array().unwrap();
    let mut log = Vec::from_iter(
        events.iter().map(|event| format!("{} {}", event["action"], event["by"]).replace('"', "")),
    );
    log.sort();
    assert_eq!(log, ["acknowledged ada", "linked grace", "raised null"]);

    // The first takes the sweep and dies. The second has the only agent.
    let sweep = farm.submit(&[]);
    farm.coordinator.kill();
    farm.url = second;
    let _agent = farm.agent("runner", &[]);
    assert_eq!(column(&farm.watch(0), "verdict"), ["faster"]);
    let (_, found) = get_api(&farm.url, "sweeps?q=rv+after&state=finished", &tokens[0]);
    assert_eq!(serde_json::from_str::<Value>(&found).unwrap()[0]["sweep"].to_string(), sweep);
}
