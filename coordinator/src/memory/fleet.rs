use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use sqlx::PgPool;
use tokio::sync::Mutex;

use crate::store::agents;
use crate::types::agent::Fleet;

const FRESH_FOR: Duration = Duration::from_millis(500);

/// The fleet, and when it was read.
#[derive(Default)]
pub struct FleetCache(Mutex<(Option<Instant>, Fleet)>);

impl FleetCache {
    pub async fn invalidate(&self) {
        self.0.lock().await.0 = None;
    }

    /// The same allocation for as long as nobody comes or goes.
    pub async fn get(&self, pool: &PgPool, owner: Option<&str>) -> Result<Fleet> {
        let mut cached = self.0.lock().await;
        let (read, fleet) = &mut *cached;
        if read.is_none_or(|read| read.elapsed() > FRESH_FOR) {
            let ids = agents::available(pool, owner).await?;
            if !fleet.iter().map(|agent| &agent.id).eq(&ids) {
                let mut known: HashMap<_, _> = fleet.iter().map(|agent| (agent.id, agent.clone())).collect();
                let new: Vec<_> = ids.iter().copied().filter(|id| !known.contains_key(id)).collect();
                let joined = agents::by_ids(pool, &new).await?;
                known.extend(joined.into_iter().map(|agent| (agent.id, Arc::new(agent))));
                *fleet = ids.iter().filter_map(|id| known.remove(id)).collect();
            }
            *read = Some(Instant::now());
        }
        Ok(fleet.clone())
    }
}
