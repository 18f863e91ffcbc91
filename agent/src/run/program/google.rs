//! Has a Google Benchmark program run one of its benchmarks, and reads the time that it reports.

use anyhow::Result;
use serde::Deserialize;

pub const REPORT: &str = "payoff-benchmark.json";
/// How long each process times its benchmark.
pub const TIMED_NS: f64 = 1e7;

#[derive(Deserialize)]
struct BenchmarkOutput {
    benchmarks: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    run_type: Option<String>,
    aggregate_name: Option<String>,
    name: String,
    real_time: f64,
    cpu_time: f64,
    time_unit: String,
    error_message: Option<String>,
    skip_message: Option<String>,
}

pub fn arguments(benchmark: &str) -> [String; 4] {
    // POSIX patterns refuse a backslash before most of what Rust's would escape.
    let literal = |c: char| if r"\.[]{}()*+?^$|".contains(c) { format!("\\{c}") } else { c.to_string() };
    [
        format!("--benchmark_filter=^{}$", benchmark.chars().map(literal).collect::<String>()),
        // Old releases refuse a unit here, and new ones only warn of its lack.
        format!("--benchmark_min_time={}", TIMED_NS / 1e9),
        format!("--benchmark_out={REPORT}"),
        "--benchmark_out_format=json".to_owned(),
    ]
}

pub enum NoTime {
    ReportedAnError(String),
    Missing,
}

/// Nanoseconds for one iteration.
pub fn iteration_ns(report: &[u8]) -> Result<f64, NoTime> {
    // A counter may be a bare NaN, which is not JSON but is YAML.
    let BenchmarkOutput { benchmarks } = serde_norway::from_slice(report).map_err(|_| NoTime::Missing)?;
    if let Some(message) =
        benchmarks.iter().find_map(|row| row.error_message.as_ref().or(row.skip_message.as_ref()))
    {
        return Err(NoTime::ReportedAnError(payoff_model::text::diagnostic(message.as_bytes())));
    }
    let is_time = |row: &&Row| {
        row.run_type.as_deref() != Some("aggregate") || row.aggregate_name.as_deref() == Some("median")
    };
    let row = benchmarks.iter().rfind(is_time).ok_or(NoTime::Missing)?;
    let is_wall = row.name.contains("/real_time") || row.name.contains("/manual_time");
    let time = if is_wall { row.real_time } else { row.cpu_time };
    Some(time * payoff_model::figures::unit_ns(&row.time_unit).ok_or(NoTime::Missing)?)
        .filter(|ns| *ns > 0.0)
        .ok_or(NoTime::Missing)
}
