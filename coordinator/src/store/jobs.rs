//! Our side of each job in the queue: what it is for, and who holds its lease.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use payoff_proto::v1::HeartbeatRequest;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::queue;
use crate::types::job::JobKind;
use crate::types::sweep::Bindings;

/// From the `target` column, which is null for a build.
impl From<Option<i32>> for JobKind {
    fn from(target: Option<i32>) -> Self {
        target.map_or(Self::Build, |target| Self::Run { target })
    }
}

pub async fn count_unclaimed(database: &mut PgConnection, sweep: i64) -> Result<HashMap<JobKind, i64>> {
    let query = sqlx::query_as::<_, (Option<i32>, i64)>(
        "SELECT target, count(*) FROM jobs WHERE sweep_id = $1 AND token IS NULL GROUP BY target",
    );
    let counts = query.bind(sweep).fetch_all(database).await?;
    Ok(counts.into_iter().map(|(target, count)| (target.into(), count)).collect())
}

pub async fn count_leased(pool: &PgPool, sweep: i64) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT count(token) FROM jobs WHERE sweep_id = $1");
    Ok(query.bind(sweep).fetch_one(pool).await?)
}

/// The other sweeps that a sweep must take turns with now, each with the name of a machine that it is using.
///
/// Either the sweep has no job under way, and they hold the agents that could start one. Or it has, on a machine where
/// they have too, and one of the two jobs is a measurement, which needs the machine to itself.
pub async fn sharing_machines(pool: &PgPool, sweep: i64, most: i64) -> Result<Vec<(i64, String)>> {
    let query = sqlx::query_as(
        "WITH held AS (
             SELECT sweep_id, name, abilities, shared, machine_id, needs[1] LIKE 'measure:%' AS measures
             FROM jobs JOIN agents ON agents.id = agent_id WHERE token IS NOT NULL),
         own AS (SELECT DISTINCT machine_id, measures FROM held WHERE sweep_id = $1),
         unclaimed AS (
             SELECT DISTINCT needs FROM jobs JOIN sweeps ON sweeps.id = sweep_id
             WHERE sweep_id = $1 AND owner IS NULL AND NOT EXISTS (SELECT FROM own))
         SELECT sweep_id, min(name) FROM held
         WHERE sweep_id <> $1 AND (
             shared AND EXISTS (SELECT FROM unclaimed WHERE abilities @> needs)
             OR EXISTS (SELECT FROM own WHERE own.machine_id = held.machine_id AND (own.measures OR held.measures)))
         GROUP BY 1 ORDER BY 1 LIMIT $2",
    );
    Ok(query.bind(sweep).bind(most).fetch_all(pool).await?)
}

/// One sweep's unclaimed jobs that have the same needs.
pub struct UnclaimedJobs {
    pub sweep: i64,
    pub submitter: String,
    pub priority: i16,
    pub needs: Vec<String>,
    pub count: i64,
}

/// Of the owner's sweeps, or with no owner of the farm's.
pub async fn unclaimed(pool: &PgPool, owner: Option<&str>) -> Result<Vec<UnclaimedJobs>> {
    let query = sqlx::query_as(
        "SELECT sweep_id, coalesce(tokens.name, ''), priority, needs, jobs
         FROM (SELECT sweep_id, needs, count(*) AS jobs FROM jobs WHERE token IS NULL GROUP BY 1, 2) AS lanes
         JOIN sweeps ON sweeps.id = sweep_id LEFT JOIN tokens ON tokens.id = token_id
         WHERE owner IS NOT DISTINCT FROM $1 ORDER BY sweep_id, needs",
    );
    let group = |(sweep, submitter, priority, needs, count)| UnclaimedJobs {
        sweep,
        submitter,
        priority,
        needs,
        count,
    };
    Ok(query.bind(owner).fetch_all(pool).await?.into_iter().map(group).collect())
}

