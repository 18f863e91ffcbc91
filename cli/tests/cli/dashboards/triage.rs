//! Regressions and history, through Postgres and in a browser. The coordinator's unit tests have the fine cases.

use serde_json::{Value, json};

use super::browser::Browser;
use super::imported::{import_args, name, reports, step, summary};
use crate::farm::{fetch, get_api, serve_home};
use crate::support::{Project, assert_contains};

fn import(project: &Project, files: &[String]) {
    project.payoff(&import_args(files)).exits(0);
}

fn listed(project: &Project) -> Value {
    summary(&project.payoff(&["regressions", "--all", "--format", "json"]).exits(0).json())
}

#[test]
fn one_cause_is_one_regression_and_a_mute_hides_no_other() {
    let project = Project::new();
    import(&project, &reports(&project, "fifth", (0..=60).step_by(5), step("sort", 32, 1.03)));
    project.payoff(&["regressions", "mute", "1", "--bug", "17", "--reason", "worth it"]).exits(0);
    import(&project, &reports(&project, "third", (1..=60).step_by(3), step("sort", 32, 1.03)));
    import(&project, &reports(&project, "second", (0..=60).step_by(2), step("sort", 32, 1.03)));
    assert_eq!(listed(&project), json!([[1, 31, 32, 3, "muted", "17"]]));

    import(&project, &reports(&project, "other", 26..=37, step("hash", 32, 1.8)));
    assert_eq!(listed(&project), json!([[1, 31, 32, 3, "muted", "17"], [2, 31, 32, 1, "open", null]]));
    assert_contains(&project.payoff(&["regressions", "close", "2"]).exits(2).stderr, "--reason");
    project.payoff(&["regressions", "close", "2", "--reason", "it left the suite"]).exits(0);
    let table = project.payoff(&["regressions", "--all"]).exits(0).stdout;
    for part in
        ["fifth, second, third", "2 was closed by local on 20", ": it left the suite", "1 was muted by"]
    {
        assert_contains(&table, part);
    }
}

#[test]
fn a_failure_is_raised_and_shown_and_two_peoples_edits_both_hold() {
    let (project, long) = (Project::new(), format!("MultiSource/{}.test", "Benchmarks_".repeat(19)));
    let times =
        |revision| vec![(long.clone(), (revision < 4711).then_some(1.0)), ("steady".into(), Some(2.0))];
    import(&project, &reports(&project, "board", 4708..=4712, times));
    assert_eq!(listed(&project), json!([[1, 4710, 4711, 1, "open", null]]));
    let ((_server, url), browser) =
        (serve_home(&project, "home", "127.0.0.1:0", &[]), Browser::start(&project));
    let fits = "[...document.querySelectorAll('html, .scrolls')].every(each => each.scrollWidth <= each.clientWidth)";

    browser.visit(&format!("{url}/regressions"));
    assert_eq!((browser.text("//td/strong"), browser.evaluate(fits)), ("fails".into(), json!(true)));
    browser.click("//tbody//a");
    browser.find("//button[.='Acknowledge']");
    fetch(&[&format!("{url}/regressions/1"), "--data", "bug=https://example.com/7&bug_shown="]);
    browser.click("//button[.='Acknowledge']");
    assert_contains(&browser.text("//p[@id='cause']"), "acknowledged by local on");
    assert_eq!(listed(&project), json!([[1, 4710, 4711, 1, "acknowledged", "https://example.com/7"]]));
    assert_eq!(browser.evaluate(fits), true);

    browser.click("//tbody//a[starts-with(., 'MultiSource')]");
    assert_contains(&browser.text("//p[@class='alarm']"), &format!("It has failed since {}", name(4711)));
    let plot = browser.text("//figure");
    assert!(
        ["22-init-4708", "✕fails", "time_ns", "on board"].iter().all(|part| plot.contains(part)),
        "{plot}"
    );
    assert_eq!(browser.evaluate("document.querySelectorAll('#values a[href]').length"), 5);

    browser.visit(&format!("{url}/regressions/1"));
    browser.click("//a[contains(., 'side by side')]");
    assert_contains(&browser.text("//p[@class='notice']"), "Unpaired.");
    assert_contains(&browser.text("//tbody/tr[1]"), "execution failed");
    assert_eq!(browser.evaluate("document.querySelectorAll('.verdict, .faster, .slower').length"), 0);

    // Each Back must show the filter of the list that it shows.
    browser.visit(&url);
    browser.type_into("q", "steady 4712\n");
    browser.click("//tbody[count(tr) = 1]//a");
    for (action, typed, rows) in [("back", "steady 4712", 1), ("refresh", "steady 4712", 1), ("back", "", 5)]
    {
        browser.navigate(action);
        browser.find(&format!("//h1[.='Sweeps']/following::tbody[count(tr) = {rows}]"));
        assert_eq!(browser.evaluate("document.querySelector('[name=q]').value"), typed, "after {action}");
    }

    import(&project, &reports(&project, "board", [4713], step(&long, 0, 1.0)));
    assert_eq!(listed(&project)[0][4], "closed");
    browser.visit(&format!("{url}/regressions/1"));
    assert_contains(
        &browser.text("//p[@id='cause']"),
        &format!("every line had recovered by {}", name(4713)),
    );
}

#[test]
fn lists_find_what_is_asked_for_and_a_bad_address_gets_a_page() {
    let project = Project::new();
    let tests =
        |ratio: f64| move |_| Vec::from_iter((1..=100).map(|n| (format!("Élan/n={n}0"), Some(ratio))));
    import(
        &project,
        &[reports(&project, "arm", [1], tests(1.0)), reports(&project, "x86", [2], tests(1.5))].concat(),
    );
    project.payoff(&["regressions"]).exits(0);
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let api = |route: &str| serde_json::from_str::<Value>(&get_api(&url, route, "").1).unwrap();
    for (route, found) in [
        ("history?q=n%3D10+arm", 1),
        ("history?q=%25", 0),
        ("history?q=(n%3D1", 0),
        ("sweeps?q=n%3D160", 2),
        ("sweeps?q=lan%2F+X86", 1),
        ("sweeps?q=n%3D161", 0),
    ] {
        assert_eq!(api(route).as_array().unwrap().len(), found, "{route}");
    }
    let page = |path: &str| fetch(&[&format!("{url}{path}")]);
    assert_contains(&page("/history"), "/history?after=100");
    assert!(!page("/history?after=100").contains(">More<"));

    let both = api("side-by-side?base=1&head=latest");
    let group = &both["groups"][0];
    assert_eq!((&both["verdict"], &group["targets"]), (&json!("unpaired"), &json!(["arm", "x86"])));
    assert_eq!(group["rows"][99]["results"], json!([{ "cost": 1e9 }, { "cost": 1.5e9 }]));
    assert_eq!(api("side-by-side?series=nts&head=22-init-2"), both);

    for (path, status, words) in [
        ("/comparisons/abc", 404, "no such page"),
        ("/history/abc", 404, "no such page"),
        ("/regressions?all=1", 400, "the value that `all` was given"),
        ("/side-by-side?base=1&head=9", 404, "no such sweep as 9"),
        ("/side-by-side?series=nts&base=7&head=8", 404, "no such revision as `8`"),
    ] {
        let reply = page(path);
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains("<nav"), "{reply}");
        assert_contains(&reply, words);
    }
}
