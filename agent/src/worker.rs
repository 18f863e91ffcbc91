//! Claims jobs from a coordinator, does them, and sends the results back.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use payoff_model::build::{BuildJob, BuildOutcome, Executables};
use payoff_model::machine::{BUILD_ABILITY, Machine, emulating_ability, modelling_ability};
use payoff_model::run::{RunJob, RunOutcome};
use payoff_model::sweep::Arch;
use payoff_proto::v1::artifacts_client::ArtifactsClient;
use payoff_proto::v1::jobs_client::JobsClient;
use payoff_proto::v1::{AgentId, Completion, Hashes, HeartbeatRequest, Registration, completion, job};
use payoff_proto::{MOST_MESSAGE_BYTES, artifact, document};
use tokio::task::{JoinSet, spawn_blocking};
use tonic::transport::Channel;

use crate::cache::Cache;
use crate::machine::{self, Core};
use crate::machine_lock::MachineLock;
use crate::run::emulator;
use crate::run::mca::Mca;
use crate::run::unpack::{Recent, Unpacked};
use crate::{build, run, toolchain};

const HEARTBEAT: Duration = Duration::from_secs(5);

pub struct Settings {
    pub session: String,
    pub cache: Cache,
    pub core: Core,
    /// Jobs held at once. Measurements still run one at a time.
    pub slots: usize,
    pub builds: bool,
}

/// What this machine can run, in the words that jobs are routed by.
pub fn abilities(machine: &Machine) -> Vec<String> {
    let mut abilities = machine.measuring_abilities();
    // Emulating needs a compiler too, for the plugin that counts.
    if !toolchain::installed("clang").is_empty() {
        let emulated = Arch::ALL.iter().filter(|&&arch| emulator::locate(arch).is_some());
        abilities.extend(emulated.clone().map(|&arch| emulating_ability(arch)));
        if Mca::find().is_ok() {
            abilities.extend(emulated.map(|&arch| modelling_ability(arch)));
        }
    }
    abilities
}

pub struct Worker {
    settings: Settings,
    id: i64,
    jobs: JobsClient<Channel>,
    artifacts: ArtifactsClient<Channel>,
    held: Mutex<HashSet<String>>,
    unpacked: Recent,
}

impl Worker {
    pub async fn register(channel: Channel, settings: Settings) -> Result<Arc<Self>> {
        let machine = machine::describe(settings.core)?;
        let mut jobs = JobsClient::new(channel.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES);
        let mut abilities = abilities(&machine);
        abilities.extend(settings.builds.then(|| BUILD_ABILITY.to_owned()));
        let registration = Registration {
            session: settings.session.clone(),
            machine: document::encode(&machine),
            abilities,
        };
        let id = jobs.register(registration).await?.into_inner().id;
        let artifacts = ArtifactsClient::new(channel);
        Ok(Arc::new(Self {
            settings,
            id,
            jobs,
            artifacts,
            held: Mutex::default(),
            unpacked: Recent::default(),
        }))
    }

    /// Works until the coordinator is lost.
    pub async fn work(self: Arc<Self>) -> Result<Infallible> {
        let mut tasks = JoinSet::new();
        tasks.spawn(self.clone().send_heartbeats());
        for _ in 0..self.settings.slots {
            tasks.spawn(self.clone().take_jobs());
        }
        tasks.join_next().await.context("the agent has no task")??
    }

    fn held(&self) -> std::sync::MutexGuard<'_, HashSet<String>> {
        self.held.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    async fn send_heartbeats(self: Arc<Self>) -> Result<Infallible> {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let tokens = self.held().iter().cloned().collect();
            self.jobs.clone().heartbeat(HeartbeatRequest { agent: self.id, tokens }).await?;
        }
    }

    async fn take_jobs(self: Arc<Self>) -> Result<Infallible> {
        let mut jobs = self.jobs.clone();
        loop {
            let Some(job) = jobs.claim(AgentId { id: self.id }).await?.into_inner().job else { continue };
            self.held().insert(job.token.clone());
            let result = self.perform(job.work).await.unwrap_or_else(|error| {
                tracing::warn!("a job could not be done: {error:#}");
                completion::Result::Trouble(format!("{error:#}"))
            });
            jobs.complete(Completion { token: job.token.clone(), result: Some(result) }).await?;
            self.held().remove(&job.token);
        }
    }

    async fn perform(self: &Arc<Self>, work: Option<job::Work>) -> Result<completion::Result> {
        match work.context("the job is of a kind that this agent does not know")? {
            job::Work::Build(job) => {
                Ok(completion::Result::Built(document::encode(&self.build(document::decode(job)?).await?)))
            }
            job::Work::Runs(jobs) => {
                let mut outcomes = Vec::new();
                for job in document::decode::<Vec<RunJob>>(jobs)? {
                    outcomes.push(self.run(job).await?);
                }
                Ok(completion::Result::Ran(document::encode(&outcomes)))
            }
        }
    }

    async fn build(&self, job: BuildJob) -> Result<BuildOutcome> {
        let cache = self.settings.cache.clone();
        let outcome = spawn_blocking(move || {
            let _lock = MachineLock::shared()?;
            build::build(&job, &cache)
        })
        .await??;
        if let BuildOutcome::Built(built) = &outcome {
            let mut artifacts = self.artifacts.clone();
            let all = Hashes { hex: built.artifact_hashes().cloned().collect() };
            for hash in artifacts.missing(all).await?.into_inner().hex {
                let content =
                    self.settings.cache.get(&hash)?.context("an artifact vanished from the cache")?;
                artifact::upload(&mut artifacts, content).await?;
            }
        }
        Ok(outcome)
    }

    async fn unpack(&self, executables: &Executables) -> Result<Arc<Unpacked>> {
        if let Some(unpacked) = self.unpacked.get(&executables.bundle) {
            return Ok(unpacked);
        }
        let bundle = if let Some(bundle) = self.settings.cache.get(&executables.bundle)? {
            bundle
        } else {
            let bundle = artifact::download(&mut self.artifacts.clone(), &executables.bundle).await?;
            self.settings.cache.put(&bundle)?;
            bundle
        };
        Ok(self.unpacked.keep(Unpacked::new(executables, &bundle)?))
    }

    async fn run(self: &Arc<Self>, job: RunJob) -> Result<RunOutcome> {
        let (baseline, variant) = (self.unpack(&job.baseline).await?, self.unpack(&job.variant).await?);
        let worker = self.clone();
        spawn_blocking(move || {
            let Settings { core, cache, .. } = &worker.settings;
            let _lock = if job.target.evidence.is_emulated() {
                MachineLock::shared()?
            } else {
                MachineLock::for_measuring(*core)?
            };
            run::run(&job, [&baseline, &variant], *core, cache)
        })
        .await?
    }
}
