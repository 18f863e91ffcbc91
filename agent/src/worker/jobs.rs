//! Does one job: fetches its files, has its tasks performed, and says what came of them.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use payoff_host::machine::Core;
use payoff_host::machine::lock::MachineLock;
use payoff_model::build::{BuildJob, BuildOutcome};
use payoff_model::failure::{Fault, Stage};
use payoff_model::finding::{Finding, Verdict};
use payoff_model::fleet::AgentDescription;
use payoff_model::run::{RunJob, RunOutcome};
use payoff_proto::connection::Connection;
use payoff_proto::document;
use payoff_proto::v1::{Completion, Job, Shortfall, job};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use tonic::Code;

use super::delivery::Delivery;
use super::host::{Host, Isolation};
use crate::run::model::mca::Mca;
use crate::run::qemu::Qemu;
use crate::task::{Envelope, Task};

/// Trouble that is not counted against the job.
#[derive(Debug, thiserror::Error)]
pub enum AgentTrouble {
    #[error("the agent is stopping")]
    Stopping,
    #[error("the agent's disk is full")]
    FullDisk,
    #[error("a compiler has changed since the agent joined, so it must join again")]
    NewCompiler,
}

#[derive(Debug, thiserror::Error)]
#[error("artifact {0} is damaged or gone")]
struct BadArtifact(String);

pub struct Attempt<'a> {
    pub host: &'a Arc<Host>,
    pub description: &'a AgentDescription,
    pub connection: &'a Connection,
    pub core: Core,
    pub job: Job,
    pub abort: CancellationToken,
}

