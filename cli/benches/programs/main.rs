//! Verdicts on real programs, beside hyperfine, and whether sharing a core keeps a true effect.
//!
//! `cargo bench --bench programs` takes about 40 minutes. The argument `verdicts` or `effects` chooses one table.

mod builds;
#[path = "../support/conditions.rs"]
mod conditions;
#[path = "../support/programs.rs"]
mod programs;
#[allow(dead_code, reason = "it starts no server")]
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/u_test.rs"]
mod u_test;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_model::figures;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::machine::Tally;

use self::builds::{Builds, HERE};
use self::conditions::is_wanted;
use self::programs::Program;

const UNCHANGED: &[&str] = &["-O2"];
/// Each program's input is cut to take this long on the machine at hand.
const RUN_SECONDS: f64 = 0.25;
/// Time does not quite grow in step with the input, so one cut is not enough.
const CUTS: usize = 2;
/// For each program and row.
const PAYOFF_TRIALS: usize = 7;
const HYPERFINE_TRIALS: usize = 2;
const RUNS_ALONE: usize = 30;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A program beside itself, and beside itself with 3% more CPU time.
struct Subject<'a> {
    name: &'a str,
    input: PathBuf,
    same: Builds<'a>,
    planted: Builds<'a>,
}

impl<'a> Subject<'a> {
    fn new(folder: &'a Path, program: &'a Program) -> Result<Self> {
        Ok(Self {
            name: program.name,
            input: folder.join(program.inputs.last().context("it has no input")?),
            same: Builds::new(folder, program, "same", [UNCHANGED; 2])?,
            planted: Builds::new(folder, program, "planted", [UNCHANGED, &["-O2", "-DPERCENT=3"]])?,
        })
    }

    /// A shared machine's speed can halve within seconds, so this comes before each trial.
    fn cut_input(&self) -> Result<()> {
        for _ in 0..CUTS {
            let seconds = self.same.alone(1)?.concat();
            let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
            let bytes = fs::metadata(&self.input)?.len() as f64 * RUN_SECONDS / mean;
            fs::write(&self.input, programs::text(bytes as usize))?;
        }
        Ok(())
    }
}

fn run_seconds(finding: &Finding) -> f64 {
    finding.baseline_value.unwrap_or_default() / 1e9
}

fn seconds(finding: &Finding) -> f64 {
    finding.effort.map_or(0.0, |effort| effort.machine_ns as f64 / 1e9)
}

fn seconds_to_verdict(finding: &Finding) -> f64 {
    seconds(finding) - finding.effort.map_or(0.0, |effort| effort.explaining_ns as f64 / 1e9)
}

fn width(finding: &Finding) -> Option<f64> {
    Some(100.0 * ((finding.high? / finding.low?).sqrt() - 1.0))
}

fn print_row<'a>(
    name: &str,
    subjects: &'a [Subject<'a>],
    builds: fn(&'a Subject<'a>) -> &'a Builds<'a>,
    budget_seconds: f64,
    is_right: fn(&Finding) -> bool,
) -> Result<()> {
    let (mut ours, mut theirs, budget) = (Vec::new(), Vec::new(), &format!("{budget_seconds}s"));
    for subject in subjects {
        let findings = (0..PAYOFF_TRIALS)
            .map(|_| subject.cut_input().and_then(|()| builds(subject).payoff(&["--budget", budget])));
        let (findings, pairings): (Vec<_>, Vec<_>) = findings.collect::<Result<_>>()?;
        for (finding, pairing) in findings.iter().zip(pairings) {
            eprintln!(
                "{name}: {} is {} in {:.1} s, from {} pairs of {:.2} s runs, {pairing:?}",
                subject.name,
                describe(finding)?,
                seconds_to_verdict(finding),
                finding.effort.map_or(0, |effort| effort.pairs),
                run_seconds(finding)
            );
        }
        let each = findings.iter().map(seconds).sum::<f64>() / PAYOFF_TRIALS as f64;
        for _ in 0..HYPERFINE_TRIALS {
            theirs.push(builds(subject).hyperfine((each / RUN_SECONDS / 2.0).ceil() as usize)?);
        }
        ours.extend(findings);
    }
    let cells = |findings: &[Finding]| {
        let right: Tally = findings
            .iter()
            .map(|each| is_right(each) && seconds_to_verdict(each) <= budget_seconds)
            .collect();
        let alarms = findings.iter().filter(|each| matches!(each.verdict, Verdict::Faster | Verdict::Slower));
        let wrong = alarms.filter(|each| !is_right(each)).count();
        let speedup = median(findings.iter().filter_map(|each| each.speedup).collect());
        format!(
            "{right} | {wrong} | {speedup:.3} ±{:.1}%",
            median(findings.iter().filter_map(width).collect())
        )
    };
    let [to_verdict, in_all] = [seconds_to_verdict, seconds].map(|time| {
        let longest = ours.iter().map(time).fold(0.0, f64::max);
        format!("{:.1} s, at most {longest:.1}", median(ours.iter().map(time).collect()))
    });
    let run = median(ours.iter().map(run_seconds).collect());
    println!("| {name} | {run:.2} s | {} | {to_verdict} | {in_all} | {} |", cells(&ours), cells(&theirs));
    Ok(())
}

fn describe(finding: &Finding) -> Result<String> {
    let (low, high) = finding.low.zip(finding.high).context("no interval")?;
    Ok(figures::interval(low, high))
}

fn print_true_effect(name: &str, builds: &Builds<'_>) -> Result<()> {
    // Half before and half after, since a gain in the last cache comes and goes with the machine's other tenants.
    let earlier = builds.alone(RUNS_ALONE / 2)?;
    let (ours, _) = builds.payoff(&["--precision", "0.5%", "--budget", "20s"])?;
    let later = builds.alone(RUNS_ALONE / 2)?;
    let [before, after] = [0, 1].map(|side| [&earlier[side][..], &later[side]].concat());
    let notes = Vec::from_iter(ours.notes.iter().map(ToString::to_string)).join("; ");
    println!("| {name} | {} | {} | {notes} |", describe(&ours)?, describe(&u_test::judge(&before, &after))?);
    Ok(())
}

fn print_verdicts(condition: &str, subjects: &[Subject<'_>]) -> Result<()> {
    println!(
        "| {condition} | a run | payoff | false | interval | time | with the breakdown | hyperfine | false | interval |"
    );
    println!("| --- |{}", " ---: |".repeat(9));
    print_row("3% found", subjects, |each| &each.planted, 10.0, |found| found.verdict == Verdict::Slower)?;
    let is_within_margin = |found: &Finding| found.low >= Some(1.0 / 1.01) && found.high <= Some(1.01);
    print_row("no change shown", subjects, |each| &each.same, 20.0, is_within_margin)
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
        if is_wanted("effects") {
            subjects.iter().try_for_each(Subject::cut_input)?;
            print_true_effects(condition, folder, &programs)?;
        }
        Ok(())
    })
}
