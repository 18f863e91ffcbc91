use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use tokio::sync::Notify;

/// The sweeps that something has happened to.
#[derive(Default)]
pub struct Changes {
    sweeps: Mutex<BTreeSet<i64>>,
    wake: Notify,
}

impl Changes {
    pub fn note(&self, sweep: i64) {
        self.sweeps.lock().unwrap_or_else(PoisonError::into_inner).insert(sweep);
        self.wake.notify_one();
    }

    /// Ready once a sweep has been noted.
    pub async fn noted(&self) {
        self.wake.notified().await;
    }

    pub fn take(&self) -> BTreeSet<i64> {
        std::mem::take(&mut self.sweeps.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
