//! The same goals on the corpus's other programs, as they ship. Their results must not guide the method.

use std::path::Path;

use anyhow::Result;
use payoff_corpus::CorpusProgram;
use payoff_host::command::Tool;
use serde_json::json;

use crate::builds::HERE;
use crate::goals::{GOALS, OWN_HEADINGS};
use crate::programs::Program;
use crate::sweep::Sweep;

/// For each program and row.
const TRIALS: usize = 2;

/// Gives the flag that links it. A variant cannot add a source to a program of the corpus.
fn plant(folder: &Path, percent: u32) -> Result<String> {
    let object = folder.join(format!("planted-{percent}.o"));
    let clang = Tool::new("clang-22").args(["-O2", "-fPIE", "-c", &format!("-DPERCENT={percent}")]);
    clang.arg(Path::new(HERE).join("planted.c")).arg("-o").arg(&object).run()?;
    Ok(format!("-Wl,{}", object.display()))
}

pub fn print_verdicts(condition: &str, folder: &Path, guides: &[Program]) -> Result<()> {
    let mut names = Vec::from_iter(CorpusProgram::all().into_iter().map(|program| program.name));
    names.retain(|name| guides.iter().all(|guide| guide.name != *name));
    println!("\n| held out, {condition} | {OWN_HEADINGS} |\n| --- |{}", " ---: |".repeat(6));
    for goal in &GOALS {
        let (before, after, mut findings) = (plant(folder, 0)?, plant(folder, goal.percent)?, Vec::new());
        for name in &names {
            let sides = [&["-O2", &before][..], &["-O2", &after]];
            let sweep = Sweep::write(folder, name, json!({ "corpus": [name] }), sides)?;
            for _ in 0..TRIALS {
                findings.push(goal.trial(name, &sweep)?);
            }
        }
        println!("| {} | {} |", goal.name, goal.own_cells(&findings));
    }
    Ok(())
}
