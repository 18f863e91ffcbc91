//! Starts and stops sweeps.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use payoff_model::plan::Plan;
use payoff_model::report::State;
use payoff_proto::document;
use sqlx::PgConnection;
use sqlx::types::Json;
use tokio::sync::Mutex;

use crate::Coordinator;
use crate::queue::Queue;
use crate::store::{builds, comparisons};

/// The plans used last. A stored plan never changes.
#[derive(Default)]
pub struct Plans(Mutex<VecDeque<(i64, Arc<Plan>)>>);

impl Plans {
    const MOST: usize = 256;

    pub async fn get(&self, database: &mut PgConnection, sweep: i64) -> Result<Arc<Plan>> {
        if let Some((_, plan)) = self.0.lock().await.iter().find(|(id, _)| *id == sweep) {
            return Ok(plan.clone());
        }
        let Json(plan): Json<Plan> = sqlx::query_scalar("SELECT plan FROM sweeps WHERE id = $1")
            .bind(sweep)
            .fetch_one(database)
            .await?;
        let plan = Arc::new(plan);
        let mut recent = self.0.lock().await;
        recent.push_front((sweep, plan.clone()));
        recent.truncate(Self::MOST);
        Ok(plan)
    }
}

/// Ends a running sweep and takes its jobs out of the queue.
pub async fn end(database: &mut PgConnection, sweep: i64, state: State) -> Result<()> {
    sqlx::query("UPDATE sweeps SET state = $2, ended = now() WHERE id = $1 AND state = 'running'")
        .bind(sweep)
        .bind(state.as_str())
        .execute(&mut *database)
        .await?;
    let jobs = sqlx::query_scalar("DELETE FROM jobs WHERE sweep_id = $1 RETURNING queue_id").bind(sweep);
    for job in jobs.fetch_all(&mut *database).await? {
        Queue::remove(database, job).await?;
    }
    Ok(())
}

impl Coordinator {
    pub(crate) async fn submit(&self, plan: &Plan, builder: Option<&str>) -> Result<i64> {
        let mut transaction = self.pool.begin().await?;
        let sweep = sqlx::query_scalar(
            "INSERT INTO sweeps (name, plan, owner, builder) VALUES ($1, $2::json, $3, $4) RETURNING id",
        )
        .bind(&plan.sweep.name)
        .bind(document::encode(plan))
        .bind(&self.owner)
        .bind(builder)
        .fetch_one(&mut *transaction)
        .await?;
        builds::insert(&mut transaction, sweep, &plan.sweep.cells()).await?;
        comparisons::insert(&mut transaction, sweep, &plan.sweep.first_comparisons()).await?;
        transaction.commit().await?;
        self.changed.notify_one();
        Ok(sweep)
    }

    pub(crate) async fn interrupt(&self, sweep: i64) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        end(&mut transaction, sweep, State::Interrupted).await?;
        transaction.commit().await?;
        self.ended.send_replace(());
        Ok(())
    }

    /// A `payoff run` holds a lock while it lives. A sweep whose owner's lock is free was killed.
    pub(crate) async fn interrupt_orphans(&self) -> Result<()> {
        let orphans = sqlx::query_scalar(
            "SELECT id FROM sweeps
             WHERE state = 'running' AND owner IS NOT NULL AND pg_try_advisory_xact_lock(hashtextextended(owner, 0))",
        );
        for sweep in orphans.fetch_all(&self.pool).await? {
            self.interrupt(sweep).await?;
        }
        Ok(())
    }
}
