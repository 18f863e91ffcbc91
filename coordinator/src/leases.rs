//! Lends jobs to agents.

use anyhow::{Result, bail};
use payoff_model::build::{BuildOutcome, Executables};
use payoff_model::plan::{Cell, Plan};
use payoff_model::program::Script;
use payoff_model::run::{RunJob, RunOutcome, Tolerance};
use payoff_proto::v1::{HeartbeatRequest, Job, job};
use payoff_proto::{document, outcome};
use payoff_stats::budget;
use sqlx::types::Json;

use crate::Coordinator;
use crate::offers::Lane;
use crate::routing::Bindings;
use crate::store::builds;
use crate::store::comparisons::{self, ToRun};

#[derive(sqlx::FromRow)]
struct Lent {
    target: Option<i32>,
    subjects: Vec<i64>,
    suspect: bool,
    token_id: Option<i64>,
    /// Only for a build.
    bindings: Option<Json<Bindings>>,
}

fn executables(outcome: BuildOutcome) -> Result<Executables> {
    match outcome {
        BuildOutcome::Built(built) => Ok(built.executables),
        BuildOutcome::Failed(_) => bail!("a comparison was queued although its build failed"),
    }
}

fn run_job(plan: &Plan, row: ToRun) -> Result<RunJob> {
    let cell = Cell::from(row.cell);
    let (kernel, target, rule) =
        (&plan.sweep.kernels[cell.kernel], &plan.sweep.targets[cell.target], plan.rule());
    let first_allowance = budget::first_allowance(plan.options.budget_ns, rule.family);
    let samples = row.blocks.as_deref().map(outcome::unpack).transpose()?;
    Ok(RunJob {
        target: target.clone(),
        params: row.params.0,
        baseline: executables(row.baseline_build.0)?,
        variant: executables(row.variant_build.0)?,
        script: kernel.program.as_ref().map(|program| Script {
            folder: plan.folder.join(&program.script.folder),
            ..program.script.clone()
        }),
        tolerance: Tolerance { relative: kernel.tolerance, absolute: kernel.absolute_tolerance },
        timeout_seconds: kernel.timeout_seconds,
        memory_mb: kernel.memory_mb,
        events: plan.sweep.events(target),
        rule,
        allowance_ns: row.allowance_ns.map_or(first_allowance, i64::cast_unsigned),
        earlier: row
            .finding
            .zip(samples)
            .map(|(finding, samples)| RunOutcome { samples: Some(samples), ..finding.0.into() }),
    })
}

impl Coordinator {
    pub(crate) async fn claim(&self, agent: i64, lane: &Lane) -> Result<Option<Job>> {
        let (sweep, mut transaction) = (lane.claimant.sweep, self.pool.begin().await?);
        let Some(queue_id) = self.queue.claim(&mut transaction, agent, sweep, &lane.needs).await? else {
            return Ok(None);
        };
        let token = uuid::Uuid::new_v4().to_string();
        // Whoever removes a job locks its row before the queue's, so waiting for the row here would deadlock.
        let lent: Option<Lent> = sqlx::query_as(
            "UPDATE jobs SET token = $2, agent_id = $3, leased = now(), expires = now() + make_interval(secs => $4)
             FROM sweeps WHERE sweeps.id = sweep_id
               AND queue_id = (SELECT queue_id FROM jobs WHERE queue_id = $1 FOR UPDATE SKIP LOCKED)
             RETURNING target, subjects, suspect, token_id,
                       CASE WHEN target IS NULL AND owner IS NULL THEN bindings END AS bindings",
        )
        .bind(queue_id)
        .bind(&token)
        .bind(agent)
        .bind(self.settings.lease.as_secs_f64())
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(lent) = lent else { return Ok(None) };
        let plan = self.plans.get(&mut transaction, sweep).await?;
        let work = if lent.target.is_none() {
            let cell = builds::cell(&mut transaction, lent.subjects[0]).await?;
            let mut job = plan.build_job(cell);
            job.runs_on = lent.bindings.and_then(|mut bindings| bindings.0.cores.remove(&cell.target));
            job::Work::Build(document::encode(&job))
        } else {
            let rows = comparisons::to_run(&mut transaction, &lent.subjects).await?;
            job::Work::Runs(document::encode(
                &rows.into_iter().map(|row| run_job(&plan, row)).collect::<Result<Vec<_>>>()?,
            ))
        };
        transaction.commit().await?;
        Ok(Some(Job {
            token,
            work: Some(work),
            suspect: lent.suspect,
            submitter: lent.token_id.unwrap_or(0),
        }))
    }

    /// Returns the tokens that still hold a lease, or none if the agent is not registered.
    pub(crate) async fn extend_leases(
        &self,
        heartbeat: &HeartbeatRequest,
        token_id: Option<i64>,
    ) -> Result<Option<Vec<String>>> {
        let held = sqlx::query_scalar(
            "WITH seen AS (
                 UPDATE agents SET last_seen = now(), present_until = now() + make_interval(secs => $3)
                 WHERE session = $1 AND token_id IS NOT DISTINCT FROM $5 RETURNING id, present_until),
             own AS (
                 SELECT queue_id, present_until FROM jobs, seen WHERE token = ANY($2) AND agent_id = seen.id
                 ORDER BY queue_id FOR UPDATE OF jobs),
             held AS (
                 UPDATE jobs SET expires = present_until, started = started OR token IS NOT DISTINCT FROM $4
                 FROM own WHERE jobs.queue_id = own.queue_id RETURNING token)
             SELECT ARRAY(SELECT token FROM held) FROM seen",
        );
        let held =
            held.bind(&heartbeat.session).bind(&heartbeat.tokens).bind(self.settings.lease.as_secs_f64());
        Ok(held.bind(&heartbeat.starting).bind(token_id).fetch_optional(&self.pool).await?)
    }
}
