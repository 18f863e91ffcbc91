//! Compares two builds of a whole program. A call is one run of it, and every run is checked.

mod google;
mod launch;
mod spawn;
mod text;

use anyhow::{Result, bail};
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::{Difference, Finding};
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pair};

pub use self::launch::{Clock, ProgramRunner};
use self::launch::{ExecutableCopy, Ran};
use self::text::{Mismatch, first_mismatch};
use super::check::is_lack_of_figure;
use super::counters::{self, Tallies};
use super::emulator::Emulator;
use super::execution::Execution;
use super::measure::{Sampler, leaders, plain_design};
use super::{count, perf};
use crate::run::wrong::WrongOutput;

/// A short program runs until both sides together have had this long.
const PAIR_NS: f64 = 40e6;
const MOST_TURNS: usize = 32;
/// Below this, starting a process is a large part of the time.
const SHORT_RUN_NS: f64 = 10e6;
/// An output that holds a time or an address may repeat by chance.
const BASELINE_REPEATS: usize = 4;
const TIMES_ITSELF: &str = "Google Benchmark chooses how often to run, so events have no count per iteration";

impl<'a> ProgramRunner<'a> {
    fn copies(&self, layout: usize, rotation: usize) -> Result<[ExecutableCopy<'a>; 2]> {
        Ok([
            ExecutableCopy::new(&self.launchers.baseline, layout)?,
            ExecutableCopy::new(&self.launchers.variant, layout + rotation)?,
        ])
    }

    /// The first way in which a run departs from the references, or from `baseline` where there are none.
    fn mismatch(&self, ran: &Ran, baseline: &Ran) -> Option<(String, Option<Difference>)> {
        // A transcript's reference holds the status.
        let status = if self.script.transcript { baseline.status } else { self.script.exit_status.into() };
        if ran.status != status {
            return Some((format!("it exited with status {}, not {status}\n{}", ran.status, ran.log), None));
        }
        self.script.checks.iter().enumerate().find_map(|(output, check)| {
            let name =
                check.output.as_ref().map_or("its output".to_owned(), |file| file.display().to_string());
            let Some(actual) = &ran.outputs[output] else {
                return Some((format!("it did not write {name}"), None));
            };
            let expected = self.references[output].as_ref().or(baseline.outputs[output].as_ref())?;
            let Mismatch { line, expected, actual } = first_mismatch(expected, actual, check)?;
            let source =
                check.expected.as_ref().map_or("the baseline".to_owned(), |file| file.display().to_string());
            let message = format!("line {line} of {name} is {actual}, and {source} has {expected}");
            Some((message, Some(Difference { call: 0, output, index: line, expected, actual })))
        })
    }

