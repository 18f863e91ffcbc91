//! How fast every page answers with a million comparisons stored, and how a report grows: `cargo bench --bench pages`.
//!
//! The first run fills a database in `target/tmp/pages`, and later runs use it again. `-- WORD` fetches only the
//! pages whose paths hold that word.

mod store;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use self::store::{LARGE, NIGHTLY, PROGRAMS, SMALL, query};
use self::support::{Server, payoff, stdout};

const REQUESTS: usize = 100;

/// What a row is of, its path, and what each request in turn puts for the `N` in that.
type Page = (&'static str, &'static str, Vec<String>);

/// Spread over the range, so that no request finds another's rows in Postgres' buffers.
fn spread(range: RangeInclusive<u32>) -> Vec<String> {
    let stride = range.clone().count().div_ceil(REQUESTS);
    range.rev().step_by(stride).map(|id| id.to_string()).collect()
}

fn pages(folder: &Path) -> Result<Vec<Page>> {
    let ids =
        |rows: &str| query(folder, &format!("SELECT id FROM {rows} ORDER BY md5(id::text) LIMIT {REQUESTS}"));
    let (nightly, once) = (spread(NIGHTLY), vec![String::new()]);
    let (kernel, program) = (ids("comparisons WHERE sweep_id = 1")?, ids("comparisons WHERE sweep_id = 2")?);
    let (lines, regressions) = (ids("lines")?, ids("regressions")?);
    let groups: [(&str, &[&str], Vec<String>); 11] = [
        ("all sweeps", &["/", "/?q=nightly&verdict=wrong", "/?q=absent"], once.clone()),
        ("40 comparisons", &["/sweeps/N"], spread(SMALL)),
        ("18 programs", &["/sweeps/N", "/sweeps/N/programs.png"], spread(PROGRAMS)),
        (
            "2,000 comparisons",
            &[
                "/sweeps/N",
                "/sweeps/N/heat-map.png",
                "/api/v1/sweeps/N",
                "/side-by-side?base=40&head=N",
                "/side-by-side?series=main&head=rN",
            ],
            nightly,
        ),
        ("a kernel", &["/comparisons/N"], kernel),
        ("a nightly point", &["/comparisons/N"], ids("comparisons WHERE sweep_id BETWEEN 200 AND 300")?),
        (
            "a program",
            &["/comparisons/N", "/comparisons/N?code=asm&function=main", "/comparisons/N?code=asm"],
            program,
        ),
        ("4,000 lines", &["/history", "/history?q=n%3D50", "/history?q=absent"], once.clone()),
        ("500 revisions", &["/history/N", "/history/N/plot.png"], lines),
        ("200 lines", &["/regressions/N"], regressions),
        ("", &["/regressions?all=true", "/fleet", "/sign-in"], once),
    ];
    let pages = groups
        .into_iter()
        .flat_map(|(of, paths, ids)| paths.iter().map(move |path| (of, *path, ids.clone())));
    Ok(pages.collect())
}

/// In milliseconds and in order of size, over one connection, to the last byte.
fn times(url: &str, ids: &[String]) -> Result<Vec<f64>> {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--show-error", "--fail", "--fail-early", "--noproxy", "*"]);
    curl.args(["--write-out", "%{time_total} "]);
    for id in ids.iter().cycle().take(REQUESTS) {
        curl.args(["--output", "/dev/null", &url.replace('N', id)]);
    }
    let seconds = String::from_utf8(stdout(&mut curl)?)?;
    let mut times = seconds.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times.into_iter().map(|seconds| seconds * 1000.0).collect())
}

fn print_reports(folder: &Path) -> Result<()> {
    println!("\n| comparisons | `payoff report` | its size |\n| ---: | ---: | ---: |");
    for (sweep, size) in [(*NIGHTLY.end(), 2000)].into_iter().chain(LARGE) {
        let start = Instant::now();
        stdout(payoff(folder).args(["report", &sweep.to_string(), "--out", "report.html"]))?;
        let megabytes = fs::metadata(folder.join("report.html"))?.len() as f64 / 1e6;
        println!("| {size} | {:.2} s | {megabytes:.2} MB |", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    if !folder.join("filled").exists() {
        eprintln!("filling {}", folder.display());
        fs::create_dir(&folder).context("remove what an earlier run left half filled")?;
        store::fill(&folder)?;
        fs::write(folder.join("filled"), "")?;
    }
    let server = Server::start(&folder)?;
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("{} comparisons are stored.\n", query(&folder, "SELECT count(*) FROM comparisons")?[0]);
    println!("| page | of | median | 95th percentile |\n| --- | --- | ---: | ---: |");
    for (of, path, ids) in pages(&folder)?.into_iter().filter(|(_, path, _)| path.contains(&word)) {
        let times = times(&format!("{}{path}", server.url), &ids)?;
        let [median, most] = [50, 95].map(|percent| times[REQUESTS * percent / 100 - 1]);
        println!("| `{path}` | {of} | {median:.0} ms | {most:.0} ms |");
    }
    if word.is_empty() { print_reports(&folder) } else { Ok(()) }
}
