//! Payoff against Google Benchmark and hyperfine, on changes of known size, quiet and beside a build.
//!
//! `cargo bench --bench peers` takes about 20 minutes. `-- payoff` runs payoff's columns alone.

#[path = "../support/conditions.rs"]
mod conditions;
#[allow(dead_code, reason = "it starts no server")]
#[path = "../support/mod.rs"]
mod support;
mod tools;
#[path = "../support/u_test.rs"]
mod u_test;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use payoff_model::finding::Finding;
use payoff_model::machine::{Calibration, Tally};
use payoff_model::report::Comparison;
use payoff_stats::calibration::{Trial, Truth, assess};

use self::tools::{KERNEL_NAMES, Programs};

/// The variants of each row, and payoff's trials for each kernel and variant.
const ROWS: [(&[&str], usize); 3] =
    [(&["same-1"], 42), (&["padded-16", "padded-48", "padded-1056"], 14), (&["work-97", "work-103"], 10)];
const FINE_ROW: (&[&str], usize) = (&["work-99", "work-101"], 3);
const FINE_SECONDS: usize = 2;

struct Column {
    tool: &'static str,
    score: Calibration,
    /// For one comparison of each row.
    seconds: Vec<f64>,
}

fn truth(variant: &str) -> Result<Truth> {
    Truth::of(variant).context("a variant of unknown truth")
}

/// Each kernel's changes found, and its mean machine time.
fn by_kernel(comparisons: &[Comparison]) -> String {
    let describe = |kernel: &str| {
        let findings = comparisons.iter().filter(|each| each.kernel == kernel).map(|each| &each.finding);
        let called = findings.clone().map(|each| each.verdict.is_change());
        let spent_ns: u64 = findings.clone().filter_map(|each| Some(each.effort?.machine_ns)).sum();
        let seconds = spent_ns as f64 / 1e9 / findings.count() as f64;
        format!("{kernel} {} in {seconds:.2} s", called.collect::<Tally>())
    };
    KERNEL_NAMES.map(describe).join(", ")
}

/// The rates count a verdict of the wrong sign only as a miss, so each one is also named.
fn as_trial(comparison: Comparison) -> Result<Trial> {
    let Comparison { kernel, variant, finding, .. } = comparison;
    let trial = Trial { truth: truth(&variant)?, finding };
    if trial.is_contrary() {
        println!("Against its work, {kernel}'s {variant} was called {}.\n", trial.finding.verdict);
    }
    Ok(trial)
}

/// As a user gets it, in sweeps; and each comparison judged again as if it had been alone.
fn payoff_columns(scratch: &Path) -> Result<[Column; 2]> {
    let (mut in_sweeps, mut alone, mut seconds) = (Vec::new(), Vec::new(), Vec::new());
    for (variants, trials) in ROWS {
        let started = Instant::now();
        let comparisons = tools::payoff(scratch, variants, trials, &["--run-identical"])?.comparisons;
        seconds.push(started.elapsed().as_secs_f64() / comparisons.len() as f64);
        eprintln!("{variants:?}, called a change: {}", by_kernel(&comparisons));
        for comparison in comparisons {
            alone.push(Trial::alone(&comparison, 0.01).context("no samples")?);
            in_sweeps.push(as_trial(comparison)?);
        }
    }
    Ok([
        Column { tool: "payoff", score: assess(0, &in_sweeps), seconds },
        Column { tool: "payoff, each judged alone", score: assess(0, &alone), seconds: Vec::new() },
    ])
}

