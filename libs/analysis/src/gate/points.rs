//! Every point that a sweep should have, whether it has a result or not.

use std::collections::HashMap;

use anyhow::Result;
use payoff_model::failure::{FailureKind, Fault, Stage};
use payoff_model::finding::Finding;
use payoff_model::param::{self, Point};
use payoff_model::report::{Comparison, Report};
use payoff_model::sweep::{Cell, Sweep};

use crate::frame::Frame;

fn without_result(report: &Report, sweep: &Sweep, cell: Cell, params: Point) -> Comparison {
    let target = &sweep.targets[cell.target];
    let evidence = target.method.evidence();
    let fault = Fault::new(FailureKind::Lost, format!("it has no result; the sweep is {}", report.state));
    Comparison {
        id: 0,
        kernel: sweep.workloads[cell.kernel].name.clone(),
        target: target.name.clone(),
        baseline: sweep.variants[0].name.clone(),
        variant: sweep.variants[cell.variant].name.clone(),
        variant_params: sweep.variant_params(&sweep.variants[cell.variant].name),
        params,
        evidence,
        metric: evidence.metric().to_owned(),
        finding: Finding::failed(fault.of_neither_side(Stage::Run)),
        machine: None,
        samples: None,
    }
}

/// The planned points, and then those that a search added. One with no result is `failed`, and says so.
pub fn all(report: &Report) -> Result<Vec<Comparison>> {
    let Some(plan) = report.origin.plan() else { return Ok(report.comparisons.clone()) };
    let points = plan.first_comparisons().into_iter();
    let planned: Vec<_> =
        points.map(|(cell, point)| without_result(report, &plan.sweep, cell, point)).collect();
    let (planned, found) = (Frame::new(&planned)?, Frame::of(report)?);
    let known = planned.matched_with(&found)?.into_iter().map(|(absent, found)| found.unwrap_or(absent));
    Ok(known.chain(found.absent_from(&planned)?).cloned().collect())
}

/// By a result's id, the results for the same point that top-ups have replaced.
pub fn earlier_runs(report: &Report) -> Result<HashMap<i64, Vec<&Comparison>>> {
    let (current, mut earlier) = (Frame::of(report)?, HashMap::<_, Vec<_>>::new());
    for top_up in &report.merged {
        for (old, new) in Frame::new(&top_up.replaced)?.matched_with(&current)? {
            if let Some(new) = new.filter(|_| old.finding.speedup.is_some()) {
                earlier.entry(new.id).or_default().push(old);
            }
        }
    }
    Ok(earlier)
}

/// The variant's build. An import has none.
pub fn cell_of(report: &Report, comparison: &Comparison) -> Option<Cell> {
    let sweep = &report.origin.plan()?.sweep;
    let kernel = sweep.workloads.iter().position(|each| each.name == comparison.kernel)?;
    Some(Cell {
        target: sweep.targets.iter().position(|each| each.name == comparison.target)?,
        kernel,
        variant: sweep.variants.iter().position(|each| each.name == comparison.variant)?,
        point: if sweep.pgo {
            param::place_of(&sweep.workloads[kernel].params, &comparison.params)?
        } else {
            0
        },
    })
}
