//! Opens the database and brings it up to date.

use std::time::Duration;

use anyhow::{Context, Result};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool, PgTransaction};

use super::locks;
use super::queue::Queue;

pub async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    PgConnection::connect_with(options).await.context("cannot connect to Postgres")
}

pub fn pool(database: PgConnectOptions, is_shared: bool) -> PgPool {
    // Each costs Postgres 20 ms to start, and one `payoff run` has little for them to do.
    let options =
        PgPoolOptions::new().max_connections(if is_shared { 8 } else { 3 }).test_before_acquire(false);
    let options = options.acquire_timeout(Duration::from_secs(10)).after_connect(move |connection, _| {
        Box::pin(async move {
            // A coordinator that freezes must not keep another out of the rows that it has locked.
            if is_shared {
                sqlx::query("SET idle_in_transaction_session_timeout = '1min'").execute(connection).await?;
            }
            Ok(())
        })
    });
    options.connect_lazy_with(database)
}

/// Brings our schema and the queue's up to date, and returns the queue.
pub async fn migrate(connection: &mut PgConnection, pool: &PgPool) -> Result<Queue> {
    locks::lock_migrations(connection).await?;
    sqlx::migrate!("../migrations")
        .run(&mut *connection)
        .await
        .context("cannot bring the database up to date")?;
    let queue = Queue::open(pool).await?;
    locks::unlock_migrations(connection).await?;
    Ok(queue)
}

/// Whether payoff has never used this database. Asking does not change that.
pub async fn is_unused_database(options: &PgConnectOptions) -> Result<bool> {
    let mut connection = connect(options).await?;
    Ok(sqlx::query_scalar("SELECT to_regclass('sweeps') IS NULL").fetch_one(&mut connection).await?)
}

pub struct Holdings {
    pub has_sweeps: bool,
    pub has_tokens: bool,
}

/// Of a database that payoff has used. Asking does not bring it up to date.
pub async fn database_holdings(options: &PgConnectOptions) -> Result<Holdings> {
    let query = sqlx::query_as("SELECT EXISTS (SELECT FROM sweeps), EXISTS (SELECT FROM tokens)");
    let (has_sweeps, has_tokens) = query.fetch_one(&mut connect(options).await?).await?;
    Ok(Holdings { has_sweeps, has_tokens })
}

pub async fn ping(pool: &PgPool) -> Result<()> {
    sqlx::query("SELECT 1").execute(pool).await?;
    Ok(())
}

/// A transaction whose reads all see the same moment.
pub async fn begin_snapshot(pool: &PgPool) -> Result<PgTransaction<'static>> {
    Ok(pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?)
}
