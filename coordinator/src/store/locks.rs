//! Postgres's advisory locks. Each kind of name is hashed with a seed of its own.

use anyhow::Result;
use sqlx::{PgConnection, PgPool};

/// Taken while the schemas are brought up to date.
const MIGRATION_LOCK: i64 = 0x7061_796f_6666;

pub async fn lock_migrations(connection: &mut PgConnection) -> Result<()> {
    sqlx::query("SELECT pg_advisory_lock($1)").bind(MIGRATION_LOCK).execute(connection).await?;
    Ok(())
}

pub async fn unlock_migrations(connection: &mut PgConnection) -> Result<()> {
    sqlx::query("SELECT pg_advisory_unlock($1)").bind(MIGRATION_LOCK).execute(connection).await?;
    Ok(())
}

/// Held until the connection closes. With no owner, nothing is locked.
pub async fn lock_owner(connection: &mut PgConnection, owner: Option<&str>) -> Result<()> {
    sqlx::query("SELECT pg_advisory_lock(hashtextextended($1, 0))").bind(owner).execute(connection).await?;
    Ok(())
}

/// The running sweeps whose owner's lock is free.
pub async fn orphaned_sweeps(pool: &PgPool) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM sweeps
         WHERE state = 'running' AND owner IS NOT NULL AND pg_try_advisory_xact_lock(hashtextextended(owner, 0))",
    );
    Ok(query.fetch_all(pool).await?)
}

/// Held until the transaction ends.
pub async fn lock_series(database: &mut PgConnection, series: &str) -> Result<()> {
    sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))")
        .bind(series)
        .execute(database)
        .await?;
    Ok(())
}

/// Held until the transaction ends.
pub async fn lock_imports(database: &mut PgConnection) -> Result<()> {
    sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('import', 2))").execute(database).await?;
    Ok(())
}
