use anyhow::Result;
use payoff_model::origin::Origin;
use payoff_model::report::{State, Summary};
use payoff_proto::document;
use payoff_proto::v1::Progress;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::jobs::{self, Jobs};
use super::search::containing_patterns;
use crate::types::sweep::{Bindings, RunningSweep, Submission};

/// Returns the sweep's id, and false if it was there already under the same key.
pub async fn insert(
    database: &mut PgConnection,
    submission: &Submission,
    owner: Option<&str>,
) -> Result<(i64, bool)> {
    let Submission { origin, builder, priority, key, token_id } = submission;
    let tops_up = match origin {
        Origin::TopUp { of, .. } => Some(of),
        Origin::User(_) | Origin::BisectionStep { .. } | Origin::Import(_) => None,
    };
    let query = sqlx::query_as(
        "INSERT INTO sweeps (name, plan, owner, builder, priority, key, token_id, series, revision, tops_up)
         VALUES ($1, $2::json, $3, $4, $5, $6, $7, $8, $9, $10)
         ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING id, xmax = 0",
    );
    let query = query
        .bind(origin.name())
        .bind(document::encode(origin))
        .bind(owner)
        .bind(builder)
        .bind(priority.rank())
        .bind(key)
        .bind(token_id)
        .bind(origin.series().map(|place| &place.series))
        .bind(origin.series().map(|place| &place.revision))
        .bind(tops_up);
    let (id, is_new) = query.fetch_one(&mut *database).await?;
    sqlx::query("SELECT list_names($1)").bind(id).execute(database).await?;
    Ok((id, is_new))
}

pub async fn with_key(database: &mut PgConnection, key: &str) -> Result<Option<i64>> {
    let query = sqlx::query_scalar("SELECT id FROM sweeps WHERE key = $1");
    Ok(query.bind(key).fetch_optional(database).await?)
}

/// What `latest` means, everywhere: the newest sweep that a user submitted, imported or resumed.
pub async fn latest(pool: &PgPool) -> Result<Option<i64>> {
    let query = sqlx::query_scalar(
        "SELECT coalesce((SELECT id FROM sweeps WHERE resumed > newest.started ORDER BY resumed DESC LIMIT 1), id)
         FROM sweeps AS newest WHERE tops_up IS NULL AND plan->'bisects' IS NULL ORDER BY id DESC LIMIT 1",
    );
    Ok(query.fetch_optional(pool).await?)
}

/// Each with its revision.
pub async fn of_series(pool: &PgPool, series: &str) -> Result<Vec<(i64, String)>> {
    let query = sqlx::query_as("SELECT id, revision FROM sweeps WHERE series = $1 AND tops_up IS NULL");
    Ok(query.bind(series).fetch_all(pool).await?)
}

/// The newest earlier sweep of the same name, other than a top-up or a step of a bisection.
pub async fn namesake_before(pool: &PgPool, sweep: i64) -> Result<Option<i64>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM (SELECT id, plan FROM sweeps WHERE id < $1 AND tops_up IS NULL
                         AND name = (SELECT name FROM sweeps WHERE id = $1) ORDER BY id DESC OFFSET 0) AS earlier
         WHERE plan->'bisects' IS NULL LIMIT 1",
    );
    Ok(query.bind(sweep).fetch_optional(pool).await?)
}

pub async fn origin(database: &mut PgConnection, sweep: i64) -> Result<Origin> {
    let query = sqlx::query_scalar::<_, Json<Origin>>("SELECT plan FROM sweeps WHERE id = $1");
    Ok(query.bind(sweep).fetch_one(database).await?.0)
}

/// The name of the token that a sweep came with. None if there is no such sweep.
pub async fn submitter(pool: &PgPool, sweep: i64) -> Result<Option<Option<String>>> {
    let query =
        sqlx::query_scalar("SELECT (SELECT name FROM tokens WHERE id = token_id) FROM sweeps WHERE id = $1");
    Ok(query.bind(sweep).fetch_optional(pool).await?)
}

