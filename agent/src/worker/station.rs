//! What the workers of one machine share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::RwLock;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::cache::Cache;
use crate::machine::lock::MachineLock;
use crate::sandbox::Sandbox;
use crate::task::{Parcel, Task, Workshop};

const TRIM_INTERVAL: Duration = Duration::from_secs(10);

pub enum Performer {
    InProcess(Workshop),
    Sandboxed(Sandbox),
}

pub struct Station {
    pub cache: Cache,
    pub performer: Performer,
    /// None for the agent inside `payoff run` or `payoff submit`.
    pub upkeep: Option<Upkeep>,
    /// Shared by jobs, and held alone by a suspect one.
    pub floor: RwLock<()>,
    /// No more jobs are taken, and those in hand end after their current comparison.
    pub stopping: CancellationToken,
    last_work: Mutex<Instant>,
    last_trim: Mutex<Option<Instant>>,
}

/// What an agent that serves a farm looks after.
pub struct Upkeep {
    pub cache_bytes: u64,
    /// Holds results while no coordinator answers.
    pub spool: PathBuf,
}

impl Station {
    pub fn new(cache: Cache, performer: Performer, upkeep: Option<Upkeep>) -> Arc<Self> {
        Arc::new(Self {
            cache,
            performer,
            upkeep,
            floor: RwLock::new(()),
            stopping: CancellationToken::new(),
            last_work: Mutex::new(Instant::now()),
            last_trim: Mutex::new(None),
        })
    }

    /// For the user's own code, on the user's own machine.
    pub fn private(cache: Cache) -> Arc<Self> {
        Self::new(cache.clone(), Performer::InProcess(Workshop::new(cache, true)), None)
    }

    /// Waits for the machine first. In a sandbox, builds with the same `cache_name` share a cache.
    pub async fn perform(
        self: &Arc<Self>,
        task: Task,
        files: Vec<Vec<u8>>,
        cache_name: String,
        abort: CancellationToken,
    ) -> Result<Parcel> {
        let station = self.clone();
        let work = move || {
            let _lock = match &task {
                Task::Run(job, core) if !job.target.evidence.is_emulated() => {
                    MachineLock::for_measuring(*core)?
                }
                _ => MachineLock::shared()?,
            };
            match &station.performer {
                Performer::InProcess(workshop) => workshop.perform(&task, &files),
                Performer::Sandboxed(sandbox) => {
                    let keeps_files = matches!(task, Task::Build(_) | Task::SurveyTools { .. });
                    let cache = keeps_files.then(|| station.cache.root().join("sandboxes").join(cache_name));
                    sandbox.perform(&task, files, cache.as_deref(), &abort)
                }
            }
        };
        spawn_blocking(work).await?
    }

    pub fn note_work(&self) {
        *self.last_work.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    pub fn idle_for(&self) -> Duration {
        let last_work = || self.last_work.lock().unwrap_or_else(PoisonError::into_inner).elapsed();
        self.floor.try_write().map_or(Duration::ZERO, |_| last_work())
    }

    /// Trims the cache now and then. On a full disk it gives up all of it.
    pub async fn tidy(&self) {
        let Some(upkeep) = &self.upkeep else { return };
        {
            let mut last_trim = self.last_trim.lock().unwrap_or_else(PoisonError::into_inner);
            if last_trim.is_some_and(|trim| trim.elapsed() < TRIM_INTERVAL) {
                return;
            }
            *last_trim = Some(Instant::now());
        }
        let (cache, most) =
            (self.cache.clone(), if self.cache.is_on_a_full_disk() { 0 } else { upkeep.cache_bytes });
        if let Ok(Err(error)) = spawn_blocking(move || cache.trim(most)).await {
            tracing::warn!("cannot trim the cache: {error:#}");
        }
    }
}
