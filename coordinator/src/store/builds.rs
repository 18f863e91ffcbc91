use anyhow::Result;
use payoff_model::build::BuildOutcome;
use payoff_model::plan::Cell;
use payoff_proto::document;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::{CellColumns, cell_arrays};

pub async fn insert(database: &mut PgConnection, sweep: i64, cells: &[Cell]) -> Result<()> {
    let [targets, kernels, variants] = cell_arrays(cells);
    sqlx::query(
        "INSERT INTO builds (sweep_id, target, kernel, variant) SELECT $1, * FROM unnest($2, $3, $4)",
    )
    .bind(sweep)
    .bind(targets)
    .bind(kernels)
    .bind(variants)
    .execute(database)
    .await?;
    Ok(())
}

pub async fn cell(database: &mut PgConnection, build: i64) -> Result<Cell> {
    let query = sqlx::query_as::<_, CellColumns>("SELECT target, kernel, variant FROM builds WHERE id = $1");
    Ok(query.bind(build).fetch_one(database).await?.into())
}

/// Marks up to `most` ready builds as queued, and returns them.
pub async fn take_ready(database: &mut PgConnection, sweep: i64, most: i64) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "WITH taken AS (
             UPDATE builds SET state = 'queued'
             WHERE id IN (SELECT id FROM builds WHERE sweep_id = $1 AND state = 'ready' ORDER BY id LIMIT $2)
             RETURNING id)
         SELECT id FROM taken ORDER BY id",
    );
    Ok(query.bind(sweep).bind(most).fetch_all(database).await?)
}

pub async fn finish(
    database: &mut PgConnection,
    build: i64,
    outcome: &BuildOutcome,
    machine: Option<i64>,
) -> Result<()> {
    let query =
        sqlx::query("UPDATE builds SET state = 'done', outcome = $2::json, machine_id = $3 WHERE id = $1");
    query.bind(build).bind(document::encode(outcome)).bind(machine).execute(database).await?;
    Ok(())
}

/// Makes a build ready again, and returns how many of its attempts have been lost.
pub async fn give_back(database: &mut PgConnection, build: i64) -> Result<i32> {
    let query = sqlx::query_scalar(
        "UPDATE builds SET state = 'ready', attempts = attempts + 1 WHERE id = $1 RETURNING attempts",
    );
    Ok(query.bind(build).fetch_one(database).await?)
}

#[derive(sqlx::FromRow)]
pub struct Released {
    pub id: i64,
    pub baseline: Json<BuildOutcome>,
    pub variant: Json<BuildOutcome>,
}

/// The variants' builds that, with their baselines, are done and still have comparisons waiting.
pub async fn release(database: &mut PgConnection, sweep: i64) -> Result<Vec<Released>> {
    let query = sqlx::query_as(
        "UPDATE builds AS rival SET released = TRUE FROM builds AS base
         WHERE rival.sweep_id = $1 AND rival.variant > 0 AND rival.state = 'done' AND NOT rival.released
           AND (base.sweep_id, base.target, base.kernel, base.variant) = ($1, rival.target, rival.kernel, 0)
           AND base.state = 'done'
         RETURNING rival.id, base.outcome AS baseline, rival.outcome AS variant",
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
        "SELECT target, kernel, variant, outcome FROM builds WHERE sweep_id = $1 AND state = 'done' ORDER BY id",
    );
    Ok(query.bind(sweep).fetch_all(database).await?)
}
