//! Compares two builds of a whole program. A call is one run of it, and every run is checked.

mod breakdown;
mod google;
mod in_turn;
mod lanes;
mod launch;
mod loop_costs;
mod rewritten;
mod running;
mod side_by_side;
mod slices;
mod text;
mod usage;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use payoff_host::machine::Core;
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::{Difference, Effort, Finding};
use payoff_model::note::{Note, Unchecked};
use payoff_model::run::{RunJob, RunOutcome};

use self::in_turn::InTurn;
use self::lanes::Lanes;
pub use self::launch::{Clock, ProgramRunner};
use self::launch::{ExecutableCopy, Room};
pub use self::rewritten::add_rewritten;
use self::running::{Ran, Running};
use self::side_by_side::CannotShare;
use self::text::{Mismatch, first_mismatch};
use super::check::is_lack_of_figure;
use super::counters::{self, Tallies};
use super::emulator::Emulator;
use super::execution::Execution;
use super::measure::nanoseconds_since;
use super::model::{Modeller, Stretches};
use super::wrong::WrongOutput;
use super::{count, measure, perf};

/// An output that holds a time or an address may repeat by chance.
const BASELINE_REPEATS: usize = 4;
const NO_RECORD_OF_PROGRAMS: &str =
    "the error band comes from kernels, which fit in the caches as a program may not";
const TIMES_ITSELF: &str = "Google Benchmark chooses how often to run, so events have no count per iteration";

pub fn measure(runner: &ProgramRunner<'_>, core: Core) -> Result<RunOutcome> {
    let started = Instant::now();
    let mut outcome = time(runner, core)?;
    runner.add_sampled_breakdown(
        &mut outcome,
        runner.launchers.job.allowance.after(nanoseconds_since(started)),
    )?;
    Ok(outcome)
}

/// Side by side where the program allows it, and otherwise in turn.
fn time(runner: &ProgramRunner<'_>, core: Core) -> Result<RunOutcome> {
    let (job, started) = (runner.launchers.job, Instant::now());
    measure::measure(job, &Lanes::new(runner), core).or_else(|error| {
        let reason = error.downcast::<CannotShare>()?;
        // Pairs that were run in two ways do not belong in one mean.
        let afresh = RunJob {
            earlier: None,
            allowance: job.allowance.after(nanoseconds_since(started)),
            ..job.clone()
        };
        let mut outcome = measure::measure(&afresh, &InTurn(runner), core)?;
        outcome.finding.notes.push(reason.to_string().into());
        if let Some(effort) = &mut outcome.finding.effort {
            let earlier = job.earlier.as_ref().and_then(|earlier| earlier.finding.effort);
            *effort = Effort { machine_ns: nanoseconds_since(started), ..*effort }.after(earlier);
        }
        Ok(outcome)
    })
}

impl<'a> ProgramRunner<'a> {
    fn copies(&self, layout: usize, rotation: usize) -> Result<[ExecutableCopy<'a>; 2]> {
        let mut sides = [(&self.launchers.baseline, layout), (&self.launchers.variant, layout + rotation)];
        // Linux hands out the last pair's pages again, so a fixed order could give one side the same ones each time.
        let first = usize::from(rand::random::<bool>());
        sides.swap(0, first);
        let [one, other] = sides.map(|(side, layout)| ExecutableCopy::new(side, layout));
        let mut copies = [one?, other?];
        copies.swap(0, first);
        Ok(copies)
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

    fn launch(&self, copy: &ExecutableCopy<'_>) -> Result<Ran> {
        Running::new(self, copy, Room::First)?.finish()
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

    /// That both sides are silent shows nothing, unless a reference demands it.
    fn unchecked_note(&self, baseline: &Ran) -> Option<Note> {
        let is_silent = baseline.outputs.iter().flatten().all(Vec::is_empty);
        (is_silent && self.references.iter().all(Option::is_none))
            .then_some(Note::NothingChecked(Unchecked::OnlyExitStatus))
    }

    fn counted_turn(&self, copies: &[ExecutableCopy<'_>; 2]) -> Result<([Execution; 2], Option<Note>)> {
        let runs = self.turn(copies, 0);
        // The plugin ends a run that it cannot count, and that a variant is wrong matters more.
        if runs.as_ref().is_err_and(is_lack_of_figure) {
            Self::new(self.launchers, self.script, Clock::CpuTime)?.turn(copies, 0)?;
        }
        let runs = runs?;
        let [baseline, variant] = runs.each_ref().map(|ran| Execution::parse(&ran.counts, 1, &(0..0)));
        Ok(([baseline?, variant?], self.unchecked_note(&runs[0])))
    }

    fn ensure_repeated(
        &self,
        copies: &[ExecutableCopy<'_>; 2],
        executions: &[Execution; 2],
        repeats: &[Execution; 2],
    ) -> Result<()> {
        let job = self.launchers.job;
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
        Ok(())
    }

    /// Every instruction from its start to its exit.
    pub fn count(&self, emulator: &Emulator) -> Result<Finding> {
        let copies = self.copies(0, 0)?;
        let ((executions, unchecked), (repeats, _)) =
            (self.counted_turn(&copies)?, self.counted_turn(&copies)?);
        self.ensure_repeated(&copies, &executions, &repeats)?;
        let mut finding = count::counted(self.launchers.job, &executions)?;
        finding.notes.extend(unchecked);
        self.add_counted_breakdown(&mut finding, &executions)?;
        Ok(Finding { emulator: Some(emulator.describe()), ..finding })
    }

    /// The first run says how long the program is, and the second is traced.
    pub fn model(self, emulator: &Emulator, plugin: &Path, modeller: &Modeller<'_>) -> Result<Finding> {
        let copies = self.copies(0, 0)?;
        let (executions, unchecked) = self.counted_turn(&copies)?;
        count::ensure_alike_in_mops(self.launchers.job.target.arch, &executions)?;
        let trace =
            |side: usize| modeller.trace(Stretches::OfProgram, executions[side].instructions_per_call());
        let traces = [trace(0)?, trace(1)?];
        let mut tracing: ProgramRunner<'_> = self;
        tracing.clock = Clock::QemuTrace(plugin, &traces);
        tracing.ensure_repeated(&copies, &executions, &tracing.counted_turn(&copies)?.0)?;
        let (mut finding, cycles) = modeller.finding(&executions, &traces)?;
        finding.notes.extend(unchecked.into_iter().chain([NO_RECORD_OF_PROGRAMS.into()]));
        tracing.add_modelled_breakdown(&mut finding, &cycles, modeller.trust.band)?;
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
        Ok(opened.into_iter().map(|counter| counter?.0.take()).collect())
    }

    /// Checks one run of each side alone, counts events in further runs, and gives the first runs' times and note.
    fn first_runs(&self, tallies: &mut Tallies) -> Result<([f64; 2], Option<Note>)> {
        let copies = self.copies(0, 0)?;
        let runs = self.turn(&copies, 0)?;
        tallies.sample(|events| {
            counters::on_both_sides(events, |side, batch| self.count_events(&copies[side], batch))
        })?;
        Ok((runs.each_ref().map(|ran| ran.ns), self.unchecked_note(&runs[0])))
    }
}
