//! Verdicts on real programs, beside hyperfine, and whether sharing a core keeps a true effect.
//!
//! `cargo bench --bench programs` takes over an hour. The argument `verdicts`, `held-out` or `effects` chooses one table.

mod builds;
#[path = "../support/conditions.rs"]
mod conditions;
mod goals;
mod held_out;
#[path = "../support/programs.rs"]
mod programs;
#[allow(dead_code, reason = "it starts no server")]
#[path = "../support/mod.rs"]
mod support;
mod sweep;
#[path = "../support/u_test.rs"]
mod u_test;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::builds::{Builds, HERE};
use self::conditions::is_wanted;
use self::goals::{GOALS, OWN_HEADINGS, describe, seconds};
use self::programs::Program;

/// Each program's input is cut to take this long on the machine at hand.
const RUN_SECONDS: f64 = 0.25;
/// Time does not quite grow in step with the input, so one cut is not enough.
const CUTS: usize = 2;
/// For each program and row.
const PAYOFF_TRIALS: usize = 7;
const HYPERFINE_TRIALS: usize = 2;
const RUNS_ALONE: usize = 30;

struct Subject<'a> {
    name: &'a str,
    input: PathBuf,
    /// For each of the [`GOALS`].
    builds: [Builds<'a>; 2],
}

impl<'a> Subject<'a> {
    fn new(folder: &'a Path, program: &'a Program) -> Result<Self> {
        let [planted, same] = GOALS.map(|goal| {
            let variant = ["-O2", &format!("-DPERCENT={}", goal.percent)];
            Builds::new(folder, program, &goal.percent.to_string(), [&["-O2", "-DPERCENT=0"], &variant])
        });
        Ok(Self {
            name: program.name,
            input: folder.join(program.inputs.last().context("it has no input")?),
            builds: [planted?, same?],
        })
    }

    /// A shared machine's speed can halve within seconds, so this comes before each trial.
    fn cut_input(&self) -> Result<()> {
        let [_, same] = &self.builds;
        for _ in 0..CUTS {
            let seconds = same.alone(1)?.concat();
            let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
            let bytes = fs::metadata(&self.input)?.len() as f64 * RUN_SECONDS / mean;
            fs::write(&self.input, programs::text(bytes as usize))?;
        }
        Ok(())
    }
}

fn print_true_effect(name: &str, builds: &Builds<'_>) -> Result<()> {
    // Half before and half after, since a gain in the last cache comes and goes with the machine's other tenants.
    let earlier = builds.alone(RUNS_ALONE / 2)?;
    let (ours, _) = builds.sweep.run(&["--precision", "0.5%", "--budget", "20s"])?;
    let later = builds.alone(RUNS_ALONE / 2)?;
    let [before, after] = [0, 1].map(|side| [&earlier[side][..], &later[side]].concat());
    let notes = Vec::from_iter(ours.notes.iter().map(ToString::to_string)).join("; ");
    println!("| {name} | {} | {} | {notes} |", describe(&ours)?, describe(&u_test::judge(&before, &after))?);
    Ok(())
}

fn print_verdicts(condition: &str, subjects: &[Subject<'_>]) -> Result<()> {
    println!("| {condition} | {OWN_HEADINGS} | hyperfine | false | interval |");
    println!("| --- |{}", " ---: |".repeat(9));
    for (row, goal) in GOALS.iter().enumerate() {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for subject in subjects {
            let builds = &subject.builds[row];
            let trial = |_| subject.cut_input().and_then(|()| goal.trial(subject.name, &builds.sweep));
            let findings = (0..PAYOFF_TRIALS).map(trial).collect::<Result<Vec<_>>>()?;
            let each = findings.iter().map(seconds).sum::<f64>() / PAYOFF_TRIALS as f64;
            for _ in 0..HYPERFINE_TRIALS {
                theirs.push(builds.hyperfine((each / RUN_SECONDS / 2.0).ceil() as usize)?);
            }
            ours.extend(findings);
        }
        println!("| {} | {} | {} |", goal.name, goal.own_cells(&ours), goal.cells(&theirs));
    }
    Ok(())
}

fn print_true_effects(condition: &str, folder: &Path, programs: &[Program]) -> Result<()> {
    let sources = vec![Path::new(HERE).join("table.c")];
    let table = Program { name: "table", sources, flags: Vec::new(), args: Vec::new(), inputs: Vec::new() };
    // With aligned functions, the one plain build stands for all of payoff's placements.
    let aligned = |flag| ["-O2", "-falign-functions=64", flag];
    println!("\n| {condition} | payoff | each side alone | note |\n| --- | --- | --- | --- |");
    // Slices slow an interpreter and not a chain of arithmetic, so they understate what the chain adds.
    let lua = programs.iter().find(|program| program.name == "lua").context("there is no Lua")?;
    let hard_cases = [(lua, "-DSTEPS=50000000"), (&table, "-DNARROW")];
    for (program, flag) in programs.iter().map(|program| (program, "-O1")).chain(hard_cases) {
        let builds = Builds::new(folder, program, "effect", [&aligned("-O2"), &aligned(flag)])?;
        print_true_effect(&format!("{}, `{flag}`", program.name), &builds)?;
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, programs) = (scratch.path(), programs::all(scratch.path())?);
    let subjects =
        programs.iter().map(|program| Subject::new(folder, program)).collect::<Result<Vec<_>>>()?;
    conditions::under_each(|condition| {
        if is_wanted("verdicts") {
            print_verdicts(condition, &subjects)?;
        }
        if is_wanted("held-out") {
            held_out::print_verdicts(condition, folder, &programs)?;
        }
        if is_wanted("effects") {
            subjects.iter().try_for_each(Subject::cut_input)?;
            print_true_effects(condition, folder, &programs)?;
        }
        Ok(())
    })
}
