use super::browser::Browser;
use super::{MARKUP, record_a_sweep};
use crate::farm::{Farm, fetch, serve_home};
use crate::support::{PAYOFF, Project, assert_contains, chain, column};

#[test]
fn two_clicks_lead_from_the_list_to_the_assembly_and_names_stay_text() {
    let project = Project::new();
    record_a_sweep(&project);
    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    browser.visit(&url);
    assert_eq!(browser.text("//tbody//a"), format!("sweep {MARKUP}"));
    browser.assert_inert();

    browser.click("//tbody//a");
    assert_contains(&browser.text("(//h2)[1]"), "Wrong results");
    assert_contains(
        &browser.text("//ul[@class='headlines']/li[1]"),
        "broken gives wrong results on arm at 2 of 6 points",
    );
    let finding = browser.text("//ul[@class='headlines']/li[2]");
    assert_contains(
        &finding,
        &format!("countedv {MARKUP} saves instructions on </text><b>rv up to n=5; worst loss"),
    );
    assert_contains(&browser.text("//main"), "adds instructions from n between 5 and 80");
    browser.assert_inert();

    browser.click("//ul[@class='headlines']/li[2]/a");
    assert_contains(
        &browser.text("(//table[@class='diff'])[1]//td[@class='removed'][contains(., 'li')]"),
        "20",
    );
    assert_eq!(browser.text("//h1"), format!("k {MARKUP} n=80 <i>=<b>"));
    browser.assert_inert();

    let command = browser.text("//pre[@class='command']").replacen("payoff", PAYOFF, 1) + " --format json";
    assert_eq!(column(&project.shell(&command).exits(0).json(), "verdict"), ["slower"]);
    browser.visit(&format!("{url}/sweeps/1?target=arm&variant=broken"));
    browser.click("//*[local-name()='a'][contains(., 'n=80')]/*[local-name()='rect']");
    assert_contains(&browser.text("//pre[@class='alarm']"), "is 81, and the baseline's is 80");
}

#[test]
fn a_measured_comparison_shows_its_samples_and_placements() {
    let project = Project::new();
    project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = 1 }", "").run(0, &[]);
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let page = fetch(&[&format!("{url}/comparisons/1")]);
    for part in [
        "Spread over placements",
        "Each mark is one process: measured time",
        "95% interval",
        "code bytes",
        "Optimized IR",
    ] {
        assert_contains(&page, part);
    }
    assert_contains(&fetch(&[&format!("{url}/comparisons/1/samples.svg")]), "image/svg+xml");
    assert_contains(&fetch(&[&format!("{url}/comparisons/2")]), "404 Not Found");
}

#[test]
fn a_farms_pages_ask_for_a_token_and_follow_the_work() {
    let farm = Farm::start(&[]);
    farm.submit(&[]);
    let browser = Browser::start(&farm.project);
    browser.visit(&format!("{}/fleet", farm.url));
    browser.type_into("token", &format!("{}\n", farm.agent_token));
    assert_contains(&browser.text("//p[@role='alert']"), "needs a token with the role `read`");
    browser.type_into("token", &format!("{}\n", farm.token("read")));
    assert_contains(&browser.text("//td[@class='wraps']"), "no agent has qemu-riscv64");

    browser.click("//nav/a[.='Sweeps']");
    browser.find("//progress");
    let _agent = farm.agent("runner", &[]);
    browser.find("//span[contains(., '1 faster')]");
    browser.type_into("q", "nothing like it\n");
    browser.find("//p[contains(., 'No sweep matches')]");
    browser.click("//nav/a[.='Fleet']");
    assert_contains(&browser.text("//tr[td='runner']"), "clang-22");
}

#[test]
fn local_pages_are_open_only_to_this_machines_own_name_and_site() {
    let project = Project::new();
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    for path in ["/", "/history", "/regressions", "/fleet", "/api/v1/sweeps"] {
        assert_contains(&fetch(&[&format!("{url}{path}")]), "200 OK");
    }
    assert_contains(&fetch(&[&url, "--header", "Host: rebound.example"]), "401");
    assert_contains(&fetch(&[&format!("{url}/payoff.v1.Sweeps/List")]), "401");
    assert_contains(
        &fetch(&[
            &format!("{url}/regressions/1"),
            "--data",
            "state=muted",
            "--header",
            "Origin: https://other.example",
        ]),
        "403",
    );
    let token = project.payoff(&["token", "create", "--role", "read"]).exits(0).stdout;
    assert_contains(&fetch(&[&url]), "401");
    let signed_in = fetch(&[
        &format!("{url}/sign-in"),
        "--data",
        &format!("token={}&next=//other.example", token.trim()),
    ]);
    assert_contains(&signed_in, "location: /\r\n");
    assert_contains(
        &fetch(&[&format!("{url}/regressions/1"), "--data", "state=muted", "--oauth2-bearer", token.trim()]),
        "403",
    );
}
