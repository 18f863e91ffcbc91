//! Makes the checked calls once more, in processes that hide less than those that are timed.
//!
//! All buffers lie between patterns there, since zeros hide a stray store of zero and a stray load.
//! The harness also watches the callee-saved registers and the float mode.

use anyhow::{Result, bail};
use payoff_model::failure::Failure;
use payoff_model::note::Note;

use super::rounding::Rounding;
use super::writes;
use crate::run::launcher::Launcher;
use crate::run::launchers::Launchers;
use crate::run::outputs::{Output, describe};
use crate::run::process::{Convention, Process};
use crate::run::wrong::WrongOutput;

const USES_MARGINS_NOTE: &str = "the baseline depends on what lies beside a buffer, so stray loads, stray stores \
    of zero and the calling convention were not checked";

/// What the variant did, and the baseline did not.
fn breach(baseline: Convention, variant: Convention) -> Option<&'static str> {
    // The sides may start in different modes, and the driver may then set both to one.
    let changed = variant.first_float_mode ^ variant.float_mode;
    if variant.clobbered & !baseline.clobbered != 0 {
        Some("left a callee-saved register changed")
    } else if changed & (variant.float_mode ^ baseline.float_mode) != 0 {
        Some("left the floating-point mode changed")
    } else {
        None
    }
}

fn left_no_trace(process: &mut Process<'_>) -> Result<bool> {
    let Convention { clobbered, first_float_mode, float_mode } = process.inspect_convention()?;
    Ok(clobbered == 0 && float_mode == first_float_mode && !writes::has_any_beside(process)?)
}

/// `expected` are the baseline's outputs after as many plain calls. Gives a note if there is no telling.
pub fn check(
    launchers: &Launchers<'_>,
    calls: u64,
    expected: &[Output],
    rounding: &Rounding,
) -> Result<Option<Note>> {
    let difference =
        |process: &mut Process<'_>| anyhow::Ok(rounding.difference(calls - 1, expected, &process.outputs()?));
    let start = |side| Launcher::start(side, 0, 0).map(Process::strict);
    let mut variant = start(&launchers.variant)?;
    let called = variant.call(calls);
    // Most variants need no excuse, and then the baseline need not run.
    if called.is_ok() && difference(&mut variant)?.is_none() && left_no_trace(&mut variant)? {
        return Ok(None);
    }
    let mut processes = [start(&launchers.baseline)?, variant];
    let [baseline, variant] = &mut processes;
    let uses_margins = match baseline.call(calls) {
        Ok(()) => difference(baseline)?.is_some(),
        Err(error) => error.downcast::<Failure>().map(|_| true)?,
    };
    if uses_margins {
        return Ok(Some(USES_MARGINS_NOTE.into()));
    }
    called?;
    let (breach, difference) =
        (breach(baseline.inspect_convention()?, variant.inspect_convention()?), difference(variant)?);
    if let Some(what) = breach {
        bail!(WrongOutput::deed(&mut processes, what)?);
    }
    writes::ensure_none_beside(&mut processes)?;
    if let Some(difference) = difference {
        let message = format!(
            "the variant uses what lies beside a buffer: with a pattern there, {}",
            describe(&difference)
        );
        bail!(WrongOutput::between(&mut processes, message, Some(difference))?);
    }
    Ok(None)
}
