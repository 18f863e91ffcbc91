//! Adds ended sweeps to their series, and brings the regressions up to date.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use sqlx::PgConnection;

use super::filing::Filing;
use super::lines::histories;
use super::observing::observe;
use crate::coordinator::Coordinator;
use crate::reading::report::Extent;
use crate::store::{cases, history, locks};

/// Lines whose observations are in memory at once.
const CHUNK: usize = 100;

async fn find_regressions(database: &mut PgConnection, series: &str, lines: &[i64]) -> Result<()> {
    let loaded = cases::load(database, series, None).await?;
    let mut filing = Filing::new(loaded.clone());
    for chunk in lines.chunks(CHUNK) {
        filing.look_at(&histories(database, chunk).await?);
    }
    cases::save(database, series, &loaded, filing.finish(), None).await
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
