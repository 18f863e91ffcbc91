//! How fast every page answers with 100,000 comparisons stored, and with a million: `cargo bench --bench pages`.
//!
//! One real sweep is copied, with noise and steps, into a series of sweeps of 2,000 comparisons in a throwaway database.
//! `-- keep` then leaves the server up, to look at.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use self::support::{Server, payoff, stdout};

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/starter");
const REQUESTS: usize = 100;

/// Adds the revisions up to `LAST`. Every 40th makes a different tenth of the points 20% slower for good.
const GROW: &str = r"
    CREATE TEMPORARY TABLE added AS SELECT generate_series((SELECT max(id) FROM sweeps) + 1, LAST + 1) AS sweep;
    INSERT INTO sweeps (id, name, plan, state, key, priority, series, revision, tracked) OVERRIDING SYSTEM VALUE
    SELECT sweep, 'nightly', jsonb_set(jsonb_set(plan::jsonb, '{sweep,series}', to_jsonb('main'::text)), '{sweep,revision}', to_jsonb('r' || sweep)),
           'finished', sweep, 0, 'main', 'r' || sweep, TRUE
    FROM added, sweeps WHERE id = 1;
    INSERT INTO builds (sweep_id, target, kernel, variant, state, released, outcome)
    SELECT sweep, target, kernel, variant, state, TRUE,
           jsonb_set(outcome::jsonb, '{built,code_hash}', to_jsonb((variant * sweep)::text))
    FROM added, builds WHERE sweep_id = 1;
    INSERT INTO comparisons (sweep_id, build_id, target, params, state, verdict, finding, machine_id)
    SELECT sweep, builds.id, 0, json_build_object('n', n, 'm', m), 'done', judged.verdict, finding::jsonb || jsonb_build_object(
               'baseline_value', 100, 'value', 100 / speedup, 'speedup', speedup, 'low', speedup / 1.02, 'high', speedup * 1.02,
               'verdict', judged.verdict), real.machine_id
    FROM added JOIN builds ON (sweep_id, variant) = (sweep, 1), (SELECT * FROM comparisons WHERE id = 1) AS real,
         generate_series(1, 50) AS n, generate_series(1, 40) AS m,
         LATERAL (SELECT exp((n - m) / 40.0 + random() / 100) / CASE WHEN sweep > 40 * (m % 10 + 1) THEN 1.2 ELSE 1 END AS speedup) AS drawn,
         LATERAL (SELECT CASE WHEN speedup > 1.03 THEN 'faster' WHEN speedup < 0.97 THEN 'slower' ELSE 'inconclusive' END AS verdict) AS judged
    ORDER BY sweep, n, m;
    UPDATE sweeps SET tally = tally(id), tracked = FALSE WHERE id IN (SELECT sweep FROM added);
    SELECT list_names(sweep) FROM added";

fn sql(scratch: &Path, statement: &str) -> Result<()> {
    let mut psql = Command::new("psql");
    psql.arg("-h")
        .arg(scratch.join("home/postgres"))
        .args(["-U", "payoff", "-X", "postgres", "-c", statement]);
    stdout(&mut psql).map(drop)
}

/// In milliseconds, over one connection, to the last byte.
fn percentile_95(url: &str) -> Result<f64> {
    let mut curl = Command::new("curl");
    curl.args([
        "--silent",
        "--show-error",
        "--fail",
        "--fail-early",
        "--noproxy",
        "*",
        "--write-out",
        "%{time_total} ",
    ]);
    let times = stdout(curl.args([["--output", "/dev/null", url]; REQUESTS].as_flattened()))?;
    let mut times =
        String::from_utf8(times)?.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[REQUESTS * 95 / 100 - 1] * 1000.0)
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    for file in ["kernel.c", "driver.c", "sweep.toml"] {
        fs::copy(Path::new(STARTER).join(file), scratch.path().join(file))?;
    }
    stdout(payoff(scratch.path()).args(["run", "sweep.toml"]))?;
    let server = Server::start(scratch.path())?;
    let paths = [
        "/",
        "/?q=nightly&verdict=wrong",
        "/?q=absent",
        "/sweeps/50",
        "/sweeps/50/heat-map.png",
        "/api/v1/sweeps/50",
        "/comparisons/1",
        "/comparisons/90000",
        "/side-by-side?base=40&head=50",
        "/side-by-side?series=main&base=r40&head=r50",
        "/history",
        "/history?q=n%3D50",
        "/history?q=absent",
        "/history/1",
        "/regressions",
        "/regressions?all=true",
        "/regressions/1",
        "/fleet",
    ];
    let mut columns = Vec::new();
    for sweeps in [50, 500] {
        eprintln!("storing {sweeps} sweeps");
        sql(scratch.path(), &GROW.replace("LAST", &sweeps.to_string()))?;
        stdout(payoff(scratch.path()).arg("regressions"))?;
        // What autovacuum would have done over the months that this took.
        sql(scratch.path(), "VACUUM ANALYZE")?;
        sql(scratch.path(), "CHECKPOINT")?;
        columns.push(
            paths
                .iter()
                .map(|path| percentile_95(&format!("{}{path}", server.url)))
                .collect::<Result<Vec<_>>>()?,
        );
    }
    println!("| 95th percentile | 100,000 comparisons | 1,000,000 |\n| --- | ---: | ---: |");
    for (index, path) in paths.iter().enumerate() {
        println!("| `{path}` | {:.0} ms | {:.0} ms |", columns[0][index], columns[1][index]);
    }
    if std::env::args().any(|word| word == "keep") {
        println!("serving {} until standard input ends", server.url);
        std::io::read_to_string(std::io::stdin())?;
    }
    Ok(())
}
