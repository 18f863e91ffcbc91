//! Checks the variant's calls against the baseline's, in processes that are neither timed nor counted.
//!
//! The first calls are compared one at a time. The rest go in stretches of growing length, for which
//! each side sums up its outputs. A stretch that looks wrong is run again in shorter ones.

mod rounding;
mod strict;
mod writes;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use payoff_model::failure::{Failure, FailureKind, Fault, Side, Stage};
use payoff_model::finding::Difference;
use payoff_model::note::{Note, Unchecked};

use self::rounding::Rounding;
use super::launchers::Launchers;
use super::outputs::{Output, describe};
use super::process::{LONG_STRETCH, Process};
use super::wrong::{Withheld, WrongOutput, naming};

const FIRST_CALLS: u64 = 32;
const FIRST_CALLS_TIME: Duration = Duration::from_millis(100);
/// What one side may read to sum up one stretch. Past this, it looks after every few calls.
const STRETCH_BYTES: u64 = 32 << 20;
const EMULATED_STRETCH_BYTES: u64 = 8 << 20;
/// Looking at an output costs as much as reading this many more bytes.
const LOOK_BYTES: u64 = 32;
/// How much dearer it is to add floats up than to digest them.
const COST_OF_ADDING: u64 = 4;
const NARROWING: u64 = 16;
/// After so many that found nothing, the sums of floats are no guide.
const MOST_REPLAYS: u32 = 24;

const PILED_UP_NOTE: &str = "some floats differ by more than the tolerance; the gap grew in small steps or was in \
    a value near zero, so it was taken for rounding";
const GAVE_UP_NOTE: &str =
    "floats differed too often to look into each time, so some later calls were not checked";
const OLD_HARNESS_NOTE: &str =
    "an older payoff built it, so stray writes and most later calls were not checked";
const LENIENT_HARNESS_NOTE: &str = "an older payoff built it, so stray loads, stray stores of zero and the calling convention were not checked";

/// A check under way.
pub struct Check<'a> {
    launchers: &'a Launchers<'a>,
    /// The baseline and the variant, after the same calls.
    processes: [Process<'a>; 2],
    rounding: Rounding,
    /// The baseline's, at the last look.
    outputs: Vec<Output>,
    /// At any look.
    saw_finite_value: bool,
    /// What starting both processes cost.
    pub start_ns: u64,
}

/// A check that the variant has passed.
pub struct Checked<'a> {
    launchers: &'a Launchers<'a>,
    rounding: Rounding,
    pub notes: Vec<Note>,
}

/// What a stretch of calls showed.
enum Stretch {
    Agrees,
    /// The sides agree at its end, and their floats may not have on the way.
    IsSuspect,
    /// They agree at its end, and their integers did not on the way.
    DifferedOnTheWay,
    Differs(Difference),
}

