//! Leases jobs to agents.

use anyhow::{Result, bail};
use payoff_model::build::{BuildOutcome, Executables};
use payoff_model::plan::Plan;
use payoff_model::run::{Allowance, Budget, RunJob, RunOutcome};
use payoff_model::sweep::Cell;
use payoff_proto::v1::{Job, job};
use payoff_proto::{document, outcome};
use payoff_stats::budget;

use crate::coordinator::Coordinator;
use crate::memory::offers::Lane;
use crate::store::comparisons::{self, ToRun};
use crate::store::{builds, jobs};
use crate::types::job::JobKind;

fn executables(outcome: BuildOutcome) -> Result<Executables> {
    match outcome {
        BuildOutcome::Built(built) => Ok(built.executables),
        BuildOutcome::Failed(_) => bail!("a comparison was queued although its build failed"),
    }
}

fn run_job(plan: &Plan, row: ToRun) -> Result<RunJob> {
    let cell = Cell::from(row.cell);
    let (workload, target, rule) =
        (&plan.sweep.workloads[cell.kernel], &plan.sweep.targets[cell.target], plan.stopping_rule());
    let first_allowance = budget::first_allowance(plan.options.budget_ns, rule.family);
    let samples = row.blocks.as_deref().map(outcome::unpack).transpose()?;
    let probed = row.variant_build.built().and_then(|built| built.probed.clone());
    Ok(RunJob {
        target: target.clone(),
        params: row.params.0,
        baseline: executables(row.baseline_build.0)?,
        variant: executables(row.variant_build.0)?,
        probed,
        launch: plan.launch(cell),
        tolerance: workload.tolerance,
        timeout_seconds: workload.timeout_seconds,
        memory_mb: workload.memory_mb,
        events: plan.sweep.events(target),
        rule,
        allowance: Allowance {
            ns: row.allowance_ns.map_or(first_allowance, i64::cast_unsigned),
            budget: plan.options.budget_ns.map_or(Budget::Automatic, |_| Budget::Fixed),
        },
        earlier: row
            .finding
            .zip(samples)
            .map(|(finding, samples)| RunOutcome { samples: Some(samples), ..finding.0.into() }),
    })
}

impl Coordinator {
    pub(crate) async fn claim(&self, agent: i64, lane: &Lane) -> Result<Option<Job>> {
        let (sweep, mut transaction) = (lane.share_key.sweep, self.pool.begin().await?);
        let Some(queue_id) = self.queue.claim(&mut transaction, agent, sweep, &lane.needs).await? else {
            return Ok(None);
        };
        let token = uuid::Uuid::new_v4().to_string();
        let leased =
            jobs::begin_lease(&mut transaction, queue_id, &token, agent, self.settings.lease).await?;
        let Some(leased) = leased else { return Ok(None) };
        let origin = self.plans.get(&mut transaction, sweep).await?;
        let plan = origin.runnable()?;
        let work = match leased.kind {
            JobKind::Build => {
                let cell = builds::cell(&mut transaction, leased.subjects[0]).await?;
                let mut job = plan.build_job(cell);
                job.runs_on = leased.bindings.and_then(|mut bindings| bindings.0.cores.remove(&cell.target));
                job::Work::Build(document::encode(&job))
            }
            JobKind::Run { .. } => {
                let rows = comparisons::to_run(&mut transaction, &leased.subjects).await?;
                job::Work::Runs(document::encode(
                    &rows.into_iter().map(|row| run_job(plan, row)).collect::<Result<Vec<_>>>()?,
                ))
            }
        };
        if let Err(error) = transaction.commit().await {
            self.unsent_leases.lock().await.push(token);
            return Err(error.into());
        }
        Ok(Some(Job {
            token,
            work: Some(work),
            suspect: leased.suspect,
            submitter: leased.token_id.unwrap_or(0),
        }))
    }
}
