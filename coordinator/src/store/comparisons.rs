use anyhow::Result;
use payoff_model::build::BuildOutcome;
use payoff_model::finding::{Effort, Finding, Verdict};
use payoff_model::param::Point;
use payoff_model::sweep::Cell;
use payoff_proto::document;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::cells::{CellColumns, cell_arrays};

pub async fn insert(database: &mut PgConnection, sweep: i64, comparisons: &[(Cell, Point)]) -> Result<()> {
    let (cells, params): (Vec<_>, Vec<_>) =
        comparisons.iter().map(|(cell, point)| (*cell, document::encode(point))).unzip();
    let [targets, kernels, variants, points] = cell_arrays(&cells);
    sqlx::query(
        "WITH added AS (
             INSERT INTO comparisons (sweep_id, build_id, target, params)
             SELECT $1, builds.id, builds.target, new.params::json
             FROM unnest($2, $3, $4, $5, $6) WITH ORDINALITY AS new (target, kernel, variant, point, params, place)
             JOIN builds ON (sweep_id, builds.target, builds.kernel, builds.variant, builds.point)
                          = ($1, new.target, new.kernel, new.variant, new.point)
             ORDER BY place
             RETURNING build_id)
         UPDATE builds SET released = FALSE WHERE released AND id IN (SELECT build_id FROM added)",
    )
    .bind(sweep)
    .bind(targets)
    .bind(kernels)
    .bind(variants)
    .bind(points).bind(params)
    .execute(database)
    .await?;
    Ok(())
}

/// Moves on the comparisons that waited for a build: with a finding they are done, else ready to run.
pub async fn release(database: &mut PgConnection, build: i64, finding: Option<&Finding>) -> Result<()> {
    sqlx::query(
        "UPDATE comparisons
         SET state = CASE WHEN $2 IS NULL THEN 'ready' ELSE 'done' END::progress, verdict = coalesce($2, verdict), finding = coalesce($3::json, finding)
         WHERE build_id = $1 AND state = 'waiting'",
    )
    .bind(build)
    .bind(finding.map(|finding| finding.verdict.as_str()))
    .bind(finding.map(document::encode))
    .execute(database)
    .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct Ready {
    pub id: i64,
    pub attempts: i32,
    /// Where it has been sampled so far.
    pub machine_id: Option<i64>,
}

/// Marks up to `most` of a target's ready comparisons as queued, and returns them.
pub async fn take_ready(
    database: &mut PgConnection,
    sweep: i64,
    target: i32,
    most: i64,
) -> Result<Vec<Ready>> {
    let query = sqlx::query_as(
        "WITH taken AS (
             UPDATE comparisons SET state = 'queued' WHERE id = ANY(ARRAY(
                 SELECT id FROM comparisons WHERE sweep_id = $1 AND state = 'ready' AND target = $2 ORDER BY id LIMIT $3))
             RETURNING id, attempts, machine_id)
         SELECT * FROM taken ORDER BY id",
    );
    Ok(query.bind(sweep).bind(target).bind(most).fetch_all(database).await?)
}

pub async fn any_open(database: &mut PgConnection, sweep: i64) -> Result<bool> {
    let query =
        sqlx::query_scalar("SELECT EXISTS (SELECT FROM comparisons WHERE sweep_id = $1 AND state <> 'done')");
    Ok(query.bind(sweep).fetch_one(database).await?)
}

pub async fn sweep_of(pool: &PgPool, comparison: i64) -> Result<Option<i64>> {
    let query = sqlx::query_scalar("SELECT sweep_id FROM comparisons WHERE id = $1");
    Ok(query.bind(comparison).fetch_optional(pool).await?)
}

/// All that a run job is made from.
#[derive(sqlx::FromRow)]
pub struct ToRun {
    #[sqlx(flatten)]
    pub cell: CellColumns,
    pub params: Json<Point>,
    pub allowance_ns: Option<i64>,
    pub finding: Option<Json<Finding>>,
    pub blocks: Option<Vec<u8>>,
    pub baseline_build: Json<BuildOutcome>,
    pub variant_build: Json<BuildOutcome>,
}

/// In the order of their ids.
pub async fn to_run(database: &mut PgConnection, ids: &[i64]) -> Result<Vec<ToRun>> {
    let query = sqlx::query_as(
        "SELECT variant_build.target, variant_build.kernel, variant_build.variant, variant_build.point,
                params, allowance_ns, finding,
                (SELECT blocks FROM samples WHERE comparison_id = comparisons.id) AS blocks,
                (SELECT outcome FROM builds AS base
                 WHERE (base.sweep_id, base.target, base.kernel, base.variant, base.point)
                     = (variant_build.sweep_id, variant_build.target, variant_build.kernel, 0, variant_build.point)
                ) AS baseline_build,
                variant_build.outcome AS variant_build
         FROM comparisons JOIN builds AS variant_build ON variant_build.id = build_id
         WHERE comparisons.id = ANY($1) ORDER BY comparisons.id",
    );
    Ok(query.bind(ids).fetch_all(database).await?)
}

