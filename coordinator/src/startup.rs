//! Opens the database, and makes a coordinator of it.

use std::sync::Arc;

use anyhow::Result;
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
            _owner_lock: Mutex::new(connection),
            changes: Changes::default(),
            tracking: Mutex::new(()),
            ended: watch::Sender::new(()),
            stopping: CancellationToken::new(),
        };
        coordinator.interrupt_orphans().await?;
        Ok(Arc::new(coordinator))
    }
}
