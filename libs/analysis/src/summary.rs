//! Figures that span a sweep's comparisons.

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::finding::Verdict;
use payoff_model::origin::Origin;
use payoff_model::param::Value;
use payoff_model::report::{Comparison, Mean, Report, Search};
use payoff_stats::{crossover, mean};
use serde::Serialize;

use crate::frame::{Frame, Key};
use crate::ranking;

/// For each workload that is searched, the parameter and the values that its search began with.
pub struct Grids<'a>(IndexMap<&'a str, (&'a str, Vec<Value>)>);

impl<'a> Grids<'a> {
    pub fn of(origin: &'a Origin) -> Self {
        let grids = origin.plan().into_iter().flat_map(|plan| &plan.sweep.workloads).filter_map(|workload| {
            let (param, _) = workload.searched()?;
            Some((workload.name.as_str(), (param, workload.params[param].first_values())))
        });
        Self(grids.collect())
    }

    pub fn searched_param(&self, comparison: &Comparison) -> Option<&'a str> {
        Some(self.0.get(comparison.kernel.as_str())?.0)
    }

    /// The mean of one variant's rows on one target, wherever one is shown or judged.
    ///
    /// The points that a search added are left out, since they crowd around a flip and would pull it towards 1.
    pub fn mean(&self, rows: &[&Comparison]) -> Option<Mean> {
        let is_planned = |each: &&Comparison| {
            self.0.get(each.kernel.as_str()).is_none_or(|(param, grid)| grid.contains(&each.params[*param]))
        };
        let planned: Vec<_> = rows.iter().copied().filter(is_planned).collect();
        let mean::Bounded { speedup, low, high } = mean::of(planned.iter().map(|each| &each.finding))?;
        let counted = planned.iter().filter(|each| each.finding.speedup.is_some()).count();
        Some(Mean {
            speedup,
            low,
            high,
            target: planned[0].target.clone(),
            variant: planned[0].variant.clone(),
            evidence: planned[0].evidence,
            comparisons: counted,
            left_out: planned.len() - counted,
        })
    }

    fn searches(&self, rows: &[&Comparison]) -> Vec<Search> {
        let Some(param) = self.searched_param(rows[0]) else { return Vec::new() };
        // Code that is wrong at one point pays off at none.
        if rows.iter().any(|each| each.finding.shows_a_miscompile()) {
            return Vec::new();
        }
        let search = |line: crossover::Line| {
            let mut fixed = line.point.clone();
            fixed.shift_remove(param);
            Search {
                kernel: rows[0].kernel.clone(),
                target: rows[0].target.clone(),
                variant: rows[0].variant.clone(),
                param: param.to_owned(),
                fixed,
                points: line.verdicts.len(),
                crossovers: line.crossovers(),
            }
        };
        crossover::lines(param, rows.iter().map(|each| (&each.params, each.finding.verdict)))
            .into_iter()
            .map(search)
            .collect()
    }
}

/// Works out a report's `means`, `searches` and `rankings` from its comparisons.
pub fn summarized(report: Report) -> Result<Report> {
    let (grids, frame) = (Grids::of(&report.origin), Frame::of(&report)?);
    let means = frame
        .grouped_rows(&[Key::Target, Key::Variant])?
        .iter()
        .filter_map(|rows| grids.mean(rows))
        .collect();
    let searched = frame.filter(|each| grids.searched_param(each).is_some())?;
    let lines = searched.grouped_rows(&[Key::Target, Key::Kernel, Key::Variant])?;
    let searches = lines.iter().flat_map(|rows| grids.searches(rows)).collect();
    let report = Report { means, searches, ..report };
    Ok(Report { rankings: ranking::rankings(&report), ..report })
}

/// One kernel's results for one variant and target.
#[derive(Serialize)]
pub struct Digest<'a> {
    pub kernel: &'a str,
    pub variant: &'a str,
    pub target: &'a str,
    /// Its mean.
    pub speedup: Option<f64>,
    /// The least speedup among the points shown to be slower, and the greatest among those shown to be faster.
    pub worst: Option<f64>,
    pub best: Option<f64>,
    pub broken: usize,
    /// Some of the broken points are wrong, crash or hang, so its figures claim nothing.
    pub miscompiled: bool,
    pub identical: bool,
}

pub fn digests<'a>(report: &Report, frame: &Frame<'a>) -> Result<Vec<Digest<'a>>> {
    let grids = Grids::of(&report.origin);
    let digest = |rows: &Vec<&'a Comparison>| {
        let speedups = |verdict| {
            rows.iter()
                .filter(move |each| each.finding.verdict == verdict)
                .filter_map(|each| each.finding.speedup)
        };
        Digest {
            kernel: &rows[0].kernel,
            variant: &rows[0].variant,
            target: &rows[0].target,
            speedup: grids.mean(rows).map(|mean| mean.speedup),
            worst: speedups(Verdict::Slower).reduce(f64::min),
            best: speedups(Verdict::Faster).reduce(f64::max),
            broken: rows.iter().filter(|each| each.finding.verdict.is_broken()).count(),
            miscompiled: rows.iter().any(|each| each.finding.shows_a_miscompile()),
            identical: rows.iter().all(|each| each.finding.verdict == Verdict::Identical),
        }
    };
    Ok(frame.grouped_rows(&[Key::Kernel, Key::Variant, Key::Target])?.iter().map(digest).collect())
}
