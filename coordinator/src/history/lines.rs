//! Reads the lines of a series.

use anyhow::Result;
use payoff_model::history::{History, Line};
use payoff_model::report::Report;
use payoff_model::revision::order_key;
use sqlx::PgConnection;

use super::observing::observe;
use crate::coordinator::Coordinator;
use crate::store::history::{self, LineFilter, StoredLine};

pub async fn histories(database: &mut PgConnection, lines: &[i64]) -> Result<Vec<History>> {
    let segmented = |StoredLine { line, observations, mut failures }| {
        let segments = payoff_stats::history::segments(&observations, line.evidence.is_exact());
        failures.sort_by_cached_key(|run| (order_key(&run.revision), run.comparison));
        History { line, segments, failures }
    };
    Ok(history::observations(database, lines).await?.into_iter().map(segmented).collect())
}

impl Coordinator {
    pub async fn series_names(&self) -> Result<Vec<String>> {
        history::series_names(&self.pool).await
    }

    pub async fn lines(&self, filter: &LineFilter, limit: u32) -> Result<Vec<Line>> {
        history::lines(&self.pool, filter, limit).await
    }

    pub async fn history(&self, line: i64) -> Result<Option<History>> {
        Ok(histories(&mut *self.pool.acquire().await?, &[line]).await?.pop())
    }

    /// The line on which a comparison's variant stands.
    pub async fn line_of(&self, report: &Report) -> Result<Option<i64>> {
        let Some(series) = &report.series else { return Ok(None) };
        let Some(key) = observe(report, series, "").into_keys().next() else { return Ok(None) };
        history::line_with_key(&self.pool, &key).await
    }
}
