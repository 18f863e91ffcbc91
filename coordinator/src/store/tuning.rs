//! What a variant with parameters needs: comparisons that share one run, and the value that was picked.

use anyhow::Result;
use sqlx::PgConnection;

/// A build's waiting comparisons are not run if one of these `variants` has the same code and is.
pub async fn share_runs(database: &mut PgConnection, build: i64, variants: &[i32]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE comparisons AS own SET state = 'done', same_as = run.id
         FROM builds AS own_build
         JOIN builds AS twin ON (twin.sweep_id, twin.target, twin.kernel, twin.point)
                              = (own_build.sweep_id, own_build.target, own_build.kernel, own_build.point)
         JOIN comparisons AS run ON run.build_id = twin.id
         WHERE own_build.id = $1 AND own.build_id = $1 AND own.state = 'waiting' AND own.finding IS NULL
           AND twin.variant = ANY($2) AND twin.id <> $1
           AND twin.outcome->'built'->>'code_hash' = own_build.outcome->'built'->>'code_hash'
           AND twin.outcome->'built'->>'driver_hash' = own_build.outcome->'built'->>'driver_hash'
           AND run.params::text = own.params::text AND run.state <> 'waiting' AND run.same_as IS NULL",
    );
    query.bind(build).bind(variants).execute(database).await?;
    Ok(())
}

/// Gives each comparison that was not run the result of the one that was.
pub async fn copy_shared_results(database: &mut PgConnection, sweep: i64) -> Result<()> {
    let query = sqlx::query(
        "UPDATE comparisons AS own SET verdict = run.verdict, finding = run.finding, machine_id = run.machine_id
         FROM comparisons AS run WHERE own.sweep_id = $1 AND run.id = own.same_as",
    );
    query.bind(sweep).execute(database).await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct StoredPick {
    pub target: i32,
    pub variant: i32,
    pub first_speedup: f64,
}

pub async fn picks(database: &mut PgConnection, sweep: i64) -> Result<Vec<StoredPick>> {
    let query = sqlx::query_as(
        "SELECT target, variant, first_speedup FROM picks WHERE sweep_id = $1 ORDER BY target, variant",
    );
    Ok(query.bind(sweep).fetch_all(database).await?)
}

/// Also discards the samples that the pick rests on, which lean its way, and readies those comparisons again.
pub async fn add_pick(database: &mut PgConnection, sweep: i64, pick: &StoredPick) -> Result<()> {
    let query = sqlx::query(
        "WITH picked AS (INSERT INTO picks VALUES ($1, $2, $3, $4)),
         afresh AS (
             UPDATE comparisons
             SET state = 'ready', verdict = NULL, finding = NULL, machine_id = NULL,
                 allowance_ns = NULL, spent_ns = NULL, rounds = NULL, next_look_ns = NULL
             WHERE rounds IS NOT NULL AND id IN (
                 SELECT coalesce(same_as, own.id) FROM comparisons AS own JOIN builds ON builds.id = build_id
                 WHERE (builds.sweep_id, builds.target, variant) = ($1, $2, $3))
             RETURNING id)
         DELETE FROM samples WHERE comparison_id IN (SELECT id FROM afresh)",
    );
    query.bind(sweep).bind(pick.target).bind(pick.variant).bind(pick.first_speedup).execute(database).await?;
    Ok(())
}
