use anyhow::Result;
use payoff_model::build::BuildOutcome;
use payoff_model::sweep::Cell;
use payoff_proto::document;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::artifacts;
use super::cells::{CellColumns, cell_arrays};

pub async fn insert(database: &mut PgConnection, sweep: i64, cells: &[Cell]) -> Result<()> {
    let [targets, kernels, variants, points] = cell_arrays(cells);
    sqlx::query(
        "INSERT INTO builds (sweep_id, target, kernel, variant, point) SELECT $1, * FROM unnest($2, $3, $4, $5)",
    )
    .bind(sweep)
    .bind(targets)
    .bind(kernels)
    .bind(variants).bind(points)
    .execute(database)
    .await?;
    Ok(())
}

pub async fn cell(database: &mut PgConnection, build: i64) -> Result<Cell> {
    let query =
        sqlx::query_as::<_, CellColumns>("SELECT target, kernel, variant, point FROM builds WHERE id = $1");
    Ok(query.bind(build).fetch_one(database).await?.into())
}

pub async fn any_open(database: &mut PgConnection, sweep: i64) -> Result<bool> {
    let query =
        sqlx::query_scalar("SELECT EXISTS (SELECT FROM builds WHERE sweep_id = $1 AND state <> 'done')");
    Ok(query.bind(sweep).fetch_one(database).await?)
}

pub async fn count_open(database: &mut PgConnection, sweep: i64) -> Result<u64> {
    let query =
        sqlx::query_scalar::<_, i64>("SELECT count(*) FROM builds WHERE sweep_id = $1 AND state <> 'done'");
    Ok(query.bind(sweep).fetch_one(database).await?.cast_unsigned())
}

/// Also counts a variant's build that was done just now, and has yet to be set against its baseline's.
pub async fn any_unsettled(database: &mut PgConnection, sweep: i64) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT FROM builds WHERE sweep_id = $1 AND (state <> 'done' OR variant > 0 AND NOT released))",
    );
    Ok(query.bind(sweep).fetch_one(database).await?)
}

/// Marks up to `most` ready builds for these targets as queued, and returns each with its lost attempts.
pub async fn take_ready(
    database: &mut PgConnection,
    sweep: i64,
    targets: &[i32],
    most: i64,
) -> Result<Vec<(i64, i32)>> {
    let query = sqlx::query_as(
        "WITH taken AS (
             UPDATE builds SET state = 'queued' WHERE id = ANY(ARRAY(
                 SELECT id FROM builds WHERE sweep_id = $1 AND state = 'ready' AND target = ANY($2) ORDER BY id LIMIT $3))
             RETURNING id, attempts)
         SELECT * FROM taken ORDER BY id",
    );
    Ok(query.bind(sweep).bind(targets).bind(most).fetch_all(database).await?)
}

/// A build that is made again, to replace a damaged artifact, keeps its first outcome if it fails.
pub async fn finish(
    database: &mut PgConnection,
    build: i64,
    outcome: &BuildOutcome,
    machine: Option<i64>,
) -> Result<()> {
    let hashes = match outcome {
        BuildOutcome::Built(built) => built.artifact_hashes().collect(),
        BuildOutcome::Failed(_) => Vec::new(),
    };
    let query = sqlx::query_scalar(
        "UPDATE builds SET state = 'done', machine_id = coalesce($3, machine_id),
                           outcome = CASE WHEN $4 THEN coalesce(outcome, $2::json) ELSE $2::json END
         WHERE id = $1 RETURNING sweep_id",
    );
    let query = query.bind(build).bind(document::encode(outcome)).bind(machine).bind(hashes.is_empty());
    let sweep = query.fetch_one(&mut *database).await?;
    artifacts::refer(database, sweep, &hashes).await
}

/// Makes a build ready again, and returns how many of its attempts have been lost.
pub async fn give_back(database: &mut PgConnection, build: i64, blame: i32) -> Result<i32> {
    let query = sqlx::query_scalar(
        "UPDATE builds SET state = 'ready', attempts = attempts + $2 WHERE id = $1 RETURNING attempts",
    );
    Ok(query.bind(build).bind(blame).fetch_one(database).await?)
}

