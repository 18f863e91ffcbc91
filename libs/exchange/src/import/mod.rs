//! Reads other tools' result files.

mod google;
mod hyperfine;
mod lit;
mod lnt;
mod names;
mod notes;
mod number;
mod parsed;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use payoff_model::arch::{Arch, RecordedArch};
use payoff_model::import::Import;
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

pub struct Loaded {
    pub import: Import,
    /// A line for each kind of thing in the file that was left out, pooled or renamed.
    pub notes: Vec<String>,
}

const MOST_BYTES: u64 = 64 << 20;

fn parse(text: &str) -> Result<Parsed> {
    let text = number::quote_non_numbers(text.trim_start_matches('\u{feff}'));
    let document: Value = serde_json::from_str(&text).context("it is not JSON")?;
    let has = |key: &str| document.get(key).is_some();
    // Each is parsed from the text again, so that an error has its line.
    Ok(match () {
        () if has("Machine") || has("Tests") => lnt::first_version(serde_json::from_str(&text)?)?,
        () if has("machine") || has("format_version") => lnt::second_version(&serde_json::from_str(&text)?)?,
        () if has("benchmarks") => google::read(serde_json::from_str(&text)?)?,
        () if has("results") => hyperfine::read(&serde_json::from_str(&text)?)?,
        () if has("tests") => lit::read(serde_json::from_str(&text)?),
        () => bail!("it is not a result file of LNT, lit, Google Benchmark or hyperfine"),
    })
}

fn from_text(text: &str, overrides: &Overrides) -> Result<Loaded> {
    let Parsed { tool, machine, arch, series, revision, mut results, mut notes } = parse(text)?;
    let known_arch = overrides.arch.or_else(|| arch.as_ref()?.parse().ok());
    if let (None, Some(name)) = (known_arch, arch.filter(|name| name != "unknown")) {
        notes.add("recorded as unknown, since payoff does not know this architecture", &name);
    }
    let notes = notes.lines();
    ensure!(!results.is_empty() || notes.is_empty(), "it has no results; {}", notes.join("; "));
    // The same results in another order are the same import.
    results.sort_by(|a, b| (&a.test, &a.metric).cmp(&(&b.test, &b.metric)));
    let import = Import {
        tool: tool.to_owned(),
        machine: overrides.machine.clone().or(machine).unwrap_or_else(|| "unnamed".into()),
        arch: known_arch.map_or(RecordedArch::Unknown, RecordedArch::Known),
        series: overrides.series.clone().or(series).unwrap_or_else(|| tool.to_owned()),
        revision: overrides.revision.clone().or(revision),
        results,
    };
    import.validate().map_err(anyhow::Error::msg)?;
    Ok(Loaded { import, notes })
}

/// The tool is known by the keys of the file.
pub fn load(path: &Path, overrides: &Overrides) -> Result<Loaded> {
    let mut text = String::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= MOST_BYTES, "a file to import is at most {} MiB", MOST_BYTES >> 20);
    from_text(&text, overrides)
}
