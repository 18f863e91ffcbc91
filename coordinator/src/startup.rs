//! Opens the database, and makes a coordinator of it.

use std::sync::Arc;

use anyhow::Result;
use sqlx::Connection;
use sqlx::postgres::PgConnectOptions;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use crate::coordinator::{Coordinator, Settings};
use crate::memory::changes::Changes;
use crate::memory::counters::Counters;
use crate::memory::fleet::FleetCache;
use crate::memory::plans::PlanCache;
use crate::memory::tokens::TokenCache;
use crate::store::{database, locks};

impl Coordinator {
    pub async fn connect(options: PgConnectOptions, settings: Settings) -> Result<Arc<Self>> {
        let mut connection = database::connect(&options).await?;
        let pool = database::pool(options, settings.owner.is_none());
        let queue = database::migrate(&mut connection, &pool).await?;
        locks::lock_owner(&mut connection, settings.owner.as_deref()).await?;
        let coordinator = Self {
            settings,
            pool,
            queue,
            plans: PlanCache::default(),
            offers: Arc::default(),
            fleet: FleetCache::default(),
            tokens: TokenCache::default(),
            counters: Counters::default(),
            owner_lock: Mutex::new(connection),
            unsent_leases: Mutex::default(),
            changes: Changes::default(),
            tracking: Mutex::new(()),
            advanced: watch::Sender::new(()),
            ended: watch::Sender::new(()),
            stopping: CancellationToken::new(),
        };
        coordinator.interrupt_orphans().await?;
        Ok(Arc::new(coordinator))
    }

    /// Takes the owner's lock again if it was lost with its connection, and says whether it was.
    pub async fn renew_owner_lock(&self) -> Result<bool> {
        let mut held = self.owner_lock.lock().await;
        if held.ping().await.is_ok() {
            return Ok(false);
        }
        let mut connection = database::connect(&self.pool.connect_options()).await?;
        locks::lock_owner(&mut connection, self.settings.owner.as_deref()).await?;
        *held = connection;
        Ok(true)
    }
}