#[derive(sqlx::FromRow)]
pub struct LeasedJob {
    #[sqlx(rename = "target", try_from = "Option<i32>")]
    pub kind: JobKind,
    pub subjects: Vec<i64>,
    pub suspect: bool,
    /// The token that its sweep came with.
    pub token_id: Option<i64>,
    /// Only for a build.
    pub bindings: Option<Json<Bindings>>,
}

/// Leases a job that was claimed from the queue. None if it is being removed.
pub async fn begin_lease(
    database: &mut PgConnection,
    queue_id: i64,
    token: &str,
    agent: i64,
    lease: Duration,
) -> Result<Option<LeasedJob>> {
    // Whoever removes a job locks its row before the queue's, so waiting for the row here would deadlock.
    let query = sqlx::query_as(
        "UPDATE jobs SET token = $2, agent_id = $3, leased = now(), expires = now() + make_interval(secs => $4)
         FROM sweeps WHERE sweeps.id = sweep_id
           AND queue_id = (SELECT queue_id FROM jobs WHERE queue_id = $1 FOR UPDATE SKIP LOCKED)
         RETURNING target, subjects, suspect, token_id,
                   CASE WHEN target IS NULL AND owner IS NULL THEN bindings END AS bindings",
    );
    Ok(query
        .bind(queue_id)
        .bind(token)
        .bind(agent)
        .bind(lease.as_secs_f64())
        .fetch_optional(database)
        .await?)
}

/// Returns the tokens that still hold a lease, or none if the agent is not registered.
pub async fn extend_leases(
    pool: &PgPool,
    heartbeat: &HeartbeatRequest,
    token_id: Option<i64>,
    lease: Duration,
) -> Result<Option<Vec<String>>> {
    let query = sqlx::query_scalar(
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
    let query = query.bind(&heartbeat.session).bind(&heartbeat.tokens).bind(lease.as_secs_f64());
    Ok(query.bind(&heartbeat.starting).bind(token_id).fetch_optional(pool).await?)
}

/// The tokens of the farm's leases that have run out.
pub async fn expired_leases(pool: &PgPool) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT token FROM jobs JOIN sweeps ON sweeps.id = sweep_id WHERE expires < now() AND owner IS NULL",
    );
    Ok(query.fetch_all(pool).await?)
}

#[derive(sqlx::FromRow)]
pub struct EndedLease {
    queue_id: i64,
    pub sweep_id: i64,
    #[sqlx(rename = "target", try_from = "Option<i32>")]
    pub kind: JobKind,
    pub subjects: Vec<i64>,
    pub machine_id: i64,
    pub agent: String,
    pub submitter: String,
    pub resource: String,
    pub seconds: f64,
    /// Its work was lost before, but this time had not started, and so did nothing to its agent.
    pub is_unstarted_suspect: bool,
}

/// Removes the job that is leased under this token. None if the token is stale.
pub async fn end_lease(database: &mut PgConnection, token: &str) -> Result<Option<EndedLease>> {
    let query = sqlx::query_as::<_, EndedLease>(
        "DELETE FROM jobs USING agents, sweeps WHERE token = $1 AND agents.id = agent_id AND sweeps.id = sweep_id
         RETURNING queue_id, sweep_id, target, subjects, machine_id, agents.name AS agent, needs[1] AS resource,
                   coalesce((SELECT name FROM tokens WHERE id = sweeps.token_id), '') AS submitter,
                   extract(epoch FROM now() - leased)::float8 AS seconds,
                   suspect AND NOT jobs.started AS is_unstarted_suspect",
    );
    let Some(lease) = query.bind(token).fetch_optional(&mut *database).await? else { return Ok(None) };
    queue::remove(database, lease.queue_id).await?;
    Ok(Some(lease))
}

pub enum Jobs<'a> {
    All,
    Builds,
    Unclaimed { needs: &'a [String] },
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
        queue::remove(database, job).await?;
        withdrawn.extend(subjects);
    }
    Ok(withdrawn)
}