pub struct RunResult {
    pub finding: Finding,
    /// Packed.
    pub samples: Option<Vec<u8>>,
    pub next_look_ns: Option<u64>,
}

pub async fn finish(database: &mut PgConnection, ids: &[i64], ran: &[RunResult], machine: i64) -> Result<()> {
    let efforts = |figure: fn(Effort) -> u64| -> Vec<_> {
        ran.iter().map(|each| each.finding.effort.map(figure).map(u64::cast_signed)).collect()
    };
    sqlx::query(
        "WITH stored AS (
             INSERT INTO samples SELECT * FROM unnest($1, $2) AS new (id, blocks) WHERE blocks IS NOT NULL
             ON CONFLICT (comparison_id) DO UPDATE SET blocks = excluded.blocks)
         UPDATE comparisons
         SET state = 'done', verdict = new.verdict, finding = new.finding::json, spent_ns = new.spent_ns,
             rounds = new.rounds, next_look_ns = new.next_look_ns, machine_id = $8
         FROM unnest($1, $3, $4, $5, $6, $7) AS new (id, verdict, finding, spent_ns, rounds, next_look_ns)
         WHERE comparisons.id = new.id AND comparisons.id = ANY($1)",
    )
    .bind(ids)
    .bind(ran.iter().map(|each| each.samples.as_deref()).collect::<Vec<_>>())
    .bind(ran.iter().map(|each| each.finding.verdict.as_str()).collect::<Vec<_>>())
    .bind(ran.iter().map(|each| document::encode(&each.finding)).collect::<Vec<_>>())
    .bind(efforts(|effort| effort.machine_ns))
    .bind(efforts(|effort| effort.rounds as u64))
    .bind(ran.iter().map(|each| each.next_look_ns.map(u64::cast_signed)).collect::<Vec<_>>())
    .bind(machine)
    .execute(database)
    .await?;
    Ok(())
}

/// Ends an imported sweep's builds, and gives its comparisons these findings in the order of their ids.
pub async fn finish_imported(database: &mut PgConnection, sweep: i64, findings: &[Finding]) -> Result<()> {
    let (verdicts, findings): (Vec<_>, Vec<_>) =
        findings.iter().map(|each| (each.verdict.as_str(), document::encode(each))).unzip();
    let query = sqlx::query(
        "WITH built AS (UPDATE builds SET state = 'done', released = TRUE WHERE sweep_id = $1)
         UPDATE comparisons SET state = 'done', verdict = found.verdict, finding = found.finding::json
         FROM unnest(ARRAY(SELECT id FROM comparisons WHERE sweep_id = $1 ORDER BY id), $2::text[], $3::text[])
              AS found (id, verdict, finding)
         WHERE comparisons.id = found.id",
    );
    query.bind(sweep).bind(verdicts).bind(findings).execute(database).await?;
    Ok(())
}

/// Ends comparisons that cannot be run. An interval that one already has still stands.
pub async fn set_aside(database: &mut PgConnection, ids: &[i64], failure: &Finding) -> Result<()> {
    let query = sqlx::query(
        "UPDATE comparisons
         SET state = 'done', next_look_ns = NULL, verdict = coalesce(verdict, $2), finding = coalesce(finding, $3::json)
         WHERE id = ANY($1)",
    );
    query.bind(ids).bind(failure.verdict.as_str()).bind(document::encode(failure)).execute(database).await?;
    Ok(())
}

/// Makes comparisons ready again, and returns each with how many of its attempts have been lost.
pub async fn give_back(database: &mut PgConnection, ids: &[i64], blame: i32) -> Result<Vec<(i64, i32)>> {
    let query = sqlx::query_as(
        "UPDATE comparisons SET state = 'ready', attempts = attempts + $2 WHERE id = ANY($1) RETURNING id, attempts",
    );
    Ok(query.bind(ids).bind(blame).fetch_all(database).await?)
}

/// The comparisons whose verdict is `failed`.
pub async fn failed(database: &mut PgConnection, sweep: i64) -> Result<Vec<(i64, Json<Finding>)>> {
    let query =
        sqlx::query_as("SELECT id, finding FROM comparisons WHERE sweep_id = $1 AND verdict = 'failed'");
    Ok(query.bind(sweep).fetch_all(database).await?)
}

