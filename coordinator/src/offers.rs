//! What the queue last held, so that idle agents wait in memory and not on Postgres.

use std::sync::Arc;

use anyhow::Result;
use sqlx::PgPool;
use tokio::sync::watch;

/// The needs of each kind of unclaimed job.
pub type Snapshot = Arc<Vec<Vec<String>>>;

#[derive(Default)]
pub struct Offers(watch::Sender<Snapshot>);

fn suits(needs: &[String], abilities: &[String]) -> bool {
    needs.iter().all(|need| abilities.contains(need))
}

impl Offers {
    pub async fn refresh(&self, pool: &PgPool) -> Result<()> {
        let needs =
            sqlx::query_scalar("SELECT DISTINCT needs FROM jobs WHERE token IS NULL").fetch_all(pool).await?;
        self.0.send_replace(Arc::new(needs));
        Ok(())
    }

    pub fn suiting(&self, abilities: &[String]) -> Option<Snapshot> {
        let snapshot = self.0.borrow().clone();
        snapshot.iter().any(|needs| suits(needs, abilities)).then_some(snapshot)
    }

    pub async fn wait_for(&self, abilities: &[String]) {
        let _ = self
            .0
            .subscribe()
            .wait_for(|snapshot| snapshot.iter().any(|needs| suits(needs, abilities)))
            .await;
    }

    /// An agent found nothing, so the others like it need not look, unless there is news since `seen`.
    pub fn withdraw(&self, seen: &Snapshot, abilities: &[String]) {
        self.0.send_if_modified(|snapshot| {
            if Arc::ptr_eq(snapshot, seen) {
                *snapshot = Arc::new(seen.iter().filter(|needs| !suits(needs, abilities)).cloned().collect());
            }
            false
        });
    }
}
