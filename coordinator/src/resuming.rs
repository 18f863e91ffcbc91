//! Lets a `payoff run` take up the sweep of one that was interrupted.

use anyhow::{Context, Result};
use payoff_model::origin::Origin;

use crate::coordinator::Coordinator;
use crate::store::resuming::{self, Interrupted};
use crate::store::{builds, comparisons, sweeps};

impl Coordinator {
    pub async fn interrupted_run(&self, origin: &Origin) -> Result<Option<Interrupted>> {
        resuming::interrupted(&self.pool, origin).await
    }

    /// The caller has checked that its results still hold. False if another run took it up first.
    pub async fn resume(&self, sweep: i64) -> Result<bool> {
        let owner = self.settings.owner.as_deref().context("only `payoff run` resumes a sweep")?;
        let mut transaction = self.pool.begin().await?;
        if !resuming::take_over(&mut transaction, sweep, owner).await? {
            return Ok(false);
        }
        builds::reopen(&mut transaction, sweep, true, false).await?;
        // What failed may have been mended since, but a later clean run must not erase a crash.
        let failed = comparisons::failed(&mut transaction, sweep).await?.into_iter();
        let failed =
            Vec::from_iter(failed.filter(|(_, finding)| !finding.shows_a_miscompile()).map(|(id, _)| id));
        comparisons::reopen(&mut transaction, sweep, &failed, false).await?;
        sweeps::reopen(&mut transaction, sweep).await?;
        transaction.commit().await?;
        self.changes.note(sweep);
        Ok(true)
    }
}
