//! Reads a sweep and its top-ups as one.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use payoff_model::build::BuildOutcome;
use payoff_model::machine::Machine;
use payoff_model::report::{Build, Comparison, MachineRecord, MergedTopUp, Report};

use crate::frame::Frame;

/// Whether a top-up's two builds are the sweep's own, as far as the sweep got with them.
fn is_same_build(report: &Report, top_up: &Report, comparison: &Comparison) -> bool {
    let sides = [&comparison.baseline, &comparison.variant].into_iter().zip(top_up.builds_of(comparison));
    sides.filter_map(|(variant, new)| Some((variant, new?))).all(|(variant, new)| {
        report.builds.iter().filter(|old| old.variant == *variant).all(|old| {
            let is_its_own = old.serves(comparison);
            match &old.outcome {
                BuildOutcome::Built(old) => {
                    old.toolchain.fingerprint == new.toolchain.fingerprint
                        && (!is_its_own
                            || (&old.code_hash, &old.driver_hash) == (&new.code_hash, &new.driver_hash))
                        || !is_its_own && old.toolchain.path != new.toolchain.path
                }
                BuildOutcome::Failed(_) => !is_its_own,
            }
        })
    })
}

/// An emulator counts the same on any host, so only a measurement belongs to a kind of core.
fn core_kind(report: &Report, comparison: &Comparison) -> Option<String> {
    report.machine_of(comparison).filter(|_| comparison.evidence.is_measured()).map(Machine::core_kind)
}

/// A miscompile stands whatever comes later, and a figure is not given up for the lack of one.
fn replaces(new: &Comparison, old: &Comparison) -> bool {
    let is_news =
        new.finding.shows_a_miscompile() || new.finding.speedup.is_some() || old.finding.speedup.is_none();
    is_news && !old.finding.shows_a_miscompile()
}

/// Puts a top-up's results in place of the report's. They count only if they ran the same code on the same kind of core.
pub fn merge(mut report: Report, top_up: Report) -> Result<Report> {
    let cores: HashMap<_, _> = report
        .comparisons
        .iter()
        .filter_map(|each| Some((&each.target, core_kind(&report, each)?)))
        .collect();
    let belongs = |each: &Comparison| {
        let same_core =
            cores.get(&each.target).zip(core_kind(&top_up, each)).is_none_or(|(old, new)| *old == new);
        // A miscompile counts on any core.
        is_same_build(&report, &top_up, each) && (same_core || each.finding.shows_a_miscompile())
    };
    let (old, new) = (Frame::of(&report)?, Frame::of(&top_up)?.filter(belongs)?);
    let pairs: Vec<_> = old
        .matched_with(&new)?
        .into_iter()
        .map(|(old, new)| (old, new.filter(|new| replaces(new, old))))
        .collect();
    let replaced = pairs
        .iter()
        .filter(|(_, new)| new.is_some())
        .map(|&(old, _)| Comparison { samples: None, ..old.clone() })
        .collect();
    let newest = pairs.into_iter().map(|(old, new)| new.unwrap_or(old));
    let added = new.absent_from(&old)?;
    let comparisons: Vec<_> = newest.chain(added.iter().copied()).cloned().collect();
    let (rejected, unfinished) =
        (top_up.comparisons.len() - new.len(), report.unfinished.saturating_sub(added.len()));

    let in_use: BTreeSet<_> = comparisons.iter().map(|each| each.id).collect();
    let taken: Vec<_> = top_up.comparisons.iter().filter(|each| in_use.contains(&each.id)).collect();
    let is_used = |build: &Build| {
        taken
            .iter()
            .any(|each| build.serves(each) && [&each.baseline, &each.variant].contains(&&build.variant))
    };
    let builds: Vec<_> = top_up.builds.into_iter().filter(is_used).collect();
    let is_new = |new: &&Build| !report.builds.iter().any(|old| old.identity() == new.identity());
    report.builds.extend(Vec::from_iter(builds.iter().filter(is_new).cloned()));
    let is_new = |record: &MachineRecord| {
        taken.iter().any(|each| each.machine == Some(record.id))
            && !report.machines.iter().any(|known| known.id == record.id)
    };
    report.machines.extend(Vec::from_iter(top_up.machines.into_iter().filter(is_new)));

    let ids = taken.iter().map(|each| each.id).collect();
    report.merged.push(MergedTopUp {
        sweep: top_up.sweep,
        started: top_up.started,
        comparisons: ids,
        replaced,
        rejected,
        builds,
    });
    Ok(Report { comparisons, unfinished, ..report })
}
