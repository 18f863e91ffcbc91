//! The release's backup opens whole: all that was printed of it then is printed now.

use super::corrections;
use super::fixture::{self, Exchange, restored};
use super::likeness::{assert_none, lost};
use crate::farm::{get_api, serve_home};
use crate::support::Project;

fn lost_from(exchange: &Exchange, code: i32, now: &str) -> Vec<String> {
    if code != exchange.code {
        return vec![format!("`{}` gave {}, and gives {code}: {now}", exchange.request, exchange.code)];
    }
    lost(&exchange.file, &corrections::expected(&exchange.file, now), now)
}

fn uncorrected(index: &str) -> impl Iterator<Item = Exchange> {
    Exchange::all(index).into_iter().filter(|each| !corrections::FILES.contains(&each.file.as_str()))
}

#[test]
fn each_command_prints_what_it_did() {
    let project = restored();
    let check = |exchange: Exchange| {
        let ran = exchange.run(&project);
        lost_from(&exchange, ran.code, if ran.code == 2 { &ran.stderr } else { &ran.stdout })
    };
    assert_none(&uncorrected("commands.tsv").flat_map(check).collect::<Vec<_>>());
}

#[test]
fn each_route_serves_what_it_did_to_the_same_token() {
    let project = restored();
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let token = fixture::read("token");
    assert_eq!(get_api(&url, "sweeps", "").0, 401);
    let check = |exchange: Exchange| {
        let (status, body) = get_api(&url, &exchange.request, token.trim());
        lost_from(&exchange, status, &body)
    };
    assert_none(&uncorrected("routes.tsv").flat_map(check).collect::<Vec<_>>());
}

#[test]
fn its_triage_outlasts_new_results_and_its_sweeps_are_found_by_kernel() {
    let project = restored();
    project.payoff(&["import", "hyperfine.json", "--series", "main", "--revision", "r3"]).exits(0);
    let now = project.payoff(&["regressions", "--all", "--format", "json"]).exits(0).stdout;
    assert_none(&lost("regressions.json", &fixture::printed("regressions.json"), &now));
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let (_, found) = get_api(&url, "sweeps?series=main&q=chain", fixture::read("token").trim());
    assert_eq!(found.matches("\"sweep\"").count(), 2, "{found}");
}

/// An edit would also fail every test above, since opening a database compares these. This one says why.
#[test]
fn the_released_migrations_are_unedited() {
    let checksums = "SELECT version, checksum FROM _sqlx_migrations WHERE version <= 4 ORDER BY version";
    let (then, fresh) = (restored().sql("home", checksums), Project::new());
    fresh.payoff(&["token", "create", "--role", "read"]).exits(0);
    assert_eq!(then.lines().count(), 4);
    assert_eq!(fresh.sql("home", checksums), then, "add a migration in place of editing one");
}
