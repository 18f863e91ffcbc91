//! The job queue, which is `graphile_worker`'s. Its flags carry the abilities that a job needs.

use anyhow::{Context, Result};
use graphile_worker::sql::add_job::batch::add_jobs;
use graphile_worker::sql::add_job::types::JobToAdd;
use graphile_worker::sql::complete_job::complete_job;
use graphile_worker::sql::get_job::get_job_with_filter;
use graphile_worker::sql::task_identifiers::{TaskDetails, get_tasks_details};
use graphile_worker::{Job, JobFlagFilter, JobSpec, WorkerUtils};
use sqlx::{PgConnection, PgPool};

use crate::types::job::{JobKind, NewJob};

const SCHEMA: &str = "graphile_worker";
const TASK: &str = "payoff";

pub struct Queue {
    tasks: TaskDetails,
}

/// `target` is null for a build, here and in the `jobs` table.
fn payload(NewJob { kind, subjects, needs, suspect }: &NewJob) -> serde_json::Value {
    let target = match kind {
        JobKind::Build => None,
        JobKind::Run { target } => Some(target),
    };
    serde_json::json!({ "target": target, "subjects": subjects, "needs": needs, "suspect": suspect })
}

/// The sweep is a flag too, so that the coordinator can choose whose turn it is.
fn flags(sweep: i64, needs: &[String]) -> Vec<String> {
    needs.iter().cloned().chain([format!("sweep:{sweep}")]).collect()
}

impl Queue {
    pub async fn open(pool: &PgPool) -> Result<Self> {
        WorkerUtils::new(pool.clone(), SCHEMA).migrate().await.context("cannot set up the job queue")?;
        Ok(Self {
            tasks: get_tasks_details(&mut *pool.acquire().await?, SCHEMA, vec![TASK.to_owned()]).await?,
        })
    }

    pub async fn add(&self, database: &mut PgConnection, sweep: i64, jobs: &[NewJob]) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let spec = |job: &NewJob| JobSpec { flags: Some(flags(sweep, &job.needs)), ..JobSpec::default() };
        let specs: Vec<_> = jobs.iter().map(spec).collect();

        let additions: Vec<_> = jobs
            .iter()
            .zip(&specs)
            .map(|(job, spec)| JobToAdd { identifier: TASK, payload: payload(job), spec })
            .collect();
        let added = add_jobs(&mut *database, SCHEMA, &additions, &self.tasks, false, false).await?;
        sqlx::query(
            "INSERT INTO jobs (queue_id, sweep_id, target, subjects, needs, suspect)
             SELECT id, $1, job.target, job.subjects, job.needs, job.suspect
             FROM unnest($2::bigint[], $3::jsonb[]) AS added (id, payload),
                  jsonb_to_record(payload) AS job (target integer, subjects bigint[], needs text[], suspect boolean)",
        )
        .bind(sweep)
        .bind(added.iter().map(|job| *job.id()).collect::<Vec<_>>())
        .bind(added.iter().map(|job| job.payload().clone()).collect::<Vec<_>>())
        .execute(database)
        .await?;
        Ok(())
    }

    /// Locks a sweep's first job whose needs are all among `abilities`, and returns its id.
    pub async fn claim(
        &self,
        database: &mut PgConnection,
        agent: i64,
        sweep: i64,
        abilities: &[String],
    ) -> Result<Option<i64>> {
        let filter = JobFlagFilter::default().with_allowlist(flags(sweep, abilities));
        let job = get_job_with_filter(database, &self.tasks, SCHEMA, &format!("agent-{agent}"), filter, None)
            .await?;
        Ok(job.map(|job| *job.id()))
    }
}

/// Work that must be tried again goes back in as a new job, so attempts are counted in one place.
pub(super) async fn remove(database: &mut PgConnection, id: i64) -> Result<()> {
    Ok(complete_job(database, &Job::builder().id(id).build(), "", SCHEMA).await?)
}