    /// One run of each side, the `leader` first.
    fn turn(&self, copies: &[ExecutableCopy<'_>; 2], leader: usize) -> Result<[Ran; 2]> {
        let mut runs = [self.launch(&copies[leader])?, self.launch(&copies[1 - leader])?];
        runs.swap(0, leader);
        let vouch_for = |run: &Ran, kind, preface: &str| match self.mismatch(run, &runs[0]) {
            Some((what, _)) => {
                let fault =
                    Fault::new(kind, what.trim_end()).within(preface).shown_by(self.reproducer(&copies[0])?);
                Err(fault.of(Side::Baseline, Stage::Run).into())
            }
            None => anyhow::Ok(()),
        };
        vouch_for(&runs[0], FailureKind::WrongOutput, "the baseline fails its own check")?;
        let Some((what, difference)) = self.mismatch(&runs[1], &runs[0]) else { return Ok(runs) };
        for layout in 0..BASELINE_REPEATS {
            let again = self.launch(&ExecutableCopy::new(&self.launchers.baseline, layout)?)?;
            vouch_for(
                &again,
                FailureKind::Unrepeatable,
                "the baseline disagrees with itself, so nothing can be checked",
            )?;
        }
        let commands = [self.reproducer(&copies[0])?, self.reproducer(&copies[1])?];
        bail!(WrongOutput { message: what.trim_end().to_owned(), commands, difference })
    }

    fn unchecked_note(&self) -> Option<Note> {
        self.script.checks.is_empty().then(|| "only the exit status was checked".into())
    }

    fn counted_turn(&self, copies: &[ExecutableCopy<'_>; 2]) -> Result<[Execution; 2]> {
        let runs = self.turn(copies, 0);
        // The plugin ends a run that it cannot count, and that a variant is wrong matters more.
        if runs.as_ref().is_err_and(is_lack_of_figure) {
            Self::new(self.launchers, self.script, Clock::CpuTime)?.turn(copies, 0)?;
        }
        let [baseline, variant] = runs?.map(|ran| Execution::parse(&ran.counts, 1, &(0..0)));
        Ok([baseline?, variant?])
    }

    /// Every instruction from its start to its exit.
    pub fn count(&self, emulator: &Emulator) -> Result<Finding> {
        let (job, copies) = (self.launchers.job, self.copies(0, 0)?);
        let (executions, repeats) = (self.counted_turn(&copies)?, self.counted_turn(&copies)?);
        let kinds = [FailureKind::Unrepeatable, FailureKind::NoFigure];
        for (index, (copy, kind)) in copies.iter().zip(kinds).enumerate() {
            let [first, second] = [&executions[index], &repeats[index]].map(Execution::instructions_per_call);
            if (second / first - 1.0).abs() > job.rule.margin / 10.0 {
                let side = copy.side.role;
                let message = format!(
                    "the {side} executed {first} instructions and then {second}, so it has no exact count"
                );
                bail!(Fault::new(kind, message).of(side, Stage::Run));
            }
        }
        let mut finding = count::counted(job, &executions);
        finding.notes.extend(self.unchecked_note());
        Ok(Finding { emulator: Some(emulator.describe()), ..finding })
    }

    fn count_events(&self, copy: &ExecutableCopy<'_>, events: &[String]) -> Result<Vec<perf::Reading>> {
        if self.times_itself() {
            return Ok(vec![Err(TIMES_ITSELF.to_owned()); events.len()]);
        }
        let opened: Vec<_> =
            events.iter().map(|name| perf::open_for_children(name, copy.side.core)).collect();
        if opened.iter().any(Result::is_ok) {
            self.launch(copy)?;
        }
        Ok(opened.into_iter().map(|counter| counter?.take()).collect())
    }
}

impl Sampler for ProgramRunner<'_> {
    fn prepare(&mut self) -> Result<(Design, Vec<Note>)> {
        let [baseline, variant] = self.turn(&self.copies(0, 0)?, 0)?;
        let (mut design, mut notes) =
            (plain_design(self.launchers.job), Vec::from_iter(self.unchecked_note()));
        if self.times_itself() {
            // A block is in whole nanoseconds, so it stands for about as many iterations as were timed.
            design.calls = (google::TIMED_NS / baseline.ns.max(variant.ns)).ceil() as u64;
            return Ok((design, notes));
        }
        design.turns =
            (2 * (PAIR_NS / (baseline.ns + variant.ns) / 2.0).ceil() as usize).clamp(2, MOST_TURNS);
        if baseline.ns < SHORT_RUN_NS {
            notes.push("it runs for under 10 ms, so starting it is much of its time".into());
        }
        Ok((design, notes))
    }

    fn sample(&self, design: Design, layout: usize, tallies: Option<&mut Tallies>) -> Result<Pair> {
        let copies = self.copies(layout, design.rotation)?;
        let mut pair = Pair { layout, baseline_ns: Vec::new(), variant_ns: Vec::new() };
        for leader in leaders(design) {
            let [baseline, variant] =
                self.turn(&copies, leader)?.map(|ran| (ran.ns * design.calls as f64).round() as u64);
            pair.baseline_ns.push(baseline);
            pair.variant_ns.push(variant);
        }
        if let Some(tallies) = tallies {
            tallies.sample(|events| {
                counters::on_both_sides(events, |side, batch| self.count_events(&copies[side], batch))
            })?;
        }
        Ok(pair)
    }
}