impl Attempt<'_> {
    /// The error, if any, is in the delivery too.
    pub async fn make(&self) -> (Delivery, Option<anyhow::Error>) {
        let completion = Completion { token: self.job.token.clone(), ..Completion::default() };
        let mut delivery = Delivery { completion, artifacts: Vec::new() };
        let error = self.fill(&mut delivery).await.err();
        delivery.completion.shortfall = error.as_ref().map(|error| Shortfall {
            reason: format!("{error:#}"),
            // A private agent's job has nowhere else to go, and must not come back for ever.
            blameless: self.host.farm_storage.is_some() && (error.is::<AgentTrouble>() || self.is_stopping()),
            bad_artifact: error.downcast_ref::<BadArtifact>().map(|bad| bad.0.clone()),
        });
        (delivery, error)
    }

    fn is_stopping(&self) -> bool {
        self.host.stopping.is_cancelled()
    }

    async fn fill(&self, delivery: &mut Delivery) -> Result<()> {
        match self.job.work.as_ref().context("the job is of a kind that this agent does not know")? {
            job::Work::Build(job) => {
                let (outcome, artifacts) = self.build(document::decode(job)?).await?;
                (delivery.completion.built, delivery.artifacts) =
                    (Some(document::encode(&outcome)), artifacts);
            }
            job::Work::Runs(jobs) => {
                for job in document::decode::<Vec<RunJob>>(jobs)? {
                    delivery.completion.ran.push((&self.run(job).await?).into());
                }
            }
        }
        Ok(())
    }

    async fn fetch(&self, hash: &str) -> Result<Vec<u8>> {
        let cache = &self.host.cache;
        if let Some(content) = cache.get(hash).ok().flatten() {
            return Ok(content);
        }
        let download = self.connection.download(hash);
        let downloaded =
            self.host.stopping.run_until_cancelled(download).await.context(AgentTrouble::Stopping)?;
        let content = downloaded.map_err(|status| match status.code() {
            Code::NotFound | Code::DataLoss => anyhow!(BadArtifact(hash.to_owned())),
            _ => anyhow!("{}", status.message()),
        })?;
        if let Err(error) = cache.put(&content) {
            tracing::warn!("cannot keep an artifact: {error:#}");
        }
        Ok(content)
    }

    async fn perform(&self, task: Task, files: Vec<Vec<u8>>) -> Result<Envelope> {
        ensure!(!self.is_stopping() && !self.abort.is_cancelled(), AgentTrouble::Stopping);
        let cache_name = format!("submitter-{}", self.job.submitter);
        self.host.perform(task, files, cache_name, self.abort.clone()).await
    }

    async fn build(&self, mut job: BuildJob) -> Result<(BuildOutcome, Vec<Vec<u8>>)> {
        job.own_machine = Some(self.description.machine.clone());
        let cache = &self.host.cache;
        ensure!(!cache.is_on_a_full_disk(), AgentTrouble::FullDisk);
        let mut files = Vec::new();
        if let Some(upload) = &job.upload {
            files.push(self.fetch(&upload.archive).await?);
        }
        let announced = self.description.tools.compiler(job.toolchain.as_deref());
        let (outcome, artifacts) = match self.perform(Task::Build(Box::new(job)), files).await {
            Ok(answer) => (answer.document()?, answer.files),
            Err(error) => (BuildOutcome::Failed(error.downcast::<Fault>()?), Vec::new()),
        };
        match &outcome {
            BuildOutcome::Built(built)
                if announced.is_some_and(|own| own.fingerprint != built.toolchain.fingerprint) =>
            {
                self.check_compilers().await?;
                Err(anyhow!("the build was not made by the compiler that it names"))
            }
            // A linker reports a full disk as a crash, and a signal to stop may have reached the compiler too.
            BuildOutcome::Failed(_) if cache.is_on_a_full_disk() => {
                Err(anyhow!("the disk filled up during the build"))
            }
            BuildOutcome::Failed(_) if self.is_stopping() => Err(AgentTrouble::Stopping.into()),
            _ => Ok((outcome, artifacts)),
        }
    }

    /// A job's word is not taken for it: a job can say anything.
    async fn check_compilers(&self) -> Result<()> {
        let now = self.host.survey_tools(true).await?;
        ensure!(now.build_kind == self.description.tools.build_kind, AgentTrouble::NewCompiler);
        Ok(())
    }

    /// QEMU's plugin, and for a model `mca-replay`. They are built outside the sandbox, from this program's own source.
    async fn emulation_tools(&self, job: &RunJob) -> Result<Vec<Vec<u8>>> {
        let is_modelled = job.target.method.modelled_core().is_some();
        let (cache, arch) = (self.host.cache.clone(), job.target.arch);
        ensure!(!cache.is_on_a_full_disk(), AgentTrouble::FullDisk);
        let build = move || {
            let _lock = MachineLock::shared()?;
            let mut tools = vec![fs::read(Qemu::find(arch)?.plugin(&cache)?)?];
            if is_modelled {
                tools.push(fs::read(Mca::find()?.replay_program(&cache)?)?);
            }
            Ok(tools)
        };
        spawn_blocking(build).await?
    }

    async fn run(&self, mut job: RunJob) -> Result<RunOutcome> {
        let mut files = vec![self.fetch(&job.baseline.bundle).await?, self.fetch(&job.variant.bundle).await?];
        for probed in job.probed.iter().flat_map(|probed| [&probed.baseline, &probed.variant]) {
            files.push(self.fetch(&probed.bundle).await?);
        }
        if job.target.method.uses_qemu_user() {
            files.extend(self.emulation_tools(&job).await?);
        }
        if let Isolation::Sandboxed(sandbox) = &self.host.isolation {
            job.allowance.ns = job.allowance.ns.min((sandbox.limits.time / 2).as_nanos() as u64);
        }
        let earlier = job.earlier.clone();
        let outcome: RunOutcome = match self.perform(Task::Run(Box::new(job), self.core), files).await {
            Ok(answer) => answer.document()?,
            Err(error) => {
                let failure = error.downcast::<Fault>()?.of_neither_side(Stage::Run);
                earlier.unwrap_or_else(|| Finding::failed(failure).into())
            }
        };
        // A signal to stop may have reached the kernel too.
        ensure!(outcome.finding.verdict != Verdict::Failed || !self.is_stopping(), AgentTrouble::Stopping);
        Ok(outcome)
    }
}
