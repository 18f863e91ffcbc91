//! The coordinator: expands sweeps into jobs, hands them to agents, and records the results.
//!
//! All its state is in Postgres. What it holds in memory only saves queries.

mod leases;
mod next_phase;
mod offers;
mod queue;
mod report;
mod scheduler;
mod service;
mod store;
mod sweeps;

use std::sync::Arc;

use anyhow::{Context, Result};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool};
use tokio::sync::{Mutex, Notify, watch};

use self::offers::Offers;
use self::queue::Queue;
use self::sweeps::Plans;

/// Taken while the schemas are brought up to date.
const MIGRATION_LOCK: i64 = 0x7061_796f_6666;

pub struct Coordinator {
    pool: PgPool,
    queue: Queue,
    plans: Plans,
    offers: Offers,
    /// The session of the `payoff run` that this coordinator lives in.
    owner: Option<String>,
    /// Holds the lock by which others know that `owner` is alive.
    _presence: Mutex<PgConnection>,
    /// Something happened that may let a sweep move on.
    changed: Notify,
    /// Ticks when a sweep ends.
    ended: watch::Sender<()>,
}

impl Coordinator {
    /// With an `owner`, it schedules only the sweeps submitted through it, on that session's agent.
    pub async fn connect(database: PgConnectOptions, owner: Option<String>) -> Result<Arc<Self>> {
        let mut presence =
            PgConnection::connect_with(&database).await.context("cannot connect to Postgres")?;
        let pool =
            PgPoolOptions::new().max_connections(8).test_before_acquire(false).connect_lazy_with(database);

        sqlx::query("SELECT pg_advisory_lock($1)").bind(MIGRATION_LOCK).execute(&mut presence).await?;
        sqlx::migrate!("../migrations")
            .run(&mut presence)
            .await
            .context("cannot bring the database up to date")?;
        let queue = Queue::open(&pool).await?;
        sqlx::query("SELECT pg_advisory_unlock($1)").bind(MIGRATION_LOCK).execute(&mut presence).await?;

        sqlx::query("SELECT pg_advisory_lock(hashtextextended($1, 0))")
            .bind(&owner)
            .execute(&mut presence)
            .await?;
        let coordinator = Self {
            pool,
            queue,
            plans: Plans::default(),
            offers: Offers::default(),
            owner,
            _presence: Mutex::new(presence),
            changed: Notify::new(),
            ended: watch::Sender::new(()),
        };
        coordinator.interrupt_orphans().await?;
        Ok(Arc::new(coordinator))
    }
}
