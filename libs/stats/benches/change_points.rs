//! Payoff's change-point detector against Apache Otava, on seeded series with known steps. `bench/change-points` runs it.

use std::io::Write;
use std::process::{Command, Stdio};

use payoff_stats::change_points::detect;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{StandardNormal, StudentT};

const SERIES: usize = 100;
/// A report this near a step finds it.
const TOLERANCE: usize = 2;
const KINDS: [&str; 6] = ["normal", "heavy tails", "outliers", "drifting", "gaps", "short"];
/// Its default, and two looser ones that find more.
const P_VALUES: [&str; 3] = ["0.001", "0.01", "0.05"];
/// Like payoff, it is told to pass over changes below 1%.
const OTAVA: &str = "import json, sys
from otava.analysis import compute_change_points as find
print(json.dumps([[int(p.index) for p in find(s, 50, float(sys.argv[1]), 0.01)[0]] for s in json.load(sys.stdin)]))";

struct Series {
    values: Vec<f64>,
    steps: Vec<usize>,
}

/// Noise of 0.5 to 3%, and up to four steps of 2 to 10 times that, and at least 2%. A fifth have none.
fn generate(kind: &str, random: &mut impl Rng) -> Series {
    let length = if kind == "short" { random.random_range(15..40) } else { random.random_range(60..250) };
    let noise: f64 = random.random_range(0.005..0.03);
    let mut places: Vec<usize> =
        (0..random.random_range(0..5)).map(|_| random.random_range(5..length - 4)).collect();
    places.sort_unstable();
    places.dedup_by(|later, earlier| *later - *earlier < 8);
    let (mut series, mut level, mut drift) = (Series { values: Vec::new(), steps: Vec::new() }, 0.0, 0.0);
    for revision in 0..length {
        if places.contains(&revision) {
            level +=
                (noise * random.random_range(2.0..10.0)).max(0.02) * if random.random() { 1.0 } else { -1.0 };
            series.steps.push(series.values.len());
        }
        let normal: f64 = random.sample(StandardNormal);
        drift = 0.5 * drift + 0.75f64.sqrt() * normal;
        let error = match kind {
            "heavy tails" => random.sample::<f64, _>(StudentT::new(3.0).expect("3 is positive")) / 1.3,
            "outliers" if random.random_bool(0.05) => random.random_range(5.0..30.0),
            "drifting" => drift,
            "gaps" if random.random_bool(0.3) => continue,
            _ => normal,
        };
        series.values.push(100.0 * (level + noise * error).exp());
    }
    series
}

fn otava(series: &[Series], p_value: &str) -> Vec<Vec<usize>> {
    let mut python = Command::new("python3");
    let mut python = python
        .args(["-c", OTAVA, p_value])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("python3 starts");
    let values = serde_json::to_vec(&series.iter().map(|each| &each.values).collect::<Vec<_>>())
        .expect("numbers are JSON");
    python.stdin.take().expect("it has a pipe").write_all(&values).expect("Otava is installed");
    serde_json::from_slice(&python.wait_with_output().expect("python3 ends").stdout).expect("Otava answers")
}

/// Precision and recall. Each step can be found once.
fn score(series: &[Series], reports: &[Vec<usize>]) -> String {
    let (mut hits, mut reported, mut steps) = (0, 0, 0);
    for (series, report) in series.iter().zip(reports) {
        let mut unused = report.clone();
        for step in &series.steps {
            let near = unused.iter().position(|index| index.abs_diff(*step) <= TOLERANCE);
            hits += usize::from(near.map(|place| unused.remove(place)).is_some());
        }
        (reported, steps) = (reported + report.len(), steps + series.steps.len());
    }
    format!("{:.1}% / {:.1}%", 100.0 * hits as f64 / reported as f64, 100.0 * hits as f64 / steps as f64)
}

fn main() {
    let seed = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(2026);
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let series: Vec<_> =
        KINDS.iter().flat_map(|kind| [kind; SERIES]).map(|kind| generate(kind, random)).collect();
    let ours = series
        .iter()
        .map(|each| detect(&each.values.iter().map(|value| value.ln()).collect::<Vec<_>>(), 0.01));
    let columns: Vec<_> =
        [ours.collect()].into_iter().chain(P_VALUES.map(|p_value| otava(&series, p_value))).collect();
    println!(
        "| precision / recall | payoff | {} |",
        P_VALUES.map(|p_value| format!("Otava, p = {p_value}")).join(" | ")
    );
    println!("| --- |{}", " ---: |".repeat(columns.len()));
    let rows = KINDS.iter().enumerate().map(|(index, kind)| (*kind, index * SERIES..(index + 1) * SERIES));
    for (kind, range) in rows.chain([("all", 0..series.len())]) {
        let cells: Vec<_> =
            columns.iter().map(|reports| score(&series[range.clone()], &reports[range.clone()])).collect();
        println!("| {kind} | {} |", cells.join(" | "));
    }
}
