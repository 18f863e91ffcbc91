use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use payoff_model::origin::Origin;
use sqlx::PgConnection;
use tokio::sync::Mutex;

use crate::store::sweeps;

/// The origins used last, each with its plan. A stored one never changes.
#[derive(Default)]
pub struct PlanCache(Mutex<VecDeque<(i64, Arc<Origin>)>>);

impl PlanCache {
    const MOST: usize = 256;

    pub async fn get(&self, database: &mut PgConnection, sweep: i64) -> Result<Arc<Origin>> {
        if let Some((_, plan)) = self.0.lock().await.iter().find(|(id, _)| *id == sweep) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(sweeps::origin(database, sweep).await?);
        let mut recent = self.0.lock().await;
        recent.push_front((sweep, plan.clone()));
        recent.truncate(Self::MOST);
        Ok(plan)
    }
}
