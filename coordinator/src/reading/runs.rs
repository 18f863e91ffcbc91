//! Finds and reads the sweeps that are to be set side by side.

use std::sync::Arc;

use anyhow::Result;
use payoff_model::report::Report;
use payoff_model::revision::order_key;

use super::report::Extent;
use crate::coordinator::Coordinator;
use crate::store::sweeps;

impl Coordinator {
    /// A series' revisions, the latest first, each with its sweeps, the newest first.
    pub async fn revisions(&self, series: &str) -> Result<Vec<(String, Vec<i64>)>> {
        let rows = sweeps::of_series(&self.pool, series).await?.into_iter();
        let mut rows = Vec::from_iter(rows.map(|(sweep, revision)| (order_key(&revision), sweep, revision)));
        rows.sort_unstable_by(|a, b| b.cmp(a));
        let alike = rows.chunk_by(|a, b| a.0 == b.0);
        Ok(alike.map(|rows| (rows[0].2.clone(), rows.iter().map(|row| row.1).collect())).collect())
    }

    /// The sweep of the same name that was recorded before this one.
    pub async fn sweep_before(&self, sweep: i64) -> Result<Option<i64>> {
        sweeps::namesake_before(&self.pool, sweep).await
    }

    /// Those of `sweeps` that exist, in their order and with no means. They are read on a task of their own.
    pub async fn reports(self: &Arc<Self>, sweeps: Vec<i64>) -> Result<Vec<Report>> {
        let coordinator = self.clone();
        let read = async move {
            let mut reports = Vec::new();
            for id in sweeps {
                reports.extend(coordinator.with_top_ups(id, Extent::Findings, Ok).await?);
            }
            Ok(reports)
        };
        tokio::spawn(read).await?
    }
}
