//! Takes jobs back from agents. A result is stored in the transaction that ends its lease, so exactly once.

use std::time::Duration;

use anyhow::{Result, ensure};
use payoff_model::build::{BuildOutcome, Failure};
use payoff_model::run::Finding;
use payoff_proto::v1::Shortfall;
use sqlx::PgConnection;

use crate::Coordinator;
use crate::queue::Queue;
use crate::shares::Claimant;
use crate::store::comparisons::{self, Ran};
use crate::store::{artifacts, builds};

#[derive(Default)]
pub struct Returned {
    pub built: Option<BuildOutcome>,
    pub ran: Vec<Ran>,
    pub shortfall: Option<Shortfall>,
}

#[derive(sqlx::FromRow)]
struct Lease {
    queue_id: i64,
    sweep_id: i64,
    target: Option<i32>,
    subjects: Vec<i64>,
    machine_id: i64,
    agent: String,
    submitter: String,
    resource: String,
    seconds: f64,
    /// A suspect that had not started, and so did nothing to its agent.
    has_alibi: bool,
}

impl Coordinator {
    /// Puts unfinished work back, or sets it aside if it has been lost too often.
    async fn give_back(
        &self,
        database: &mut PgConnection,
        lease: &Lease,
        subjects: &[i64],
        shortfall: &Shortfall,
    ) -> Result<()> {
        let (most, reason, agent) = (self.settings.most_attempts, &shortfall.reason, &lease.agent);
        tracing::info!(sweep = lease.sweep_id, agent, reason, "a job came back unfinished");
        self.metrics.lost_jobs.inc();
        let blame = i32::from(!shortfall.blameless && !lease.has_alibi);
        let failure =
            Failure::new(format!("set aside after {most} attempts; the last, on {agent}: {reason}"));
        if lease.target.is_none() {
            if builds::give_back(database, subjects[0], blame).await? >= most {
                builds::finish(database, subjects[0], &BuildOutcome::Failed(failure), None).await?;
            }
        } else {
            for (id, attempts) in comparisons::give_back(database, subjects, blame).await? {
                if attempts >= most {
                    comparisons::set_aside(database, &[id], &Finding::failed(failure.clone())).await?;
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
    pub(crate) async fn complete(
        &self,
        token: &str,
        Returned { built, ran, shortfall }: Returned,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let lease = sqlx::query_as(
            "DELETE FROM jobs USING agents, sweeps WHERE token = $1 AND agents.id = agent_id AND sweeps.id = sweep_id
             RETURNING queue_id, sweep_id, target, subjects, machine_id, agents.name AS agent, needs[1] AS resource,
                       coalesce((SELECT name FROM tokens WHERE id = sweeps.token_id), '') AS submitter,
                       extract(epoch FROM now() - leased)::float8 AS seconds, suspect AND NOT jobs.started AS has_alibi",
        );
        let Some(lease): Option<Lease> = lease.bind(token).fetch_optional(&mut *transaction).await? else {
            return Ok(false);
        };
        Queue::remove(&mut transaction, lease.queue_id).await?;
        let done = usize::from(built.is_some()) + ran.len();
        let is_of_its_kind = if lease.target.is_none() { ran.is_empty() } else { built.is_none() };
        let is_whole =
            if shortfall.is_some() { done < lease.subjects.len() } else { done == lease.subjects.len() };
        ensure!(is_of_its_kind && is_whole, "the results do not match the job");
        let (finished, unfinished) = lease.subjects.split_at(done);
        if let Some(outcome) = &built {
            builds::finish(&mut transaction, finished[0], outcome, Some(lease.machine_id)).await?;
        } else if done > 0 {
            comparisons::finish(&mut transaction, finished, &ran, lease.machine_id).await?;
        }
        if let Some(shortfall) = &shortfall {
            self.give_back(&mut transaction, &lease, unfinished, shortfall).await?;
        }
        transaction.commit().await?;

        self.metrics.builds.inc_by(built.is_some().into());
        self.metrics.comparisons.inc_by(ran.len() as u64);
        let Lease { submitter, sweep_id: sweep, resource, seconds, .. } = lease;
        self.offers
            .charge(&Claimant { submitter, sweep, resource }, Duration::from_secs_f64(seconds.max(0.0)));
        self.changes.note(sweep);
        Ok(true)
    }
}
