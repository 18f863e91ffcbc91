//! Takes jobs back from agents. A result is stored in the transaction that ends its lease, so exactly once.

use std::time::Duration;

use anyhow::{Result, bail};
use payoff_model::build::BuildOutcome;
use payoff_model::failure::{FailureKind, Fault, Stage};
use payoff_model::finding::Finding;
use payoff_proto::v1::Shortfall;
use sqlx::PgConnection;

use super::inventories;
use crate::coordinator::Coordinator;
use crate::memory::shares::ShareKey;
use crate::store::comparisons::{self, RunResult};
use crate::store::jobs::{self, EndedLease};
use crate::store::{artifacts, builds};
use crate::types::job::JobKind;

/// What an agent returns for a job.
pub enum Returned {
    Built(BuildOutcome),
    /// A result for each of the job's comparisons.
    Ran(Vec<RunResult>),
    /// It stopped early. A run job may have results for its first comparisons.
    Unfinished {
        ran: Vec<RunResult>,
        shortfall: Shortfall,
    },
    /// A build's outcome beside runs or a shortfall, which matches no job.
    Contradictory,
}

impl Coordinator {
    /// Puts unfinished work back, or sets it aside if it has been lost too often.
    async fn give_back(
        &self,
        database: &mut PgConnection,
        lease: &EndedLease,
        subjects: &[i64],
        shortfall: &Shortfall,
    ) -> Result<()> {
        let (most, reason, agent) = (self.settings.most_attempts, &shortfall.reason, &lease.agent);
        tracing::info!(sweep = lease.sweep_id, agent, reason, "a job came back unfinished");
        self.counters.lost_jobs.inc();
        let blame = i32::from(!shortfall.blameless && !lease.is_unstarted_suspect);
        let fault = Fault::new(
            FailureKind::Lost,
            format!("set aside after {most} attempts; the last, on {agent}: {reason}"),
        );
        match lease.kind {
            JobKind::Build => {
                if builds::give_back(database, subjects[0], blame).await? >= most {
                    builds::finish(database, subjects[0], &BuildOutcome::Failed(fault), None).await?;
                }
            }
            JobKind::Run { .. } => {
                for (id, attempts) in comparisons::give_back(database, subjects, blame).await? {
                    if attempts >= most {
                        comparisons::set_aside(
                            database,
                            &[id],
                            &Finding::failed(fault.clone().of_neither_side(Stage::Run)),
                        )
                        .await?;
                    }
                }
            }
        }
        if let Some(hash) = &shortfall.bad_artifact
            && !artifacts::keep_if_whole(database, hash).await?
        {
            tracing::warn!(hash, "an artifact is damaged or gone, and is to be built again");
            builds::redo_those_that_made(database, lease.sweep_id, hash).await?;
        }
        Ok(())
    }

    /// False if the token is stale.
    pub(crate) async fn complete(&self, token: &str, mut returned: Returned) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let Some(lease) = jobs::end_lease(&mut transaction, token).await? else { return Ok(false) };
        let (subjects, machine) = (&lease.subjects, lease.machine_id);
        if let (JobKind::Run { .. }, Returned::Ran(ran) | Returned::Unfinished { ran, .. }) =
            (lease.kind, &mut returned)
        {
            inventories::mark_fired(&mut transaction, subjects, ran).await?;
        }
        match (lease.kind, &returned) {
            (JobKind::Build, Returned::Built(outcome)) => {
                builds::finish(&mut transaction, subjects[0], outcome, Some(machine)).await?;
            }
            (JobKind::Build, Returned::Unfinished { ran, shortfall }) if ran.is_empty() => {
                self.give_back(&mut transaction, &lease, subjects, shortfall).await?;
            }
            (JobKind::Run { .. }, Returned::Ran(ran)) if ran.len() == subjects.len() => {
                comparisons::finish(&mut transaction, subjects, ran, machine).await?;
            }
            (JobKind::Run { .. }, Returned::Unfinished { ran, shortfall }) if ran.len() < subjects.len() => {
                let (finished, unfinished) = subjects.split_at(ran.len());
                if !finished.is_empty() {
                    comparisons::finish(&mut transaction, finished, ran, machine).await?;
                }
                self.give_back(&mut transaction, &lease, unfinished, shortfall).await?;
            }
            _ => bail!("the results do not match the job"),
        }
        transaction.commit().await?;

        if let Returned::Ran(ran) | Returned::Unfinished { ran, .. } = &returned {
            self.counters.comparisons.inc_by(ran.len() as u64);
        } else {
            self.counters.builds.inc();
        }
        let EndedLease { submitter, sweep_id: sweep, resource, seconds, .. } = lease;
        self.offers
            .charge(&ShareKey { submitter, sweep, resource }, Duration::from_secs_f64(seconds.max(0.0)));
        self.changes.note(sweep);
        Ok(true)
    }
}
