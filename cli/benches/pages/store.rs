//! Fills a home with over a million comparisons. Two sweeps really run, and the rest are copies of them.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::support::{Server, payoff, stdout};

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/starter");

/// The sweeps of the series `main`, each with 2,000 comparisons. Sweep 7 is of the revision `r7`.
pub const NIGHTLY: RangeInclusive<u32> = 3..=502;
/// The sweeps of 18 programs.
pub const PROGRAMS: RangeInclusive<u32> = 503..=602;
/// The sweeps of 40 comparisons.
pub const SMALL: RangeInclusive<u32> = 603..=5602;
/// Larger sweeps, each with its number of comparisons.
pub const LARGE: [(u32, u32); 2] = [(5603, 10_000), (5604, 100_000)];

/// The first column of each row. A server must be running.
pub fn query(folder: &Path, statement: &str) -> Result<Vec<String>> {
    let mut psql = Command::new("psql");
    psql.arg("-h")
        .arg(folder.join("home/postgres"))
        .args(["-U", "payoff", "-XqAt", "postgres", "-c", statement]);
    Ok(String::from_utf8(stdout(&mut psql)?)?.lines().map(str::to_owned).collect())
}

fn copy(folder: &Path, sweeps: RangeInclusive<u32>, call: &str) -> Result<()> {
    let (functions, (first, last)) = (include_str!("copy.sql"), sweeps.into_inner());
    let calls = format!("SELECT pg_temp.{call} FROM generate_series({first}, {last}) AS sweep");
    query(folder, &format!("{functions} {calls}")).map(drop)
}

pub fn fill(folder: &Path) -> Result<()> {
    for file in ["kernel.c", "driver.c", "sweep.toml"] {
        fs::copy(Path::new(STARTER).join(file), folder.join(file))?;
    }
    stdout(payoff(folder).args(["run", "sweep.toml"]))?;
    let programs = ["compare", "--corpus", "--kernel", "bzip2", "--kernel", "zlib", "--budget", "10s"];
    stdout(payoff(folder).args(programs).args(["--base", "clang-22 -O2", "--head", "clang-22 -O1"]))?;

    let _server = Server::start(folder)?;
    copy(folder, PROGRAMS, "copy_programs(sweep, 9)")?;
    copy(folder, SMALL, r#"copy_kernel(sweep, 1, '{"name": "small"}')"#)?;
    for (sweep, size) in LARGE {
        copy(folder, sweep..=sweep, &format!(r#"copy_kernel(sweep, {size} / 40, '{{"name": "large"}}')"#))?;
    }
    let settings = "jsonb_build_object('name', 'nightly', 'series', 'main', 'revision', 'r' || sweep)";
    copy(folder, NIGHTLY, &format!("copy_kernel(sweep, 50, {settings})"))?;
    // It waits until the series has been tracked.
    stdout(payoff(folder).arg("regressions"))?;
    // What autovacuum would have done over the months that this took.
    query(folder, "VACUUM ANALYZE")?;
    query(folder, "CHECKPOINT").map(drop)
}
