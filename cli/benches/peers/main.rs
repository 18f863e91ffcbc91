//! Payoff against Google Benchmark and hyperfine, on changes of known size, quiet and beside a build.
//!
//! `cargo bench --bench peers` takes about 20 minutes. `-- payoff` runs payoff's columns alone.

mod tools;
mod u_test;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use payoff_model::finding::Finding;
use payoff_model::machine::Calibration;
use payoff_stats::calibration::{Trial, Truth, assess};

use self::tools::{KERNEL_NAMES, Programs};

/// The variants of each row, and payoff's trials for each kernel and variant.
const ROWS: [(&[&str], usize); 3] =
    [(&["same-1"], 150), (&["padded-16", "padded-48", "padded-1056"], 17), (&["work-97", "work-103"], 25)];

struct Column {
    tool: &'static str,
    score: Calibration,
    /// For one comparison, the three rows weighing the same.
    seconds: Option<f64>,
}

fn truth(variant: &str) -> Result<Truth> {
    Truth::of(variant).context("a variant of unknown truth")
}

/// As a user gets it, in sweeps; and each comparison judged again as if it had been alone.
fn payoff_columns(scratch: &Path) -> Result<[Column; 2]> {
    let (mut in_sweeps, mut alone, mut seconds) = (Vec::new(), Vec::new(), 0.0);
    for (variants, trials) in ROWS {
        let started = Instant::now();
        let comparisons = tools::payoff(scratch, variants, trials)?.comparisons;
        seconds += started.elapsed().as_secs_f64() / (comparisons.len() * ROWS.len()) as f64;
        for comparison in comparisons {
            alone.push(Trial::alone(&comparison, 0.01).context("no samples")?);
            in_sweeps.push(Trial { truth: truth(&comparison.variant)?, finding: comparison.finding });
        }
    }
    Ok([
        Column { tool: "payoff", score: assess(0, &in_sweeps), seconds: Some(seconds) },
        Column { tool: "payoff, each judged alone", score: assess(0, &alone), seconds: None },
    ])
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
    let started = Instant::now();
    let cases = rows.iter().flat_map(|row| row.iter().cycle().take(trials));
    let trials = cases
        .map(|(truth, programs)| Ok(Trial { truth: *truth, finding: compare(programs)? }))
        .collect::<Result<Vec<_>>>()?;
    Ok(Column {
        tool,
        score: assess(0, &trials),
        seconds: Some(started.elapsed().as_secs_f64() / trials.len() as f64),
    })
}

fn columns(scratch: &Path, rows: &[Row]) -> Result<Vec<Column>> {
    eprintln!("running payoff");
    let mut columns = Vec::from(payoff_columns(scratch)?);
    let ours = columns[0].seconds.context("payoff was not timed")?;
    if !rows.is_empty() {
        columns.push(peer_column("Google Benchmark, default", rows, 4, Programs::google_default)?);
        columns
            .push(peer_column("Google Benchmark, tuned", rows, 36, |programs| programs.google_tuned(ours))?);
        columns.push(peer_column("hyperfine", rows, 18, Programs::hyperfine)?);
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
    row("machine time for a comparison", &|column| {
        column.seconds.map_or("-".into(), |seconds| format!("{seconds:.2} s"))
    });
    if let Some(default) = columns.get(2).and_then(|column| column.seconds) {
        row("times less than the default", &|column| {
            column.seconds.map_or("-".into(), |seconds| format!("{:.1}", default / seconds))
        });
    }
    println!();
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let with_peers = !std::env::args().any(|word| word == "payoff");
    eprintln!("building");
    let mut rows = Vec::new();
    for (variants, _) in ROWS {
        tools::payoff(scratch.path(), variants, 1)?;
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
    print_table("quiet", &columns(scratch.path(), &rows)?);

    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let neighbour = scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                tools::compile_something()?;
            }
            anyhow::Ok(())
        });
        let columns = columns(scratch.path(), &rows);
        done.store(true, Ordering::Relaxed);
        neighbour.join().expect("the neighbour does not panic")?;
        print_table("beside a build", &columns?);
        Ok(())
    })
}
