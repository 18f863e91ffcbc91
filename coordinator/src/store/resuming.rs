use anyhow::Result;
use payoff_model::origin::Origin;
use payoff_proto::document;
use sqlx::{PgConnection, PgPool};

/// A `payoff run` that was interrupted.
#[derive(sqlx::FromRow)]
pub struct Interrupted {
    pub sweep: i64,
    /// Otherwise it has only the same name and folder.
    pub has_same_plan: bool,
}

/// The newest `payoff run` of this plan, or else of its name and folder, if that run was interrupted.
pub async fn interrupted(pool: &PgPool, origin: &Origin) -> Result<Option<Interrupted>> {
    let query = sqlx::query_as(
        "SELECT sweep, has_same_plan FROM (
             SELECT id AS sweep, state, plan::text = $2 AS has_same_plan FROM sweeps
             WHERE name = $1 AND owner IS NOT NULL AND tops_up IS NULL AND plan->'bisects' IS NULL
               AND plan->>'folder' = $2::json->>'folder'
             ORDER BY has_same_plan DESC, id DESC LIMIT 1) AS newest
         WHERE state = 'interrupted'",
    );
    Ok(query.bind(origin.name()).bind(document::encode(origin)).fetch_optional(pool).await?)
}

/// Gives an interrupted sweep to another `payoff run`. False if a third has taken it.
pub async fn take_over(database: &mut PgConnection, sweep: i64, owner: &str) -> Result<bool> {
    let query = sqlx::query(
        "UPDATE sweeps SET owner = $2, builder = $2, bindings = '{}', resumed = now()
         WHERE id = $1 AND state = 'interrupted' AND owner IS NOT NULL",
    );
    Ok(query.bind(sweep).bind(owner).execute(database).await?.rows_affected() > 0)
}