/// The owner's, or with no owner the farm's.
pub async fn running(pool: &PgPool, owner: Option<&str>) -> Result<Vec<i64>> {
    let query =
        sqlx::query_scalar("SELECT id FROM sweeps WHERE state = 'running' AND owner IS NOT DISTINCT FROM $1");
    Ok(query.bind(owner).fetch_all(pool).await?)
}

/// The row's lock keeps a second coordinator from doing the same work.
pub async fn lock_running(database: &mut PgConnection, sweep: i64) -> Result<Option<RunningSweep>> {
    let query = sqlx::query_as(
        "SELECT id, owner, builder, bindings FROM sweeps WHERE id = $1 AND state = 'running' FOR NO KEY UPDATE SKIP LOCKED",
    );
    let row = query.bind(sweep).fetch_optional(database).await?;
    Ok(row.map(|(id, owner, builder, Json(bindings))| RunningSweep { id, owner, builder, bindings }))
}

pub async fn set_bindings(database: &mut PgConnection, sweep: i64, bindings: &Bindings) -> Result<()> {
    let query = sqlx::query("UPDATE sweeps SET bindings = $2::json WHERE id = $1");
    query.bind(sweep).bind(document::encode(bindings)).execute(database).await?;
    Ok(())
}

/// Ends a running sweep and takes its jobs out of the queue.
pub async fn end(database: &mut PgConnection, sweep: i64, state: State) -> Result<()> {
    let ending =
        sqlx::query("UPDATE sweeps SET state = $2, ended = now() WHERE id = $1 AND state = 'running'");
    ending.bind(sweep).bind(state.as_str()).execute(&mut *database).await?;
    jobs::withdraw(database, sweep, Jobs::All).await?;
    // Last, so that it counts a result that was on its way in.
    sqlx::query("UPDATE sweeps SET tally = tally(id) WHERE id = $1").bind(sweep).execute(database).await?;
    Ok(())
}

/// What a retry depends on.
pub struct ToRetry {
    pub is_the_farms: bool,
    pub can_rebuild: bool,
    pub is_running: bool,
}

pub async fn lock_for_retry(database: &mut PgConnection, sweep: i64) -> Result<ToRetry> {
    let query = sqlx::query_as(
        "SELECT owner IS NULL, builder IS NULL, state = 'running' FROM sweeps WHERE id = $1 FOR NO KEY UPDATE",
    );
    let (is_the_farms, can_rebuild, is_running) = query.bind(sweep).fetch_one(database).await?;
    Ok(ToRetry { is_the_farms, can_rebuild, is_running })
}

pub async fn reopen(database: &mut PgConnection, sweep: i64) -> Result<()> {
    let query = sqlx::query(
        "UPDATE sweeps SET state = 'running', ended = NULL, tally = NULL, tracked = FALSE WHERE id = $1",
    );
    query.bind(sweep).execute(database).await?;
    Ok(())
}

/// What a report says of the sweep as a whole.
pub struct Header {
    pub state: String,
    pub started: String,
    /// How many comparisons have no finding.
    pub unfinished: i64,
    pub top_ups: Vec<i64>,
}

pub async fn header(database: &mut PgConnection, sweep: i64) -> Result<Option<Header>> {
    let query = sqlx::query_as(
        "SELECT state, rfc3339(started),
                (SELECT count(*) FROM comparisons WHERE sweep_id = sweeps.id AND finding IS NULL),
                ARRAY(SELECT id FROM sweeps AS later WHERE tops_up = sweeps.id ORDER BY id)
         FROM sweeps WHERE id = $1",
    );
    let row = query.bind(sweep).fetch_optional(database).await?;
    Ok(row.map(|(state, started, unfinished, top_ups)| Header { state, started, unfinished, top_ups }))
}

pub struct OpenWork {
    pub sweep: RunningSweep,
    pub has_builds: bool,
    /// Those with builds or comparisons that are not done.
    pub targets: Vec<i32>,
}

