use anyhow::Result;
use payoff_model::change::Change;
use payoff_proto::document;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::cells::CellColumns;

pub async fn exists(database: &mut PgConnection, build: i64) -> Result<bool> {
    let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM changes WHERE build_id = $1)");
    Ok(query.bind(build).fetch_one(database).await?)
}

pub async fn insert(database: &mut PgConnection, build: i64, change: &Change) -> Result<()> {
    let query = sqlx::query("INSERT INTO changes VALUES ($1, $2::json)");
    query.bind(build).bind(document::encode(change)).execute(database).await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct StoredChange {
    #[sqlx(flatten)]
    pub cell: CellColumns,
    pub change: Json<Change>,
}

/// All of a sweep's, or only that of one comparison's build.
pub async fn of_sweep(
    database: &mut PgConnection,
    sweep: i64,
    only: Option<i64>,
) -> Result<Vec<StoredChange>> {
    let query = sqlx::query_as(
        "SELECT target, kernel, variant, point, change FROM changes JOIN builds ON id = build_id
         WHERE sweep_id = $1 AND ($2::bigint IS NULL OR build_id = (SELECT build_id FROM comparisons WHERE id = $2))
         ORDER BY build_id",
    );
    Ok(query.bind(sweep).bind(only).fetch_all(database).await?)
}