fn differ([expected, actual]: &mut [Process<'_>; 2], rounding: &Rounding) -> Result<Option<Difference>> {
    Ok(rounding.difference(expected.calls - 1, &expected.outputs()?, &actual.outputs()?))
}

pub fn is_lack_of_figure(error: &anyhow::Error) -> bool {
    let fault =
        error.downcast_ref::<Failure>().map(|failure| &failure.fault).or_else(|| error.downcast_ref());
    fault.is_some_and(|fault| fault.kind == FailureKind::NoFigure)
}

/// A driver that stores an address, the time or uninitialised memory must not pass for a miscompile.
fn ensure_baseline_repeats(launchers: &Launchers<'_>, calls: u64, rounding: &Rounding) -> Result<()> {
    let mut twins = [launchers.baseline.start(0, 1)?, launchers.baseline.start(1, 2)?];
    twins.iter_mut().try_for_each(|twin| twin.call(calls))?;
    let Some(difference) = differ(&mut twins, rounding)? else { return Ok(()) };
    let (name, Difference { call, output, index, expected, actual }) =
        (naming(&mut twins[0], &difference)?, difference);
    let message = format!(
        "the baseline disagrees with itself, so the variant cannot be checked: after call {call}, \
         output {output} [{index}] is {expected} in one run and {actual} in another{name}"
    );
    let fault = Fault::new(FailureKind::Unrepeatable, message).shown_by(twins[0].reproducer()?);
    bail!(fault.of(Side::Baseline, Stage::Run))
}

/// Always fails: with [`WrongOutput`], unless the baseline or rounding may be to blame.
fn reject(
    launchers: &Launchers<'_>,
    processes: &mut [Process<'_>; 2],
    rounding: &Rounding,
    difference: &Difference,
) -> Result<()> {
    ensure_baseline_repeats(launchers, difference.call + 1, rounding)?;
    let (expected, actual) = (processes[0].outputs()?, processes[1].outputs()?);
    let Some(clear) = rounding.clear_difference(difference.call, &expected, &actual) else {
        bail!(Fault::unsupported(format!(
            "{}; beside the output's largest value that may be rounding, so the kernel needs an `absolute_tolerance`",
            describe(difference)
        )));
    };
    bail!(WrongOutput::between(processes, describe(&clear), Some(clear))?)
}

impl<'a> Check<'a> {
    /// Checks the first calls. Here and below, a variant that is wrong gives [`WrongOutput`].
    pub fn begin(launchers: &'a Launchers<'a>) -> Result<Self> {
        let starting = Instant::now();
        let processes = launchers.start_both()?;
        let start_ns = starting.elapsed().as_nanos() as u64;
        let rounding = Rounding::new(launchers.job.tolerance);
        let mut check =
            Self { launchers, processes, rounding, outputs: Vec::new(), saw_finite_value: false, start_ns };
        check.inspect_regions()?;
        let started = Instant::now();
        check.check_one_call()?;
        // A second call may undo what the first did to an input.
        check.inspect_regions()?;
        while check.calls() < FIRST_CALLS && started.elapsed() < FIRST_CALLS_TIME {
            check.check_one_call()?;
        }
        check.rounding.end_first_calls();
        if let Some(reason) = check.processes[0].withheld()? {
            let calls = check.calls();
            bail!(Withheld { reason, notes: check.finish(calls)?.notes });
        }
        Ok(check)
    }

    /// How many calls have been checked.
    pub fn calls(&self) -> u64 {
        self.processes[0].calls
    }

    /// Checks the rest of the first `calls` calls.
    pub fn finish(mut self, calls: u64) -> Result<Checked<'a>> {
        let (mut length, mut replays, mut gave_up) = (self.calls(), 0, false);
        while self.calls() < calls {
            let (first, started) = (self.calls(), Instant::now());
            length = length.min(calls - first);
            match self.run_stretch(length)? {
                Stretch::Differs(difference) if length == 1 || !self.could_be_rounding(&difference) => {
                    let difference = self.earliest(first, difference)?;
                    reject(self.launchers, &mut self.processes, &self.rounding, &difference)?;
                }
                Stretch::Agrees if started.elapsed() > LONG_STRETCH => {}
                Stretch::Agrees => length *= 2,
                Stretch::IsSuspect if replays >= MOST_REPLAYS => (length, gave_up) = (length * 2, true),
                Stretch::IsSuspect | Stretch::DifferedOnTheWay | Stretch::Differs(_) => {
                    self.go_back_to(first)?;
                    (length, replays) = (length.div_ceil(NARROWING), replays + 1);
                }
            }
        }
        let mut notes = Vec::from_iter(self.unchecked().map(Note::NothingChecked));
        notes.extend(self.check_side_effects()?);
        notes.extend(gave_up.then(|| GAVE_UP_NOTE.into()));
        notes.extend(self.rounding.has_piled_up.then(|| PILED_UP_NOTE.into()));
        Ok(Checked { launchers: self.launchers, rounding: self.rounding, notes })
    }

    /// Finishes the check of the `calls` that gave `figure`, and adds its notes. That a variant is
    /// wrong matters more than that it has no figure.
    pub fn finish_beside<T>(self, figure: Result<T>, calls: u64) -> Result<(T, Vec<Note>)> {
        match figure {
            Err(error) if !is_lack_of_figure(&error) => Err(error),
            figure => {
                let notes = self.finish(calls)?.notes;
                Ok((figure?, notes))
            }
        }
    }

    fn unchecked(&self) -> Option<Unchecked> {
        if self.outputs.is_empty() {
            Some(Unchecked::NoOutputs)
        } else if self.outputs.iter().all(|output| output.bytes.is_empty()) {
            Some(Unchecked::EmptyOutputs)
        } else {
            (!self.saw_finite_value).then_some(Unchecked::NothingFinite)
        }
    }

    /// Gives a note of what could not be checked.
    fn check_side_effects(&mut self) -> Result<Option<Note>> {
        if !self.harnesses_can_check() {
            return Ok(Some(OLD_HARNESS_NOTE.into()));
        }
        let flags = writes::ensure_none_beside(&mut self.processes)?;
        let note = if self.processes.iter().all(Process::can_be_strict) {
            strict::check(self.launchers, self.calls(), &self.outputs, &self.rounding)?
        } else {
            Some(LENIENT_HARNESS_NOTE.into())
        };
        // Last, since it takes a write beside an input for one into it.
        writes::ensure_none_inside(self.launchers, &mut self.processes, &flags)?;
        Ok(note)
    }

    fn harnesses_can_check(&self) -> bool {
        self.processes.iter().all(Process::can_check)
    }

    /// Each process remembers what it finds.
    fn inspect_regions(&mut self) -> Result<()> {
        if self.harnesses_can_check() {
            self.processes.iter_mut().try_for_each(|process| process.inspect_regions().map(drop))?;
        }
        Ok(())
    }

    fn check_one_call(&mut self) -> Result<()> {
        match self.run_stretch(1)? {
            Stretch::Differs(difference) => {
                reject(self.launchers, &mut self.processes, &self.rounding, &difference)
            }
            Stretch::Agrees | Stretch::IsSuspect | Stretch::DifferedOnTheWay => Ok(()),
        }
    }

    fn could_be_rounding(&self, difference: &Difference) -> bool {
        !self.launchers.job.tolerance.is_exact()
            && self.outputs.get(difference.output).is_some_and(|output| output.element.is_float())
    }

    /// Halves the calls from `first` to the one that showed `difference`, to find where it began.
    fn earliest(&mut self, mut first: u64, mut difference: Difference) -> Result<Difference> {
        while first < difference.call {
            let middle = first.midpoint(difference.call);
            let mut processes = self.launchers.start_both()?;
            processes.iter_mut().try_for_each(|process| process.call(middle + 1))?;
            match differ(&mut processes, &self.rounding)? {
                Some(earlier) if !self.could_be_rounding(&earlier) => {
                    (difference, self.processes) = (earlier, processes);
                }
                _ => first = middle + 1,
            }
        }
        Ok(difference)
    }

    fn go_back_to(&mut self, calls: u64) -> Result<()> {
        self.processes = self.launchers.start_both()?;
        for calls in [1, calls - 1] {
            self.inspect_regions()?;
            self.processes.iter_mut().try_for_each(|process| process.call(calls))?;
        }
        Ok(())
    }

    /// How many calls of a stretch pass between two looks. It is odd, since drivers cycle by powers of two.
    fn spacing(&self, calls: u64) -> u64 {
        let bytes: u64 = self.outputs.iter().map(|output| output.bytes.len() as u64 + LOOK_BYTES).sum();
        let cost = if self.rounding.is_inexact() { COST_OF_ADDING * bytes } else { bytes };
        let most = self.launchers.baseline.emulator.map_or(STRETCH_BYTES, |_| EMULATED_STRETCH_BYTES);
        calls.saturating_mul(cost).div_ceil(most) | 1
    }

    fn run_stretch(&mut self, calls: u64) -> Result<Stretch> {
        let (spacing, summarizes) = (self.spacing(calls), calls > 1 && self.harnesses_can_check());
        let mut summaries = [Vec::new(), Vec::new()];
        for (process, summaries) in self.processes.iter_mut().zip(&mut summaries) {
            if summarizes {
                *summaries = process.summarize(calls, spacing, self.rounding.is_inexact())?;
            } else {
                process.call(calls)?;
            }
        }
        let (expected, actual) = (self.processes[0].outputs()?, self.processes[1].outputs()?);
        if let Some(difference) = self.rounding.difference(self.calls() - 1, &expected, &actual) {
            return Ok(Stretch::Differs(difference));
        }
        let (tolerances, mut stretch) = (self.rounding.tolerances(&expected), Stretch::Agrees);
        for (index, ((&baseline, &variant), output)) in
            summaries[0].iter().zip(&summaries[1]).zip(&expected).enumerate()
        {
            let values = calls.div_ceil(spacing) * output.count() as u64;
            if baseline.digest == variant.digest {
                continue;
            }
            if !output.element.is_float() {
                stretch = Stretch::DifferedOnTheWay;
                break;
            }
            if !self.rounding.explains(index, [baseline, variant], values, tolerances[index]) {
                stretch = Stretch::IsSuspect;
            }
        }
        self.rounding.record(&expected, &actual);
        self.saw_finite_value = self.saw_finite_value || expected.iter().any(Output::has_finite_value);
        self.outputs = expected;
        Ok(stretch)
    }
}

impl Checked<'_> {
    /// Compares two other processes that have made the calls that were checked.
    pub fn recheck(&self, processes: &mut [Process<'_>; 2]) -> Result<()> {
        match differ(processes, &self.rounding)? {
            Some(difference) => reject(self.launchers, processes, &self.rounding, &difference),
            None if processes.iter().all(Process::can_check) => {
                writes::ensure_none_beside(processes).map(drop)
            }
            None => Ok(()),
        }
    }
}
