//! A sweep as a data frame, and the figures for groups of its rows.

use anyhow::{Context, Result};
use payoff_model::report::{Comparison, Report};
use payoff_model::run::Verdict;
use polars::prelude::*;
use serde::Serialize;

pub struct Frame<'a> {
    comparisons: &'a [Comparison],
    data: DataFrame,
}

/// One kernel's results for one variant and target.
#[derive(Serialize)]
pub struct Digest<'a> {
    pub kernel: &'a str,
    pub variant: &'a str,
    pub target: &'a str,
    /// The geometric mean over its points that have a figure, without those that a search added.
    pub speedup: Option<f64>,
    /// The least speedup among the points shown to be slower, and the greatest among those shown to be faster.
    pub worst: Option<f64>,
    pub best: Option<f64>,
    pub broken: usize,
    pub identical: bool,
}

impl<'a> Frame<'a> {
    pub fn of(report: &'a Report) -> Result<Self> {
        let comparisons = &report.comparisons[..];
        let text = |field: fn(&Comparison) -> &str| comparisons.iter().map(field).collect::<Vec<_>>();
        let is_planned = payoff_stats::summary::planned(&report.plan.sweep);
        let data = df!(
            "planned" => comparisons.iter().map(is_planned).collect::<Vec<_>>(),
            "row" => (0..comparisons.len() as u32).collect::<Vec<_>>(),
            "target" => text(|each| &each.target),
            "variant" => text(|each| &each.variant),
            "kernel" => text(|each| &each.kernel),
            "verdict" => text(|each| each.finding.verdict.as_str()),
            "log_speedup" => comparisons.iter().map(|each| each.finding.speedup.map(f64::ln)).collect::<Vec<_>>(),
        )?;
        Ok(Self { comparisons, data })
    }

    fn with(&self, data: DataFrame) -> Self {
        Self { comparisons: self.comparisons, data }
    }

    pub fn len(&self) -> usize {
        self.data.height()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn rows(&self) -> Result<Vec<&'a Comparison>> {
        Ok(self
            .data
            .column("row")?
            .u32()?
            .into_no_null_iter()
            .map(|row| &self.comparisons[row as usize])
            .collect())
    }

    /// The rows with this `target`, `variant`, `kernel` or `verdict`. An empty value keeps them all.
    pub fn only(&self, column: &str, value: &str) -> Result<Self> {
        if value.is_empty() {
            return Ok(self.with(self.data.clone()));
        }
        Ok(self.with(self.data.filter(&self.data.column(column)?.str()?.equal(value))?))
    }

    fn count(&self, verdict: Verdict) -> Result<usize> {
        Ok(self.data.column("verdict")?.str()?.equal(verdict.as_str()).num_trues())
    }

    /// In the order of their first rows.
    pub fn groups(&self, columns: &[&str]) -> Result<Vec<Self>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self
            .data
            .partition_by_stable(columns.iter().copied(), true)?
            .into_iter()
            .map(|data| self.with(data))
            .collect())
    }

    /// Those with no figure first, and then from the greatest loss to the greatest gain.
    pub fn worst_first(&self) -> Result<Self> {
        let options = SortMultipleOptions::default().with_maintain_order(true);
        Ok(self.with(self.data.sort(["log_speedup"], options)?))
    }

    fn speedup(&self, reduce: fn(&Float64Chunked) -> Option<f64>) -> Result<Option<f64>> {
        Ok(reduce(self.data.column("log_speedup")?.f64()?).map(f64::exp))
    }

    pub fn digests(&self) -> Result<Vec<Digest<'a>>> {
        let digest = |group: &Self| {
            let first = *group.rows()?.first().context("a group has no row")?;
            Ok(Digest {
                kernel: &first.kernel,
                variant: &first.variant,
                target: &first.target,
                speedup: group
                    .with(group.data.filter(group.data.column("planned")?.bool()?)?)
                    .speedup(ChunkAgg::mean)?,
                worst: group.only("verdict", Verdict::Slower.as_str())?.speedup(ChunkAgg::min)?,
                best: group.only("verdict", Verdict::Faster.as_str())?.speedup(ChunkAgg::max)?,
                broken: group.count(Verdict::Wrong)? + group.count(Verdict::Failed)?,
                identical: group.count(Verdict::Identical)? == group.len(),
            })
        };
        self.groups(&["kernel", "variant", "target"])?.iter().map(digest).collect()
    }
}
