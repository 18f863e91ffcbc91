//! Starts and stops sweeps.

use std::time::Duration;

use anyhow::{Result, ensure};
use payoff_model::report::State;

use crate::coordinator::Coordinator;
use crate::store::sweeps::{self, ToRetry};
use crate::store::{agents, artifacts, builds, comparisons, locks};
use crate::types::sweep::Submission;

/// A living `payoff run` loses its lock when Postgres restarts, and takes it again well within this time.
const TIME_TO_LOCK_AGAIN: Duration = Duration::from_secs(2);

impl Coordinator {
    pub(crate) async fn submit(&self, submission: &Submission) -> Result<i64> {
        let Submission { origin, builder, key, token_id, .. } = submission;
        let plan = origin.runnable()?;
        ensure!(!key.is_empty(), "a submission needs a key");
        let is_own = agents::is_own(&self.pool, *token_id, builder.as_deref()).await?;
        ensure!(
            if plan.upload.is_some() { builder.is_none() } else { is_own },
            "a sweep comes either with its files or with a builder of the submitter's own"
        );
        let mut transaction = self.pool.begin().await?;
        let (sweep, is_new) =
            sweeps::insert(&mut transaction, submission, self.settings.owner.as_deref()).await?;
        if is_new {
            builds::insert(&mut transaction, sweep, &plan.cells()).await?;
            comparisons::insert(&mut transaction, sweep, &plan.first_comparisons()).await?;
            let archive = Vec::from_iter(plan.upload.as_ref().map(|upload| &upload.archive));
            artifacts::refer(&mut transaction, sweep, &archive).await?;
            tracing::info!(sweep, name = plan.sweep.name, "a sweep was submitted");
        }
        transaction.commit().await?;
        self.changes.note(sweep);
        Ok(sweep)
    }

    /// Reopens what failed or was cancelled, and returns how many comparisons are then open, or builds if it runs nothing.
    pub(crate) async fn retry(&self, sweep: i64) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let ToRetry { is_the_farms, can_rebuild, is_running } =
            sweeps::lock_for_retry(&mut transaction, sweep).await?;
        let origin = self.plans.get(&mut transaction, sweep).await?;
        ensure!(origin.plan().is_some(), "sweep {sweep} was imported, so payoff cannot run it");
        ensure!(is_the_farms, "sweep {sweep} came from `payoff run`; run it again");
        builds::reopen(&mut transaction, sweep, can_rebuild, is_running).await?;
        // A later clean run must not erase a crash.
        let failed = comparisons::failed(&mut transaction, sweep).await?.into_iter();
        let failed: Vec<_> =
            failed.filter(|(_, finding)| !finding.shows_a_miscompile()).map(|(id, _)| id).collect();
        let open = if origin.options().no_run {
            builds::count_open(&mut transaction, sweep).await?
        } else {
            comparisons::reopen(&mut transaction, sweep, &failed, is_running).await?
        };
        if open > 0 {
            sweeps::reopen(&mut transaction, sweep).await?;
        }
        transaction.commit().await?;
        self.changes.note(sweep);
        Ok(open)
    }

    pub(crate) async fn interrupt(&self, sweep: i64) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sweeps::end(&mut transaction, sweep, State::Interrupted).await?;
        transaction.commit().await?;
        self.ended.send_replace(());
        Ok(())
    }

    /// A `payoff run` holds a lock while it lives. A sweep whose owner's lock is free was killed.
    pub(crate) async fn interrupt_orphans(&self) -> Result<()> {
        let suspects = locks::orphaned_sweeps(&self.pool).await?;
        if suspects.is_empty() {
            return Ok(());
        }
        tokio::time::sleep(TIME_TO_LOCK_AGAIN).await;
        let orphans = locks::orphaned_sweeps(&self.pool).await?;
        for sweep in orphans.into_iter().filter(|sweep| suspects.contains(sweep)) {
            self.interrupt(sweep).await?;
        }
        Ok(())
    }
}
