//! Lends jobs to agents, and takes back their results, exactly once.

use anyhow::{Result, bail, ensure};
use payoff_model::build::{BuildOutcome, Executables, Failure};
use payoff_model::plan::{Cell, Plan};
use payoff_model::run::{Finding, RunJob, RunOutcome, Tolerance};
use payoff_proto::document;
use payoff_proto::v1::{Job, job};
use payoff_stats::budget;
use sqlx::PgConnection;

use crate::Coordinator;
use crate::queue::Queue;
use crate::store::builds;
use crate::store::comparisons::{self, ToRun};

/// A lease lasts this long after the last heartbeat.
const LEASE_SECONDS: f64 = 30.0;
/// Work that is lost this often is set aside, as the likely cause.
const MOST_ATTEMPTS: i32 = 3;

pub enum JobResult {
    Built(BuildOutcome),
    Ran(Vec<RunOutcome>),
    Trouble(String),
}

#[derive(sqlx::FromRow)]
struct Lease {
    queue_id: i64,
    sweep_id: i64,
    target: Option<i32>,
    subjects: Vec<i64>,
    machine_id: Option<i64>,
}

fn executables(outcome: BuildOutcome) -> Result<Executables> {
    match outcome {
        BuildOutcome::Built(built) => Ok(built.executables),
        BuildOutcome::Failed(_) => bail!("a comparison was queued although its build failed"),
    }
}

fn run_job(plan: &Plan, row: ToRun) -> Result<RunJob> {
    let cell = Cell::from(row.cell);
    let (kernel, rule) = (&plan.sweep.kernels[cell.kernel], plan.rule());
    let first_allowance = budget::first_allowance(plan.options.budget_ns, rule.family);
    Ok(RunJob {
        target: plan.sweep.targets[cell.target].clone(),
        params: row.params.0,
        baseline: executables(row.baseline_build.0)?,
        variant: executables(row.variant_build.0)?,
        tolerance: Tolerance { relative: kernel.tolerance, absolute: kernel.absolute_tolerance },
        timeout_seconds: kernel.timeout_seconds,
        memory_mb: kernel.memory_mb,
        events: plan.sweep.events(),
        rule,
        allowance_ns: row.allowance_ns.map_or(first_allowance, i64::cast_unsigned),
        earlier: row
            .finding
            .zip(row.blocks)
            .map(|(finding, samples)| RunOutcome { samples: Some(samples.0), ..finding.0.into() }),
    })
}

/// Puts lost work back, or fails it if it has been lost too often.
async fn give_back(database: &mut PgConnection, lease: &Lease, reason: &str) -> Result<()> {
    let failure = Failure::new(format!("set aside after {MOST_ATTEMPTS} attempts; the last: {reason}"));
    if lease.target.is_none() {
        if builds::give_back(database, lease.subjects[0]).await? >= MOST_ATTEMPTS {
            builds::finish(database, lease.subjects[0], &BuildOutcome::Failed(failure), None).await?;
        }
        return Ok(());
    }
    for (id, attempts) in comparisons::give_back(database, &lease.subjects).await? {
        if attempts >= MOST_ATTEMPTS {
            comparisons::set_aside(database, id, &Finding::failed(failure.clone())).await?;
        }
    }
    Ok(())
}

impl Coordinator {
    pub(crate) async fn claim(&self, agent: i64, abilities: &[String]) -> Result<Option<Job>> {
        let mut transaction = self.pool.begin().await?;
        let Some(queue_id) = self.queue.claim(&mut transaction, agent, abilities).await? else {
            return Ok(None);
        };
        let token = uuid::Uuid::new_v4().to_string();
        let lease: Lease = sqlx::query_as(
            "UPDATE jobs SET token = $2, agent_id = $3, expires = now() + make_interval(secs => $4) WHERE queue_id = $1
             RETURNING queue_id, sweep_id, target, subjects, NULL::bigint AS machine_id",
        )
        .bind(queue_id)
        .bind(&token)
        .bind(agent)
        .bind(LEASE_SECONDS)
        .fetch_one(&mut *transaction)
        .await?;
        let plan = self.plans.get(&mut transaction, lease.sweep_id).await?;
        let work = if lease.target.is_none() {
            job::Work::Build(document::encode(
                &plan.build_job(builds::cell(&mut transaction, lease.subjects[0]).await?),
            ))
        } else {
            let rows = comparisons::to_run(&mut transaction, &lease.subjects).await?;
            job::Work::Runs(document::encode(
                &rows.into_iter().map(|row| run_job(&plan, row)).collect::<Result<Vec<_>>>()?,
            ))
        };
        transaction.commit().await?;
        Ok(Some(Job { token, work: Some(work) }))
    }

    pub(crate) async fn extend_leases(&self, agent: i64, tokens: &[String]) -> Result<()> {
        sqlx::query(
            "WITH seen AS (UPDATE agents SET last_seen = now() WHERE id = $1)
             UPDATE jobs SET expires = now() + make_interval(secs => $3) WHERE agent_id = $1 AND token = ANY($2)",
        )
        .bind(agent)
        .bind(tokens)
        .bind(LEASE_SECONDS)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Stores a result and removes its job in one transaction. False if the token is stale.
    pub(crate) async fn complete(&self, token: &str, result: JobResult) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let lease = sqlx::query_as(
            "DELETE FROM jobs USING agents WHERE token = $1 AND agents.id = agent_id
             RETURNING queue_id, sweep_id, target, subjects, machine_id",
        );
        let Some(lease): Option<Lease> = lease.bind(token).fetch_optional(&mut *transaction).await? else {
            return Ok(false);
        };
        Queue::remove(&mut transaction, lease.queue_id).await?;
        match result {
            JobResult::Built(outcome) => {
                ensure!(lease.target.is_none(), "a run job was answered with a build");
                builds::finish(&mut transaction, lease.subjects[0], &outcome, lease.machine_id).await?;
            }
            JobResult::Ran(outcomes) => {
                ensure!(
                    lease.target.is_some() && outcomes.len() == lease.subjects.len(),
                    "the results do not match the job"
                );
                comparisons::finish(&mut transaction, &lease.subjects, &outcomes, lease.machine_id).await?;
            }
            JobResult::Trouble(reason) => give_back(&mut transaction, &lease, &reason).await?,
        }
        transaction.commit().await?;
        self.changed.notify_one();
        Ok(true)
    }

    /// A `payoff run` and its agent live and die together, and may be suspended together, so its leases stand.
    pub(crate) async fn expire_leases(&self) -> Result<()> {
        let expired = sqlx::query_scalar(
            "SELECT token FROM jobs JOIN sweeps ON sweeps.id = sweep_id WHERE expires < now() AND owner IS NULL",
        );
        for token in expired.fetch_all(&self.pool).await? {
            let token: String = token;
            self.complete(&token, JobResult::Trouble("its agent stopped answering".into())).await?;
        }
        Ok(())
    }
}
