//! The job queue, which is `graphile_worker`'s. Its flags carry the abilities that a job needs.

use anyhow::{Context, Result};
use graphile_worker::sql::add_job::batch::add_jobs;
use graphile_worker::sql::add_job::types::JobToAdd;
use graphile_worker::sql::complete_job::complete_job;
use graphile_worker::sql::get_job::get_job_with_filter;
use graphile_worker::sql::task_identifiers::{TaskDetails, get_tasks_details};
use graphile_worker::{Job, JobFlagFilter, JobSpec, WorkerUtils};
use sqlx::{PgConnection, PgPool};

const SCHEMA: &str = "graphile_worker";
const TASK: &str = "payoff";

pub struct Queue {
    tasks: TaskDetails,
}

#[derive(serde::Serialize)]
pub struct NewJob {
    /// None for a build.
    pub target: Option<i32>,
    pub subjects: Vec<i64>,
    pub needs: Vec<String>,
    pub suspect: bool,
}

pub enum Jobs<'a> {
    All,
    Builds,
    Unclaimed { needs: &'a [String] },
}

/// The ability that only the agent of this session has.
pub fn session_ability(session: &str) -> String {
    format!("session:{session}")
}

pub const MACHINE: &str = "machine:";

pub fn machine_ability(machine: i64) -> String {
    format!("{MACHINE}{machine}")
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
            .map(|(job, spec)| JobToAdd { identifier: TASK, payload: serde_json::json!(job), spec })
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

    /// Removes those of a sweep's jobs, and returns their subjects. Rows are locked in one order, as by a heartbeat.
    pub async fn withdraw(database: &mut PgConnection, sweep: i64, which: Jobs<'_>) -> Result<Vec<i64>> {
        let jobs = sqlx::query_as::<_, (i64, Vec<i64>)>(
            "DELETE FROM jobs WHERE queue_id IN (
                 SELECT queue_id FROM jobs
                 WHERE sweep_id = $1 AND (NOT $2 OR target IS NULL) AND ($3::text[] IS NULL OR needs = $3 AND token IS NULL)
                 ORDER BY queue_id FOR UPDATE)
             RETURNING queue_id, subjects",
        );
        let needs = if let Jobs::Unclaimed { needs } = which { Some(needs) } else { None };
        let jobs = jobs.bind(sweep).bind(matches!(which, Jobs::Builds)).bind(needs);
        let mut withdrawn = Vec::new();
        for (job, subjects) in jobs.fetch_all(&mut *database).await? {
            Self::remove(database, job).await?;
            withdrawn.extend(subjects);
        }
        Ok(withdrawn)
    }

    /// Work that must be tried again goes back in as a new job, so attempts are counted in one place.
    pub async fn remove(database: &mut PgConnection, id: i64) -> Result<()> {
        Ok(complete_job(database, &Job::builder().id(id).build(), "", SCHEMA).await?)
    }
}
