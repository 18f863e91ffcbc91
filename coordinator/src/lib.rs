//! The coordinator: expands sweeps into jobs, hands them to agents, and records the results.
//!
//! All its state is in Postgres. What it holds in memory only saves queries.

pub mod access;
mod feed;
mod fleet;
pub mod history;
mod importing;
mod leases;
pub mod listing;
mod metrics;
mod next_phase;
mod offers;
mod queue;
mod recovery;
mod report;
mod results;
mod routing;
mod scheduler;
pub mod server;
mod service;
mod shares;
mod store;
mod sweeps;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use self::access::KnownTokens;
use self::fleet::Roster;
use self::metrics::Metrics;
use self::offers::Offers;
use self::queue::Queue;
use self::scheduler::Changes;
pub use self::service::is_passing;
pub use self::store::tokens::TokenRecord;
use self::sweeps::Plans;

/// Taken while the schemas are brought up to date.
const MIGRATION_LOCK: i64 = 0x7061_796f_6666;

pub struct Settings {
    /// The session of the `payoff run` that this coordinator lives in. It then schedules only
    /// the sweeps submitted through it, on that session's agent.
    pub owner: Option<String>,
    /// How long an agent may be silent before its work goes elsewhere.
    pub lease: Duration,
    /// Work that is lost this often is set aside, as the likely cause.
    pub most_attempts: i32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { owner: None, lease: Duration::from_secs(30), most_attempts: 3 }
    }
}

pub struct Coordinator {
    settings: Settings,
    pool: PgPool,
    queue: Queue,
    plans: Plans,
    offers: Arc<Offers>,
    roster: Roster,
    tokens: KnownTokens,
    metrics: Metrics,
    /// Holds the lock by which others know that the owner is alive.
    _presence: Mutex<PgConnection>,
    changes: Changes,
    tracking: Mutex<()>,
    /// Ticks when a sweep ends.
    ended: watch::Sender<()>,
    stopping: CancellationToken,
}

fn pool(database: PgConnectOptions, is_shared: bool) -> PgPool {
    let options = PgPoolOptions::new().max_connections(8).test_before_acquire(false);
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

impl Coordinator {
    pub async fn connect(database: PgConnectOptions, settings: Settings) -> Result<Arc<Self>> {
        let mut presence =
            PgConnection::connect_with(&database).await.context("cannot connect to Postgres")?;
        let pool = pool(database, settings.owner.is_none());

        sqlx::query("SELECT pg_advisory_lock($1)").bind(MIGRATION_LOCK).execute(&mut presence).await?;
        sqlx::migrate!("../migrations")
            .run(&mut presence)
            .await
            .context("cannot bring the database up to date")?;
        let queue = Queue::open(&pool).await?;
        sqlx::query("SELECT pg_advisory_unlock($1)").bind(MIGRATION_LOCK).execute(&mut presence).await?;

        sqlx::query("SELECT pg_advisory_lock(hashtextextended($1, 0))")
            .bind(&settings.owner)
            .execute(&mut presence)
            .await?;
        let coordinator = Self {
            settings,
            pool,
            queue,
            plans: Plans::default(),
            offers: Arc::default(),
            roster: Roster::default(),
            tokens: KnownTokens::default(),
            metrics: Metrics::default(),
            _presence: Mutex::new(presence),
            changes: Changes::default(),
            tracking: Mutex::new(()),
            ended: watch::Sender::new(()),
            stopping: CancellationToken::new(),
        };
        coordinator.interrupt_orphans().await?;
        Ok(Arc::new(coordinator))
    }
}
