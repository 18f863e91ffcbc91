//! What a sweep costs beyond its measured calls, and how that grows: `cargo bench --bench overhead`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use payoff_model::report::Report;

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/starter");

struct Cost {
    seconds: f64,
    measured_seconds: f64,
    /// Of the one process that holds the agent, the coordinator and the command line.
    peak_kib: u64,
}

fn peak_kib(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

/// Runs the starter sweep at this many sizes.
fn sweep(scratch: &Path, comparisons: usize) -> Result<Cost> {
    let sizes: Vec<_> = (0..comparisons).map(|index| 1000 - index * 1000 / comparisons).collect();
    let text =
        fs::read_to_string(format!("{STARTER}/sweep.toml"))?.replace("[3, 16, 1000]", &format!("{sizes:?}"));
    fs::write(scratch.join("sweep.toml"), text)?;
    let started = Instant::now();
    let mut run = Command::new(env!("CARGO_BIN_EXE_payoff"));
    run.current_dir(scratch).env("PAYOFF_HOME", "home").args(["run", "sweep.toml", "--format", "json"]);
    let mut run = run.stdout(File::create(scratch.join("report.json"))?).spawn()?;
    let mut peak = 0;
    while run.try_wait()?.is_none() {
        peak = peak_kib(run.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(20));
    }
    let seconds = started.elapsed().as_secs_f64();
    ensure!(run.wait()?.success(), "the sweep failed");
    let report: Report = serde_json::from_slice(&fs::read(scratch.join("report.json"))?)?;
    let measured_ns: u64 = report
        .comparisons
        .iter()
        .filter_map(|each| each.finding.effort)
        .map(|effort| effort.measured_ns)
        .sum();
    Ok(Cost { seconds, measured_seconds: measured_ns as f64 / 1e9, peak_kib: peak })
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    for file in ["kernel.c", "driver.c"] {
        fs::copy(Path::new(STARTER).join(file), scratch.path().join(file))?;
    }
    sweep(scratch.path(), 1)?;
    println!("| comparisons | wall time | in measured calls | peak memory |\n| ---: | ---: | ---: | ---: |");
    for comparisons in [1, 20, 200] {
        let Cost { seconds, measured_seconds, peak_kib } = sweep(scratch.path(), comparisons)?;
        println!(
            "| {comparisons} | {seconds:.2} s | {:.1}% | {:.1} MiB |",
            100.0 * measured_seconds / seconds,
            peak_kib as f64 / 1024.0
        );
    }
    Ok(())
}
