//! Checks the variant's outputs against the baseline's.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::Difference;
use payoff_model::note::Note;
use payoff_model::tolerance::Tolerance;

use super::launchers::Launchers;
use super::outputs::first_difference;
use super::process::Process;
use crate::run::wrong::WrongOutput;

/// The first calls are checked one at a time, since each may overwrite the last one's outputs.
const MOST_CALLS: u64 = 32;
const MOST_TIME: Duration = Duration::from_millis(100);

pub struct Checked<'a> {
    /// The baseline and the variant, after the same calls.
    pub processes: [Process<'a>; 2],
    /// What starting them cost.
    pub start_ns: u64,
    pub notes: Vec<Note>,
}

fn differ([expected, actual]: &mut [Process<'_>; 2], tolerance: Tolerance) -> Result<Option<Difference>> {
    Ok(first_difference(expected.calls - 1, &expected.outputs()?, &actual.outputs()?, tolerance))
}

impl Launchers<'_> {
    /// A variant that is wrong gives [`WrongOutput`].
    pub(super) fn check(&self) -> Result<Checked<'_>> {
        let starting = Instant::now();
        let mut processes = [self.baseline.start(0, 0)?, self.variant.start(0, 0)?];
        let (start_ns, started) = (starting.elapsed().as_nanos() as u64, Instant::now());
        while processes[0].calls == 0 || processes[0].calls < MOST_CALLS && started.elapsed() < MOST_TIME {
            processes.iter_mut().try_for_each(|process| process.call(1))?;
            self.compare(&mut processes, self.job.tolerance)?;
        }
        let mut notes = Vec::new();
        if processes[0].outputs()?.is_empty() {
            notes.push(Note::NothingChecked);
        }
        Ok(Checked { processes, start_ns, notes })
    }

    /// Compares again after many calls. Rounding differences may pile up, so where the kernel has
    /// a tolerance, a float only has to be finite when the baseline's is.
    pub(super) fn recheck(&self, processes: &mut [Process<'_>; 2]) -> Result<()> {
        let mut tolerance = self.job.tolerance;
        if !tolerance.is_exact() {
            tolerance.absolute = f64::INFINITY;
        }
        self.compare(processes, tolerance)
    }

    fn compare(&self, processes: &mut [Process<'_>; 2], tolerance: Tolerance) -> Result<()> {
        let Some(difference) = differ(processes, tolerance)? else { return Ok(()) };
        self.ensure_baseline_repeats(difference.call + 1, tolerance)?;
        let Difference { call, output, index, expected, actual } = &difference;
        bail!(WrongOutput {
            message: format!(
                "after call {call}, output {output} [{index}] is {actual}, and the baseline's is {expected}"
            ),
            commands: [processes[0].reproducer()?, processes[1].reproducer()?],
            difference: Some(difference),
        })
    }

    /// A driver that stores an address, the time or uninitialised memory must not pass for a miscompile.
    fn ensure_baseline_repeats(&self, calls: u64, tolerance: Tolerance) -> Result<()> {
        let mut twins = [self.baseline.start(0, 1)?, self.baseline.start(1, 2)?];
        twins.iter_mut().try_for_each(|twin| twin.call(calls))?;
        let Some(Difference { call, output, index, expected, actual }) = differ(&mut twins, tolerance)?
        else {
            return Ok(());
        };
        let message = format!(
            "the baseline disagrees with itself, so the variant cannot be checked: after call {call}, \
                 output {output} [{index}] is {expected} in one run and {actual} in another"
        );
        let fault = Fault::new(FailureKind::Unrepeatable, message).shown_by(twins[0].reproducer()?);
        bail!(fault.of(Side::Baseline, Stage::Run))
    }
}
