//! Two builds of a program, and the three ways to compare them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::command::Tool;
use payoff_model::finding::Finding;
use serde_json::{Value, json};

use crate::programs::Program;
use crate::sweep::Sweep;
use crate::u_test;

pub const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs");

pub struct Builds<'a> {
    folder: &'a Path,
    program: &'a Program,
    pub sweep: Sweep<'a>,
    /// Made by plain clang, for the other tools.
    executables: [PathBuf; 2],
}

impl<'a> Builds<'a> {
    /// Each side is the program with these flags, and with `planted.c`.
    pub fn new(folder: &'a Path, program: &'a Program, label: &str, sides: [&[&str]; 2]) -> Result<Self> {
        let name = format!("{}-{label}", program.name);
        let sources = [&program.sources[..], &[Path::new(HERE).join("planted.c")]].concat();
        let executables = ["before", "after"].map(|side| folder.join(format!("{name}.{side}")));
        for (flags, executable) in sides.iter().zip(&executables) {
            let clang = Tool::new("clang-22").args(*flags).args(&sources).args(&program.flags);
            clang.args(["-static", "-o"]).arg(executable).run()?;
        }
        let keys = json!({ "program": [{
            "name": program.name, "sources": sources, "flags": program.flags, "args": program.args,
            "inputs": program.inputs,
        }] });
        Ok(Self { folder, program, sweep: Sweep::write(folder, &name, keys, sides)?, executables })
    }

    pub fn hyperfine(&self, runs: usize) -> Result<Finding> {
        let lines =
            self.executables.iter().map(|path| format!("{} {}", path.display(), self.program.args.join(" ")));
        let flags = ["--shell=none", "--export-json=times.json", &format!("--runs={runs}")];
        Tool::new("hyperfine").within(self.folder).args(flags).args(lines).run()?;
        let report: Value = serde_json::from_slice(&fs::read(self.folder.join("times.json"))?)?;
        let times =
            |side: usize| serde_json::from_value::<Vec<f64>>(report["results"][side]["times"].clone());
        Ok(u_test::judge(&times(0)?, &times(1)?))
    }

    /// Each side's CPU seconds in runs that have the core to themselves. The sides alternate.
    pub fn alone(&self, runs: usize) -> Result<[Vec<f64>; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for side in [0, 1, 1, 0].into_iter().cycle().take(2 * runs) {
            let run = Tool::new(&self.executables[side]).args(&self.program.args).within(self.folder);
            times[side].push(run.run()?.cpu_time.as_secs_f64());
        }
        Ok(times)
    }
}
