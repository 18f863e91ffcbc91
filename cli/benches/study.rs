//! How sharp the conditional-promotion study's intervals are, beside those of the last release.
//!
//! `cargo bench --bench study` takes about an hour, once that release is built. An argument such as `select` narrows
//! the study to that lowering.

#[path = "support/conditions.rs"]
mod conditions;
#[allow(dead_code, reason = "it starts no server")]
mod support;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::Result;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::report::Report;

use self::support::stdout;

const BUILD_RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/build-released");

/// From the speedup to the farther end of its interval.
fn reach(finding: &Finding) -> Option<f64> {
    Some((finding.high? / finding.speedup?).max(finding.speedup? / finding.low?) - 1.0)
}

/// Each run has a home of its own, so its wall time includes the builds. Gives the seconds spent measuring.
fn print_row(name: &str, payoff: &Path, flags: &[&str]) -> Result<f64> {
    let (scratch, started) = (tempfile::tempdir()?, Instant::now());
    let words = ["run", "--study", "conditional-promotion", "--target", "x86", "--format", "json"];
    let lowerings = std::env::args().filter(|word| ["branch", "masked", "select"].contains(&word.as_str()));
    let words = words.map(String::from).into_iter().chain(lowerings.map(|name| format!("--variant={name}")));
    let mut run = Command::new(payoff);
    run.stderr(Stdio::inherit()).current_dir(&scratch).env("PAYOFF_HOME", "home").args(words).args(flags);
    let report: Report = serde_json::from_slice(&stdout(&mut run)?)?;
    let wall = started.elapsed().as_secs_f64();
    let findings = report.comparisons.iter().map(|each| &each.finding);
    let measured = Vec::from_iter(findings.filter(|finding| finding.effort.is_some()));
    let machine_ns: u64 = measured.iter().filter_map(|finding| Some(finding.effort?.machine_ns)).sum();
    let measuring = machine_ns as f64 / 1e9;
    let undecided = measured.iter().filter(|finding| finding.verdict == Verdict::Inconclusive).count();
    let mut reaches = Vec::from_iter(measured.iter().copied().filter_map(reach));
    reaches.sort_by(f64::total_cmp);
    let [median, ninth, worst] =
        [5, 9, 10].map(|tenths| 100.0 * reaches[(reaches.len() * tenths).div_ceil(10) - 1]);
    println!(
        "| {name} | {} | ±{median:.1}% | ±{ninth:.1}% | ±{worst:.0}% | {undecided} | {measuring:.0} s | {wall:.0} s |",
        measured.len()
    );
    Ok(measuring)
}

fn main() -> Result<()> {
    let released =
        String::from_utf8(stdout(Command::new(BUILD_RELEASED).arg("--release").stderr(Stdio::inherit()))?)?;
    conditions::under_each(|condition| {
        println!(
            "| {condition} | comparisons | median | nine in ten within | worst | inconclusive | measuring | in all |"
        );
        println!("| --- |{}", " ---: |".repeat(7));
        let today = Path::new(env!("CARGO_BIN_EXE_payoff"));
        print_row("today", today, &[])?;
        let its_time = print_row("0.1.0", &PathBuf::from(released.trim_end()).join("payoff"), &[])?;
        // That release stops at the first verdict, so on a calm host it takes less than today's default budget.
        print_row("today, in 0.1.0's time", today, &["--budget", &format!("{its_time:.0}s")])?;
        println!();
        Ok(())
    })
}
