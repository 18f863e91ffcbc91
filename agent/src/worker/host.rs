//! What the workers of one machine share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_host::machine::lock::MachineLock;
use payoff_model::build::CompileTiming;
use payoff_model::fleet::Tools;
use payoff_model::plan::Plan;
use payoff_toolchain::build::When;
use payoff_toolchain::snapshot::Snapshot;
use tokio::sync::RwLock;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::sandbox::Sandbox;
use crate::task::{Envelope, Executor, Serves, Task};

const TRIM_INTERVAL: Duration = Duration::from_secs(10);

pub enum Isolation {
    InProcess(Executor),
    Sandboxed(Sandbox),
}

impl Isolation {
    pub fn of_a_farm(sandbox: Option<Sandbox>, cache: &Cache) -> Self {
        sandbox.map_or_else(|| Self::InProcess(Executor::new(cache.clone(), Serves::Farm)), Self::Sandboxed)
    }
}

pub struct Host {
    pub cache: Cache,
    pub isolation: Isolation,
    /// None for the agent inside `payoff run` or `payoff submit`.
    pub farm_storage: Option<FarmStorage>,
    /// Shared by jobs, and held alone by a suspect one.
    pub jobs_in_hand: RwLock<()>,
    /// No more jobs are taken, and those in hand end after their current comparison.
    pub stopping: CancellationToken,
    last_work: Mutex<Instant>,
    last_trim: Mutex<Option<Instant>>,
}

/// What an agent that serves a farm looks after.
pub struct FarmStorage {
    pub cache_bytes: u64,
    /// Holds results while no coordinator answers.
    pub spool: PathBuf,
}

impl Host {
    pub fn new(cache: Cache, isolation: Isolation, farm_storage: Option<FarmStorage>) -> Arc<Self> {
        Arc::new(Self {
            cache,
            isolation,
            farm_storage,
            jobs_in_hand: RwLock::new(()),
            stopping: CancellationToken::new(),
            last_work: Mutex::new(Instant::now()),
            last_trim: Mutex::new(None),
        })
    }

    /// For the user's own code, on the user's own machine.
    pub fn private(cache: Cache, plan: &Plan, listings: When) -> Arc<Self> {
        let serves = Serves::User(Snapshot::take(plan, listings, &cache));
        Self::new(cache.clone(), Isolation::InProcess(Executor::new(cache, serves)), None)
    }

    /// Waits for the machine first. In a sandbox, builds with the same `cache_name` share a cache.
    pub async fn perform(
        self: &Arc<Self>,
        task: Task,
        files: Vec<Vec<u8>>,
        cache_name: String,
        abort: CancellationToken,
    ) -> Result<Envelope> {
        let host = self.clone();
        let work = move || {
            let _lock = match &task {
                Task::Run(job, core) if job.target.method.is_timed() => MachineLock::for_measuring(*core)?,
                Task::Build(job) if matches!(job.compile_timing, CompileTiming::Whole(_)) => {
                    MachineLock::exclusive()?
                }
                _ => MachineLock::shared()?,
            };
            match &host.isolation {
                Isolation::InProcess(executor) => executor.perform(&task, &files),
                Isolation::Sandboxed(sandbox) => {
                    let keeps_files = matches!(task, Task::Build(_) | Task::SurveyTools { .. });
                    let cache = keeps_files.then(|| host.cache.root().join("sandboxes").join(cache_name));
                    sandbox.perform(&task, files, cache.as_deref(), &abort)
                }
            }
        };
        spawn_blocking(work).await?
    }

    pub async fn survey_tools(self: &Arc<Self>, builds: bool) -> Result<Tools> {
        self.perform(Task::SurveyTools { builds }, Vec::new(), "survey".into(), CancellationToken::new())
            .await?
            .document()
    }

    pub fn note_work(&self) {
        *self.last_work.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    /// For work that is no job. A survey may wait long for the machine, and the agent must not leave before it has joined.
    pub async fn while_busy<T>(&self, work: impl Future<Output = T>) -> T {
        let _in_hand = self.jobs_in_hand.read().await;
        let done = work.await;
        self.note_work();
        done
    }

    pub fn idle_for(&self) -> Duration {
        let last_work = || self.last_work.lock().unwrap_or_else(PoisonError::into_inner).elapsed();
        self.jobs_in_hand.try_write().map_or(Duration::ZERO, |_| last_work())
    }

    /// Trims the cache now and then. On a full disk it gives up all of it.
    pub async fn tidy(&self) {
        let Some(farm_storage) = &self.farm_storage else { return };
        {
            let mut last_trim = self.last_trim.lock().unwrap_or_else(PoisonError::into_inner);
            if last_trim.is_some_and(|trim| trim.elapsed() < TRIM_INTERVAL) {
                return;
            }
            *last_trim = Some(Instant::now());
        }
        let (cache, most) =
            (self.cache.clone(), if self.cache.is_on_a_full_disk() { 0 } else { farm_storage.cache_bytes });
        if let Ok(Err(error)) = spawn_blocking(move || cache.trim(most)).await {
            tracing::warn!("cannot trim the cache: {error:#}");
        }
    }
}
