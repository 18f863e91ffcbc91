//! `payoff import`: reads other tools' result files.

mod google;
mod hyperfine;
mod lit;
mod lnt;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use payoff_agent::machine::host_arch;
use payoff_model::import::{Import, Reading};
use payoff_model::text::count;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::args::exchange::ImportArgs;

const MOST_BYTES: u64 = 64 << 20;
const SECOND_NS: f64 = 1e9;

/// What a file says. The flags supply the rest.
#[derive(Default)]
struct Parsed {
    tool: &'static str,
    machine: Option<String>,
    arch: Option<String>,
    series: Option<String>,
    revision: Option<String>,
    results: Vec<Reading>,
}

/// A run that is null was not a number in the file.
fn reading(test: &str, metric: &str, runs: impl IntoIterator<Item = Option<f64>>, scale: f64) -> Reading {
    let runs: Option<Vec<_>> = runs.into_iter().map(|run| Some(run? * scale)).collect();
    let runs = runs.filter(|runs| !runs.is_empty()).ok_or_else(|| "the file has no number for it".to_owned());
    Reading { test: test.to_owned(), metric: metric.to_owned(), runs }
}

fn failure(test: &str, metric: &str, why: String) -> Reading {
    Reading { test: test.to_owned(), metric: metric.to_owned(), runs: Err(why) }
}

/// Google Benchmark and Python write these bare, which JSON does not allow.
fn without_non_numbers(text: &str) -> Result<String> {
    let tokens = Regex::new(r#"("(?:[^"\\]|\\.)*")|-?\b(?:NaN|nan|Infinity|inf)\b"#)?;
    Ok(tokens
        .replace_all(text, |found: &Captures<'_>| {
            found.get(1).map_or("null", |text| text.as_str()).to_owned()
        })
        .into())
}

fn parse(path: &Path) -> Result<Parsed> {
    let mut text = String::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= MOST_BYTES, "a file to import is at most {} MiB", MOST_BYTES >> 20);
    let text = without_non_numbers(text.trim_start_matches('\u{feff}'))?;
    let document: Value = serde_json::from_str(&text).context("it is not JSON")?;
    let has = |key: &str| document.get(key).is_some();
    // Each is parsed from the text again, so that an error has its line.
    Ok(match () {
        () if has("Machine") || has("Tests") => lnt::first_version(serde_json::from_str(&text)?)?,
        () if has("machine") || has("format_version") => lnt::second_version(&serde_json::from_str(&text)?)?,
        () if has("benchmarks") => google::read(serde_json::from_str(&text)?)?,
        () if has("results") => hyperfine::read(serde_json::from_str(&text)?),
        () if has("tests") => lit::read(serde_json::from_str(&text)?),
        () => bail!("it is not a result file of LNT, lit, Google Benchmark or hyperfine"),
    })
}

fn load(path: &Path, args: &ImportArgs) -> Result<Import> {
    let Parsed { tool, machine, arch, series, revision, mut results } = parse(path)?;
    // The same results in another order are the same import.
    results.sort_by(|a, b| (&a.test, &a.metric).cmp(&(&b.test, &b.metric)));
    let import = Import {
        tool: tool.to_owned(),
        machine: args.machine.clone().or(machine).unwrap_or_else(|| "unnamed".into()),
        arch: args.arch.or_else(|| arch?.parse().ok()).map_or_else(host_arch, Ok)?,
        series: args.series.clone().or(series).unwrap_or_else(|| tool.to_owned()),
        revision: args.revision.clone().or(revision),
        results,
    };
    import.validate().map_err(anyhow::Error::msg)?;
    Ok(import)
}

pub async fn import(args: ImportArgs) -> Result<()> {
    let load =
        |path: &Path| load(path, &args).with_context(|| format!("nothing was imported: {}", path.display()));
    let imports = args.files.iter().map(|path| load(path)).collect::<Result<Vec<_>>>()?;
    let stored = args.source.open().await?.client.import(&imports).await?;
    for ((path, import), stored) in args.files.iter().zip(&imports).zip(stored) {
        let place = match &import.revision {
            Some(revision) => format!("at {revision} in the series {}", import.series),
            None => "in no history, since it has no revision (--revision gives one)".to_owned(),
        };
        let (state, results) =
            (if stored.is_new { "is now" } else { "was already" }, count(import.results.len(), "result"));
        crate::print(format!("{} {state} sweep {}: {results}, {place}\n", path.display(), stored.sweep))?;
    }
    Ok(())
}
