use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use sqlx::PgPool;
use tokio::sync::Mutex;

use crate::store::tokens::{self, LiveToken};

/// A revoked token works for at most this long.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

type ByHash = HashMap<String, Arc<LiveToken>>;

/// Every live token, so that a thousand agents cost one query a second.
#[derive(Default)]
pub struct TokenCache(Mutex<Option<(Instant, ByHash)>>);

impl TokenCache {
    pub async fn get(&self, pool: &PgPool, hash: &str) -> Result<Option<Arc<LiveToken>>> {
        let mut known = self.0.lock().await;
        if known.as_ref().is_none_or(|(read, _)| read.elapsed() > TRUSTED_FOR) {
            let (read, live) = (Instant::now(), tokens::live(pool, None).await?);
            *known = Some((read, live.into_iter().map(|each| (each.hash.clone(), Arc::new(each))).collect()));
        }
        let token = known.as_ref().and_then(|(_, live)| live.get(hash).cloned());
        drop(known);
        match token {
            Some(token) => Ok(Some(token)),
            // It may have been made a moment ago.
            None => Ok(tokens::live(pool, Some(hash)).await?.pop().map(Arc::new)),
        }
    }
}
