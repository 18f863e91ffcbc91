//! Tokens, roles and TLS.

use super::Farm;
use crate::support::{PAYOFF, Project, Ran, assert_contains, column, require, wait_until};

/// Every method in `payoff.proto`, as `Service/Method`.
fn methods() -> Vec<String> {
    let (mut service, mut methods) = ("", Vec::new());
    for line in include_str!("../../../../proto/payoff.proto").lines() {
        match line.split([' ', '(']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            ["service", name, ..] => service = name,
            ["rpc", name, ..] => methods.push(format!("{service}/{name}")),
            _ => {}
        }
    }
    methods
}

#[test]
fn every_method_and_page_asks_for_its_role() {
    let farm = Farm::start(&[]);
    let paths =
        || methods().into_iter().map(|method| format!("/payoff.v1.{method}")).chain(["/metrics".into()]);
    let open_to = |token: &str, refusal: &str| {
        let open = paths().filter(|path| !farm.get(path, token).starts_with(&format!("HTTP/1.1 {refusal}")));
        open.map(|path| path.rsplit_once('/').unwrap().1.to_owned()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(open_to("", "401"), "");
    assert_eq!(open_to("payoff_guess", "401"), "");
    assert_eq!(
        open_to(&farm.token("read"), "403"),
        "Watch Latest GetReport List ListRegressions ListAgents Download metrics"
    );
    assert_eq!(
        open_to(&farm.agent_token, "403"),
        "Register Claim Heartbeat Complete Leave Missing Upload Download"
    );
    for args in [&["gc"][..], &["agents", "drain", "x"]] {
        assert_contains(&farm.payoff(args).exits(2).stderr, "needs a token with the role `admin`");
    }
    assert_contains(&farm.get("/healthz", ""), "200 OK");
}

#[test]
fn a_token_is_stored_hashed_and_its_revocation_ends_an_agent() {
    let farm = Farm::start(&["--lease", "2s"]);
    assert!(!farm.sql("SELECT * FROM tokens").contains(&farm.agent_token[8..24]));
    let mut agent = farm.agent("runner", &[]);
    farm.on_server(&["token", "revoke", &farm.agent_token]).exits(0);
    assert_eq!(agent.exit_code(), Some(2));
    assert_contains(&agent.log(), "has been revoked");
    farm.on_server(&["token", "revoke", "1"]).exits(0);
    wait_until("the submitter is refused", || farm.payoff(&["list"]).code == 2);
    assert_eq!(
        farm.on_server(&["token", "list", "--format", "json"]).json()[0]["revoked"].as_str().map(str::len),
        Some(20)
    );
}

#[test]
fn a_submit_token_cannot_take_other_peoples_jobs() {
    let farm = Farm::start(&[]);
    let turned_away =
        farm.agent_command("pretender").env("PAYOFF_TOKEN", &farm.submit_token).output().unwrap();
    assert_contains(&Ran::from(turned_away).exits(2).stderr, "the role `agent`, and yours has `submit`");
    // It registered before it left, and counts as present until its lease ends.
    assert_eq!(farm.sql("SELECT count(*) FROM agents WHERE present_until > now()"), "1");
    assert_contains(&farm.payoff(&["submit", "sweep.toml"]).exits(0).stderr, "no agent has qemu-riscv64");
}

#[test]
fn cleartext_stays_on_loopback_unless_asked_for() {
    let project = Project::new();
    assert_contains(
        &project.payoff(&["serve", "--listen", "0.0.0.0:0"]).exits(2).stderr,
        "--allow-cleartext",
    );
    // Refused before any name is looked up.
    assert_contains(
        &project.payoff(&["list", "--url", "http://farm.invalid"]).exits(2).stderr,
        "--allow-cleartext",
    );
}

/// Writes `NAME.pem` and `NAME.key`, for 127.0.0.1.
pub fn make_certificate(project: &Project, name: &str) {
    let request = format!(
        "{} req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=payoff -keyout {name}.key -out {name}.pem \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        require("openssl").display()
    );
    project.shell(&request).exits(0);
}

#[test]
fn over_tls_a_client_trusts_only_the_certificate_that_it_was_given() {
    let project = Project::new();
    make_certificate(&project, "own");
    make_certificate(&project, "other");
    let farm = Farm::start_in(project, &["--tls-cert", "own.pem", "--tls-key", "own.key"]);
    let _agent = farm.agent("runner", &["--ca", "own.pem"]);
    assert_eq!(column(&farm.run(&["--ca", "own.pem"]).exits(0).json(), "verdict"), ["faster"]);
    assert_contains(&farm.payoff(&["list", "--ca", "other.pem"]).exits(2).stderr, "certificate");
    let mut cleartext = farm.command(PAYOFF, &farm.submit_token);
    Ran::from(cleartext.args(["list", "--url", &farm.url.replace("https", "http")]).output().unwrap())
        .exits(2);
}
