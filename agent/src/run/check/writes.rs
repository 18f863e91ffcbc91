//! Finds writes that the variant makes, and the baseline does not, beside a buffer or into an input.

use anyhow::{Result, bail};
use payoff_model::failure::Failure;

use super::FIRST_CALLS;
use crate::run::launcher::Launcher;
use crate::run::launchers::Launchers;
use crate::run::process::Process;
use crate::run::wrong::WrongOutput;

// These mirror `enum payoff_region_flag` in the harness.
const WRITTEN_BEFORE: u8 = 1;
const WRITTEN_INSIDE: u8 = 2;
const WRITTEN_AFTER: u8 = 4;
const IS_OUTPUT: u8 = 8;
const HAS_OWN_PAGES: u8 = 16;

const MARGINS: [(u8, &str); 2] =
    [(WRITTEN_AFTER, "past the end of"), (WRITTEN_BEFORE, "before the start of")];

/// "input 2", "output 0": each kind is numbered in the order that the driver asked for them.
fn name(regions: &[u8], region: usize) -> String {
    let kind = regions[region] & IS_OUTPUT;
    let number = regions[..region].iter().filter(|&flags| flags & IS_OUTPUT == kind).count();
    format!("{} {number}", if kind == 0 { "input" } else { "output" })
}

/// A store that is undone, or that writes what was there already, leaves no trace. So this makes regions read-only.
fn writes_into(side: &Launcher<'_>, regions: &[usize], calls: u64) -> Result<bool> {
    let mut process = side.start(0, 0)?;
    regions.iter().try_for_each(|&region| process.protect_region(region))?;
    match process.call(calls) {
        Ok(()) => Ok(false),
        Err(error) => error.downcast::<Failure>().map(|_| true),
    }
}

/// The first input that only the variant wrote into.
fn first_written(
    launchers: &Launchers<'_>,
    [expected, actual]: &[Vec<u8>; 2],
    calls: u64,
) -> Result<Option<usize>> {
    let Launchers { baseline, variant, .. } = launchers;
    let mut unchanged_inputs = Vec::new();
    for (region, (expected, flags)) in expected.iter().zip(actual).enumerate() {
        if flags & !expected & WRITTEN_INSIDE != 0
            && (flags & HAS_OWN_PAGES == 0 || !writes_into(baseline, &[region], calls)?)
        {
            return Ok(Some(region));
        }
        if expected | flags == HAS_OWN_PAGES {
            unchanged_inputs.push(region);
        }
    }
    let first_calls = calls.min(FIRST_CALLS);
    if !unchanged_inputs.is_empty() && writes_into(variant, &unchanged_inputs, first_calls)? {
        for region in unchanged_inputs {
            if writes_into(variant, &[region], first_calls)? && !writes_into(baseline, &[region], calls)? {
                return Ok(Some(region));
            }
        }
    }
    Ok(None)
}

pub fn has_any_beside(process: &mut Process<'_>) -> Result<bool> {
    Ok(process.inspect_regions()?.iter().any(|flags| flags & (WRITTEN_BEFORE | WRITTEN_AFTER) != 0))
}

/// Gives each side's flags. Here and below, a variant that strayed gives [`WrongOutput`].
pub fn ensure_none_beside(processes: &mut [Process<'_>; 2]) -> Result<[Vec<u8>; 2]> {
    let (expected, actual) = (processes[0].inspect_regions()?, processes[1].inspect_regions()?);
    for (region, (expected, flags)) in expected.iter().zip(&actual).enumerate() {
        if let Some((_, place)) = MARGINS.iter().find(|(written, _)| flags & !expected & written != 0) {
            bail!(WrongOutput::deed(processes, &format!("wrote {place} {}", name(&actual, region)))?);
        }
    }
    Ok([expected, actual])
}

/// For processes whose regions were also inspected before their calls.
pub fn ensure_none_inside(
    launchers: &Launchers<'_>,
    processes: &mut [Process<'_>; 2],
    flags: &[Vec<u8>; 2],
) -> Result<()> {
    match first_written(launchers, flags, processes[0].calls)? {
        Some(region) => {
            bail!(WrongOutput::deed(processes, &format!("wrote into {}", name(&flags[1], region)))?)
        }
        None => Ok(()),
    }
}