fn print_fine_row(scratch: &Path) -> Result<()> {
    let (variants, trials) = FINE_ROW;
    let budget = format!("{}s", FINE_SECONDS * KERNEL_NAMES.len() * variants.len() * trials);
    let started = Instant::now();
    let report = tools::payoff(scratch, variants, trials, &["--margin", "0.5%", "--budget", &budget])?;
    let seconds = started.elapsed().as_secs_f64() / report.comparisons.len() as f64;
    eprintln!("{variants:?}, called a change: {}", by_kernel(&report.comparisons));
    let score = assess(0, &report.comparisons.into_iter().map(as_trial).collect::<Result<Vec<_>>>()?);
    println!(
        "At a margin of 0.5%, payoff found a 1% change in {}, in {seconds:.2} s each. Its intervals held it in {}.\n",
        score.detection[0].found, score.coverage
    );
    Ok(())
}

type Row = Vec<(Truth, Programs)>;

/// Takes `trials` comparisons from each row, going round its kernels and variants.
fn peer_column(
    tool: &'static str,
    rows: &[Row],
    trials: usize,
    compare: impl Fn(&Programs) -> Result<Finding>,
) -> Result<Column> {
    eprintln!("running {tool}");
    let (mut judged, mut seconds) = (Vec::new(), Vec::new());
    for row in rows {
        let started = Instant::now();
        for (truth, programs) in row.iter().cycle().take(trials) {
            judged.push(Trial { truth: *truth, finding: compare(programs)? });
        }
        seconds.push(started.elapsed().as_secs_f64() / trials as f64);
    }
    Ok(Column { tool, score: assess(0, &judged), seconds })
}

fn columns(scratch: &Path, rows: &[Row]) -> Result<Vec<Column>> {
    eprintln!("running payoff");
    let mut columns = Vec::from(payoff_columns(scratch)?);
    let ours = columns[0].seconds[2];
    if !rows.is_empty() {
        columns.push(peer_column("Google Benchmark, default", rows, 3, Programs::google_default)?);
        columns
            .push(peer_column("Google Benchmark, tuned", rows, 24, |programs| programs.google_tuned(ours))?);
        columns.push(peer_column("hyperfine", rows, 12, Programs::hyperfine)?);
    }
    Ok(columns)
}

fn print_table(condition: &str, columns: &[Column]) {
    let row = |name: &str, cell: &dyn Fn(&Column) -> String| {
        println!("| {name} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
    };
    row(condition, &|column| column.tool.to_owned());
    row("---", &|_| "---".to_owned());
    row("no change, called faster or slower", &|column| column.score.false_alarms.to_string());
    row("shifted by padding, called faster or slower", &|column| {
        column.score.padded_false_alarms.to_string()
    });
    row("a 3% change found, with the right sign", &|column| column.score.detection[0].found.to_string());
    row("95% intervals that hold the known effect", &|column| column.score.coverage.to_string());
    for (name, index) in [("no change", 0), ("a 3% change", 2)] {
        row(&format!("machine time for {name}"), &|column| {
            column.seconds.get(index).map_or("-".into(), |seconds| format!("{seconds:.2} s"))
        });
    }
    if let Some(default) = columns.get(2) {
        row("times less than the default, for that change", &|column| {
            column.seconds.get(2).map_or("-".into(), |seconds| format!("{:.1}", default.seconds[2] / seconds))
        });
    }
    println!();
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let with_peers = !std::env::args().any(|word| word == "payoff");
    eprintln!("building");
    let mut rows = Vec::new();
    Programs::prepare(scratch.path())?;
    tools::payoff(scratch.path(), FINE_ROW.0, 1, &["--no-run"])?;
    for (variants, _) in ROWS {
        tools::payoff(scratch.path(), variants, 1, &["--no-run"])?;
        if with_peers {
            let cases = variants.iter().flat_map(|variant| KERNEL_NAMES.map(|kernel| (kernel, variant)));
            rows.push(
                cases
                    .map(|(kernel, variant)| {
                        Ok((truth(variant)?, Programs::build(scratch.path(), kernel, variant)?))
                    })
                    .collect::<Result<Row>>()?,
            );
        }
    }
    conditions::under_each(|condition| {
        print_table(condition, &columns(scratch.path(), &rows)?);
        print_fine_row(scratch.path())
    })
}