/// Forgets the results of `failed`, readies what an ended sweep had queued, and returns how many are open.
pub async fn reopen(
    database: &mut PgConnection,
    sweep: i64,
    failed: &[i64],
    is_running: bool,
) -> Result<u64> {
    let open = sqlx::query_scalar::<_, i64>(
        "WITH failed AS (
             UPDATE comparisons
             SET state = 'waiting', attempts = 0, verdict = NULL, finding = NULL, allowance_ns = NULL, machine_id = NULL,
                 same_as = NULL
             WHERE sweep_id = $1 AND id = ANY($3) RETURNING id),
         forgotten AS (DELETE FROM samples WHERE comparison_id IN (SELECT id FROM failed)),
         unqueued AS (UPDATE comparisons SET state = 'ready' WHERE sweep_id = $1 AND state = 'queued' AND NOT $2)
         SELECT count(*) FROM comparisons WHERE sweep_id = $1 AND (state <> 'done' OR id = ANY($3))",
    );
    Ok(open.bind(sweep).bind(is_running).bind(failed).fetch_one(database).await?.cast_unsigned())
}

/// Gives undecided comparisons more machine time.
pub async fn grant(database: &mut PgConnection, grants: &[(i64, u64)]) -> Result<()> {
    let (ids, allowances): (Vec<_>, Vec<_>) = grants.iter().map(|&(id, ns)| (id, ns.cast_signed())).unzip();
    sqlx::query(
        "UPDATE comparisons SET state = 'ready', allowance_ns = granted.ns
         FROM unnest($1, $2) AS granted (id, ns) WHERE comparisons.id = granted.id",
    )
    .bind(ids)
    .bind(allowances)
    .execute(database)
    .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct StoredComparison {
    pub id: i64,
    build_id: i64,
    #[sqlx(flatten)]
    pub cell: CellColumns,
    pub params: Json<Point>,
    pub finding: Json<Finding>,
    pub machine_id: Option<i64>,
    pub blocks: Option<Vec<u8>>,
}

/// The comparisons that have a finding, by target, kernel and variant.
pub async fn with_findings(
    database: &mut PgConnection,
    sweep: i64,
    only: Option<i64>,
    with_samples: bool,
) -> Result<Vec<StoredComparison>> {
    let query = sqlx::query_as(
        "SELECT comparisons.id, build_id, builds.target, kernel, variant, point, params, finding, comparisons.machine_id,
                (SELECT blocks FROM samples WHERE $2 AND comparison_id = coalesce(same_as, comparisons.id)) AS blocks
         FROM builds JOIN comparisons ON build_id = builds.id
         WHERE builds.sweep_id = $1 AND comparisons.id = coalesce($3, comparisons.id) AND finding IS NOT NULL",
    );
    let mut found: Vec<StoredComparison> =
        query.bind(sweep).bind(with_samples).bind(only).fetch_all(database).await?;
    // Sorting here lets the first rows be parsed while Postgres reads the rest.
    found.sort_by_cached_key(|each| (each.build_id, each.id));
    Ok(found)
}

/// As much of a result as the next phase depends on.
#[derive(sqlx::FromRow)]
pub struct ResultSummary {
    pub id: i64,
    #[sqlx(flatten)]
    pub cell: CellColumns,
    /// Only of a kernel that is searched.
    pub params: Option<Json<Point>>,
    #[sqlx(try_from = "String")]
    pub verdict: Verdict,
    pub spent_ns: Option<i64>,
    pub rounds: Option<i64>,
    pub next_look_ns: Option<i64>,
    /// The random part of the interval, where another look is wanted. Older agents do not give it.
    pub random: Option<f64>,
}

pub async fn summaries(
    database: &mut PgConnection,
    sweep: i64,
    searched: &[i32],
) -> Result<Vec<ResultSummary>> {
    let query = sqlx::query_as(
        "SELECT comparisons.id, builds.target, kernel, variant, point, CASE WHEN kernel = ANY($2) THEN params END AS params,
                verdict, spent_ns, rounds, next_look_ns,
                CASE WHEN next_look_ns IS NOT NULL THEN (finding #>> '{uncertainty,random}')::float8 END AS random
         FROM comparisons JOIN builds ON builds.id = build_id
         WHERE comparisons.sweep_id = $1 AND verdict IS NOT NULL ORDER BY build_id, comparisons.id",
    );
    Ok(query.bind(sweep).bind(searched).fetch_all(database).await?)
}
