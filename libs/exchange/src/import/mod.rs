//! Reads other tools' result files.

mod google;
mod hyperfine;
mod lit;
mod lnt;
mod parsed;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use payoff_host::machine::host_arch;
use payoff_model::arch::Arch;
use payoff_model::import::Import;
use regex::{Captures, Regex};
use serde_json::Value;

use self::parsed::Parsed;

/// What the user says of a file, in place of what it says itself.
#[derive(Default)]
pub struct Overrides {
    pub series: Option<String>,
    pub revision: Option<String>,
    pub machine: Option<String>,
    pub arch: Option<Arch>,
}

const MOST_BYTES: u64 = 64 << 20;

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

/// The tool is known by the keys of the file.
pub fn load(path: &Path, overrides: &Overrides) -> Result<Import> {
    let Parsed { tool, machine, arch, series, revision, mut results } = parse(path)?;
    // The same results in another order are the same import.
    results.sort_by(|a, b| (&a.test, &a.metric).cmp(&(&b.test, &b.metric)));
    let import = Import {
        tool: tool.to_owned(),
        machine: overrides.machine.clone().or(machine).unwrap_or_else(|| "unnamed".into()),
        arch: overrides.arch.or_else(|| arch?.parse().ok()).map_or_else(host_arch, Ok)?,
        series: overrides.series.clone().or(series).unwrap_or_else(|| tool.to_owned()),
        revision: overrides.revision.clone().or(revision),
        results,
    };
    import.validate().map_err(anyhow::Error::msg)?;
    Ok(import)
}