/// None unless the sweep is running.
pub async fn open_work(pool: &PgPool, sweep: i64) -> Result<Option<OpenWork>> {
    let query = sqlx::query_as(
        "SELECT id, owner, builder, bindings,
                EXISTS (SELECT FROM builds WHERE sweep_id = $1 AND state <> 'done') AS has_builds,
                ARRAY(SELECT target FROM comparisons WHERE sweep_id = $1 AND state <> 'done'
                      UNION SELECT target FROM builds WHERE sweep_id = $1 AND state <> 'done' ORDER BY 1) AS targets
         FROM sweeps WHERE id = $1 AND state = 'running'",
    );
    let row = query.bind(sweep).fetch_optional(pool).await?;
    Ok(row.map(|(id, owner, builder, Json(bindings), has_builds, targets)| OpenWork {
        sweep: RunningSweep { id, owner, builder, bindings },
        has_builds,
        targets,
    }))
}

/// Its state and counts. `waiting` is left empty.
pub async fn progress(pool: &PgPool, sweep: i64) -> Result<Option<Progress>> {
    let query = sqlx::query_as::<_, (String, Vec<i64>, Vec<i64>)>(
        "SELECT state,
                (SELECT ARRAY[count(*), count(*) FILTER (WHERE state = 'done')] FROM builds WHERE sweep_id = $1),
                (SELECT ARRAY[count(*), count(verdict), count(verdict) FILTER (WHERE state <> 'done')]
                 FROM comparisons WHERE sweep_id = $1)
         FROM sweeps WHERE id = $1",
    );
    let row = query.bind(sweep).fetch_optional(pool).await?;
    Ok(row.map(|(state, builds, comparisons)| Progress {
        state,
        waiting: Vec::new(),
        builds: builds[0] as u64,
        builds_done: builds[1] as u64,
        comparisons: comparisons[0] as u64,
        comparisons_done: comparisons[1] as u64,
        resampling: comparisons[2] as u64,
    }))
}

/// An empty field selects everything.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SweepFilter {
    /// Words that must all be in the sweep's name, series, revision or submitter, or its kernels, variants or targets.
    pub q: String,
    pub state: String,
    /// A verdict that some comparison has.
    pub verdict: String,
    pub series: String,
    /// Only sweeps with a smaller id.
    pub before: Option<i64>,
}

/// The newest first.
pub async fn list(pool: &PgPool, filter: &SweepFilter, limit: u32) -> Result<Vec<Summary>> {
    let query = sqlx::query_scalar::<_, Json<Summary>>(
        "WITH words AS MATERIALIZED (
             SELECT word, ARRAY(SELECT hash FROM name_lists WHERE names LIKE word) AS lists FROM unnest($1::text[]) AS word)
         SELECT json_build_object('sweep', sweeps.id, 'name', sweeps.name, 'state', state, 'started', rfc3339(started),
                    'series', series, 'revision', revision, 'submitter', tokens.name,
                    'verdicts', coalesce(tally, tally(sweeps.id)))
         FROM sweeps LEFT JOIN tokens ON tokens.id = token_id
         WHERE $2 IN ('', state) AND ($3 = '' OR coalesce(tally, tally(sweeps.id)) ? $3) AND $4 IN ('', series)
           AND (sweeps.id < $5) IS NOT FALSE AND NOT EXISTS (
               SELECT FROM words WHERE (name_list = ANY(lists)) IS NOT TRUE
               AND lower(concat_ws(' ', sweeps.id, sweeps.name, series, revision, tokens.name)) NOT LIKE word)
         ORDER BY sweeps.id DESC LIMIT $6",
    );
    let query = query
        .bind(containing_patterns(&filter.q))
        .bind(&filter.state)
        .bind(&filter.verdict)
        .bind(&filter.series);
    let found = query.bind(filter.before).bind(i64::from(limit)).fetch_all(pool).await?;
    Ok(found.into_iter().map(|summary| summary.0).collect())
}
