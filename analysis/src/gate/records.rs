//! Every point that a sweep should have, with its newest result among the sweep and its top-ups.

use std::collections::HashMap;
use std::time::SystemTime;

use indexmap::IndexMap;
use payoff_model::build::BuildOutcome;
use payoff_model::param::{self, Point};
use payoff_model::plan::Cell;
use payoff_model::report::{Comparison, Report};
use payoff_model::run::{Finding, Verdict};

pub struct Record<'a> {
    pub cell: Cell,
    /// With no result it is `failed`, and says so.
    pub comparison: Comparison,
    pub report: &'a Report,
}

impl Record<'_> {
    pub fn started(&self) -> SystemTime {
        humantime::parse_rfc3339(&self.report.started).unwrap_or(SystemTime::UNIX_EPOCH)
    }
}

fn placeholder(report: &Report, cell: Cell, params: Point) -> Comparison {
    let sweep = &report.plan.sweep;
    let evidence = sweep.targets[cell.target].evidence;
    Comparison {
        id: 0,
        kernel: sweep.kernels[cell.kernel].name.clone(),
        target: sweep.targets[cell.target].name.clone(),
        baseline: sweep.variants[0].name.clone(),
        variant: sweep.variants[cell.variant].name.clone(),
        params,
        evidence,
        metric: evidence.metric().to_owned(),
        finding: Finding {
            error: Some(format!("it has no result; the sweep is {}", report.state)),
            ..Finding::bare(Verdict::Failed)
        },
        machine: None,
        samples: None,
    }
}

fn cell_of(report: &Report, comparison: &Comparison) -> Option<Cell> {
    let sweep = &report.plan.sweep;
    let kernel = sweep.kernels.iter().position(|each| each.name == comparison.kernel)?;
    Some(Cell {
        target: sweep.targets.iter().position(|each| each.name == comparison.target)?,
        kernel,
        variant: sweep.variants.iter().position(|each| each.name == comparison.variant)?,
        point: if sweep.pgo {
            param::place_of(&sweep.kernels[kernel].params, &comparison.params)?
        } else {
            0
        },
    })
}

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

/// A top-up counts only if it ran the same code on the same kind of core. Also returns how many results did not.
pub fn records<'a>(report: &'a Report, top_ups: &'a [Report]) -> (Vec<Record<'a>>, usize) {
    let mut records: IndexMap<_, Record<'a>> = IndexMap::new();
    for (cell, point) in report.plan.first_comparisons() {
        records.insert(
            (cell, param::describe(&point)),
            Record { cell, comparison: placeholder(report, cell, point), report },
        );
    }
    let core = |report: &Report, comparison: &Comparison| {
        let machine = report.machines.iter().find(|record| Some(record.id) == comparison.machine);
        machine.filter(|_| comparison.finding.emulator.is_none()).map(|record| record.machine.core_kind())
    };
    let cores: HashMap<_, _> =
        report.comparisons.iter().filter_map(|each| Some((&each.target, core(report, each)?))).collect();
    let mut strangers = 0;
    for source in [report].into_iter().chain(top_ups) {
        for (cell, comparison) in
            source.comparisons.iter().filter_map(|each| Some((cell_of(report, each)?, each)))
        {
            let key = (cell, param::describe(&comparison.params));
            if source.sweep != report.sweep {
                let same_core = cores
                    .get(&comparison.target)
                    .zip(core(source, comparison))
                    .is_none_or(|(old, new)| *old == new);
                // A miscompile counts on any core.
                let belongs = is_same_build(report, source, comparison)
                    && (same_core || comparison.finding.verdict == Verdict::Wrong);
                strangers += usize::from(!belongs);
                if !belongs
                    || records.get(&key).is_some_and(|old| old.comparison.finding.verdict == Verdict::Wrong)
                {
                    continue;
                }
            }
            records.insert(key, Record { cell, comparison: comparison.clone(), report: source });
        }
    }
    (records.into_values().collect(), strangers)
}
