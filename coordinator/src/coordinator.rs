//! The coordinator's settings and state. Its methods are in the modules that they belong to.

use std::sync::Arc;
use std::time::Duration;

use sqlx::{PgConnection, PgPool};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use crate::memory::changes::Changes;
use crate::memory::counters::Counters;
use crate::memory::fleet::FleetCache;
use crate::memory::offers::Offers;
use crate::memory::plans::PlanCache;
use crate::memory::tokens::TokenCache;
use crate::store::queue::Queue;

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
    pub(crate) settings: Settings,
    pub(crate) pool: PgPool,
    pub(crate) queue: Queue,
    pub(crate) plans: PlanCache,
    pub(crate) offers: Arc<Offers>,
    pub(crate) fleet: FleetCache,
    pub(crate) tokens: TokenCache,
    pub(crate) counters: Counters,
    /// Holds the lock by which others know that the owner is alive.
    pub(crate) owner_lock: Mutex<PgConnection>,
    /// The tokens of leases that no agent was sent, though their commit may have gone through.
    pub(crate) unsent_leases: Mutex<Vec<String>>,
    pub(crate) changes: Changes,
    pub(crate) tracking: Mutex<()>,
    /// Ticks when the scheduler has looked at a sweep, which it does after each job.
    pub(crate) advanced: watch::Sender<()>,
    /// Ticks when a sweep ends.
    pub(crate) ended: watch::Sender<()>,
    pub(crate) stopping: CancellationToken,
}
