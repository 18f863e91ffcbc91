//! Sees a local run through the death of its Postgres.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use payoff_coordinator::Coordinator;

use super::database::Database;
use super::disk;

const TICK: Duration = Duration::from_millis(250);
const ANSWER_TIME: Duration = Duration::from_secs(10);
/// How long Postgres may take to come back.
const PATIENCE: Duration = Duration::from_mins(1);

/// Ends only when waiting longer would not help.
pub async fn keep_up(database: &mut Database, coordinator: &Coordinator) -> Result<Infallible> {
    let mut away_since = None;
    loop {
        tokio::time::sleep(TICK).await;
        database.revive()?;
        let renewed = tokio::time::timeout(ANSWER_TIME, coordinator.renew_owner_lock()).await;
        let renewed = renewed.unwrap_or_else(|_| Err(anyhow!("Postgres does not answer")));
        let was_away = !matches!(renewed, Ok(false));
        if let Some(folder) = database.private_folder()
            && (disk::is_full(folder) || was_away && disk::is_nearly_full(folder))
        {
            return Err(disk::full_error(folder));
        }
        match renewed {
            Ok(_) => {
                away_since = None;
                if was_away {
                    tracing::warn!("Postgres had stopped, and is back; the run goes on");
                }
            }
            Err(error) if away_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE => {
                return Err(error.context("Postgres went away, and has not come back"));
            }
            Err(_) => {}
        }
    }
}
