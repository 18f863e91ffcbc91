//! Adds ended sweeps to their series, and works out the regressions again.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use sqlx::PgConnection;

use super::lines::histories;
use super::observing::observe;
use super::rises;
use crate::coordinator::Coordinator;
use crate::reading::report::Extent;
use crate::store::{history, locks, regressions};

/// Lines whose observations are in memory at once.
const CHUNK: usize = 100;

async fn find_regressions(database: &mut PgConnection, series: &str, lines: &[i64]) -> Result<()> {
    let mut found = Vec::new();
    for chunk in lines.chunks(CHUNK) {
        found.extend(histories(database, chunk).await?.into_iter().flat_map(rises::of_line));
    }
    let ranges = rises::by_range(found);
    let earlier = regressions::take_rises(database, lines).await?;
    let current = ranges.keys().collect();
    for (range, rises) in &ranges {
        let inherited = rises::inherited_regression(rises, &earlier);
        let id = regressions::for_range(database, series, range, inherited, &current).await?;
        regressions::insert_rises(database, id, rises).await?;
    }
    regressions::forget_empty(database, series).await
}

impl Coordinator {
    /// Brings every series up to date. It costs one query if they are.
    pub async fn track(&self) -> Result<()> {
        // Each call holds two connections, so many at once could starve each other.
        let _alone = self.tracking.lock().await;
        for series in history::untracked_series(&self.pool).await? {
            let mut transaction = self.pool.begin().await?;
            locks::lock_series(&mut transaction, &series).await?;
            let mut lines = BTreeSet::new();
            for (sweep, revision) in history::take_untracked(&mut transaction, &series).await? {
                let report =
                    self.own_results(sweep, Extent::Findings).await?.context("a sweep has vanished")?;
                let seen = observe(&report, &series, &revision);
                lines.extend(history::record(&mut transaction, sweep, &seen).await?);
            }
            find_regressions(&mut transaction, &series, &Vec::from_iter(lines)).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
