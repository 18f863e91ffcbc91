//! A sweep of one program and two sides.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_model::finding::Finding;
use payoff_model::report::Report;
use payoff_model::sample::Pairing;
use serde_json::{Value, json};

use crate::support::{payoff, stdout};

pub struct Sweep<'a> {
    folder: &'a Path,
    file: PathBuf,
}

impl<'a> Sweep<'a> {
    /// `program` holds the keys that name the program, and `sides` the two sides' flags.
    pub fn write(folder: &'a Path, name: &str, mut program: Value, sides: [&[&str]; 2]) -> Result<Self> {
        program["name"] = json!(name);
        program["variant"] =
            json!([{ "name": "before", "flags": sides[0] }, { "name": "after", "flags": sides[1] }]);
        let file = folder.join(format!("{name}.toml"));
        fs::write(&file, toml::to_string(&program)?)?;
        Ok(Self { folder, file })
    }

    pub fn run(&self, flags: &[&str]) -> Result<(Finding, Pairing)> {
        let mut run = payoff(self.folder);
        run.arg("run").arg(&self.file).args(["--run-identical", "--samples", "--format", "json"]).args(flags);
        let report: Report = serde_json::from_slice(&stdout(&mut run)?)?;
        let comparison = report.comparisons.into_iter().next().context("no comparison")?;
        Ok((comparison.finding, comparison.samples.context("no samples")?.design.pairing))
    }
}