/// Builds a bundle again. The comparisons that need it wait meanwhile.
pub async fn redo_those_that_made(database: &mut PgConnection, sweep: i64, bundle: &str) -> Result<()> {
    sqlx::query(
        "WITH maker AS (
             SELECT id, target, kernel FROM builds
             WHERE sweep_id = $1 AND $2 IN (outcome->'built'->'executables'->>'bundle',
                 outcome->'built'->'probed'->'baseline'->>'bundle', outcome->'built'->'probed'->'variant'->>'bundle')),
         held AS (
             UPDATE builds SET released = FALSE,
                 state = CASE WHEN state = 'done' AND id IN (SELECT id FROM maker) THEN 'ready' ELSE state END
             WHERE sweep_id = $1 AND (target, kernel) IN (SELECT target, kernel FROM maker) RETURNING id)
         UPDATE comparisons SET state = 'waiting' WHERE state = 'ready' AND build_id IN (SELECT id FROM held)",
    )
    .bind(sweep)
    .bind(bundle)
    .execute(database)
    .await?;
    Ok(())
}

/// A sweep that has ended has no jobs, so what it had queued is made ready again.
pub async fn reopen(
    database: &mut PgConnection,
    sweep: i64,
    can_rebuild: bool,
    is_running: bool,
) -> Result<()> {
    sqlx::query(
        "UPDATE builds SET state = 'ready', attempts = 0, outcome = CASE WHEN outcome->'built' IS NOT NULL THEN outcome END
         WHERE sweep_id = $1 AND ($2 AND outcome->'failed' IS NOT NULL OR NOT $3 AND state = 'queued')",
    )
    .bind(sweep)
    .bind(can_rebuild)
    .bind(is_running)
    .execute(&mut *database)
    .await?;
    sqlx::query("UPDATE builds SET released = FALSE WHERE sweep_id = $1")
        .bind(sweep)
        .execute(database)
        .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct Released {
    pub id: i64,
    /// Its place among the sweep's variants.
    pub place: i32,
    pub baseline: Json<BuildOutcome>,
    pub variant: Json<BuildOutcome>,
}

/// The variants' builds that, with their baselines, are done and still have comparisons waiting.
pub async fn release(database: &mut PgConnection, sweep: i64) -> Result<Vec<Released>> {
    let query = sqlx::query_as(
        "UPDATE builds AS variant_build SET released = TRUE FROM builds AS base
         WHERE variant_build.sweep_id = $1 AND variant_build.variant > 0
           AND variant_build.state = 'done' AND NOT variant_build.released
           AND (base.sweep_id, base.target, base.kernel, base.variant, base.point)
             = ($1, variant_build.target, variant_build.kernel, 0, variant_build.point)
           AND base.state = 'done'
         RETURNING variant_build.id, variant_build.variant AS place, base.outcome AS baseline, variant_build.outcome AS variant",
    );
    Ok(query.bind(sweep).fetch_all(database).await?)
}

#[derive(sqlx::FromRow)]
pub struct Finished {
    #[sqlx(flatten)]
    pub cell: CellColumns,
    pub outcome: Json<BuildOutcome>,
}

pub async fn finished(database: &mut PgConnection, sweep: i64) -> Result<Vec<Finished>> {
    let query = sqlx::query_as(
        "SELECT target, kernel, variant, point, outcome FROM builds WHERE sweep_id = $1 AND outcome IS NOT NULL ORDER BY id",
    );
    Ok(query.bind(sweep).fetch_all(database).await?)
}

/// By running sweep, the open builds that only an agent which has gone could make.
pub async fn abandoned(pool: &PgPool) -> Result<Vec<(i64, Vec<i64>)>> {
    let query = sqlx::query_as(
        "SELECT sweeps.id, array_agg(builds.id) FROM sweeps JOIN builds ON sweep_id = sweeps.id
         WHERE sweeps.state = 'running' AND owner IS NULL AND builder IS NOT NULL AND builds.state <> 'done'
           AND NOT EXISTS (SELECT FROM agents WHERE session = builder AND present_until > now())
         GROUP BY 1",
    );
    Ok(query.fetch_all(pool).await?)
}
