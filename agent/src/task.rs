//! A piece of work with its files at hand. It needs no network, so it can be done in a sandbox.

use std::io::Write;

use anyhow::{Context, Result};
use payoff_host::cache::Cache;
use payoff_host::machine::Core;
use payoff_model::build::{BuildJob, BuildOutcome, Executables};
use payoff_model::fleet::Tools;
use payoff_model::run::{RunJob, RunOutcome};
use payoff_toolchain::build::{self, When};
use payoff_toolchain::bundle::Recent;
use payoff_toolchain::snapshot::Snapshot;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::run::model::mca::Mca;
use crate::run::{self, RunResources};
use crate::survey;

/// A document and the files that go with it.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Envelope {
    #[prost(bytes = "vec", tag = "1")]
    pub head: Vec<u8>,
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub files: Vec<Vec<u8>>,
}

impl Envelope {
    pub fn new(document: &impl Serialize, files: Vec<Vec<u8>>) -> Self {
        Self { head: payoff_proto::document::encode(document).into_bytes(), files }
    }

    pub fn document<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.head)?)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Answers with [`Tools`].
    SurveyTools { builds: bool },
    /// Answers with the names of the events that can be counted.
    SurveyCounters(Core),
    /// Comes with the sources' archive, if it has one. Answers with a [`BuildOutcome`] and its artifacts.
    Build(Box<BuildJob>),
    /// Comes with both bundles, any probed ones, and then QEMU's plugin and `mca-replay` if it needs them.
    /// Answers with a [`RunOutcome`].
    Run(Box<RunJob>, Core),
}

/// Whose work an agent does.
pub enum Serves {
    Farm,
    /// One sweep of the user at this machine, who may edit its files meanwhile and can run an executable from the cache.
    User(Snapshot),
}

pub struct Executor {
    cache: Cache,
    serves: Serves,
    unpacked: Recent,
}

impl Executor {
    pub fn new(cache: Cache, serves: Serves) -> Self {
        Self { cache, serves, unpacked: Recent::default() }
    }

    /// An error here is the machine's; the user's mistakes are answers.
    pub fn perform(&self, task: &Task, files: &[Vec<u8>]) -> Result<Envelope> {
        match task {
            Task::SurveyTools { builds } => {
                let building =
                    if *builds { payoff_toolchain::survey::building(&self.cache) } else { Tools::default() };
                let emulates = survey::emulated(&self.cache);
                let tools = Tools { emulates, models: Mca::find().is_ok(), ..building };
                Ok(Envelope::new(&tools, Vec::new()))
            }
            Task::SurveyCounters(core) => Ok(Envelope::new(&survey::counters(*core), Vec::new())),
            Task::Build(job) => self.build(job, files),
            Task::Run(job, core) => Ok(Envelope::new(&self.run(job, *core, files)?, Vec::new())),
        }
    }

    fn build(&self, job: &BuildJob, files: &[Vec<u8>]) -> Result<Envelope> {
        let outcome = match (job.upload.as_ref().zip(files.first()), &self.serves) {
            (Some((upload, archive)), _) => {
                build::build_uploaded(job, upload, archive, When::WithTheBuild, &self.cache)?
            }
            (None, Serves::User(snapshot)) => snapshot.build(job, &self.cache)?,
            (None, Serves::Farm) => build::build(job, When::WithTheBuild, &self.cache)?,
        };
        let BuildOutcome::Built(built) = &outcome else { return Ok(Envelope::new(&outcome, Vec::new())) };
        let read = |hash: &String| self.cache.get(hash)?.context("an artifact vanished from the cache");
        Ok(Envelope::new(&outcome, built.artifact_hashes().map(read).collect::<Result<_>>()?))
    }

    fn run(&self, job: &RunJob, core: Core, files: &[Vec<u8>]) -> Result<RunOutcome> {
        let mut files = files.iter();
        let mut unpack = |executables: &Executables| {
            self.unpacked.unpack(executables, files.next().context("a run came without its executables")?)
        };
        let (baseline, variant) = (unpack(&job.baseline)?, unpack(&job.variant)?);
        let probed = match &job.probed {
            Some(probed) => Some([unpack(&probed.baseline)?, unpack(&probed.variant)?]),
            None => None,
        };
        let in_memory = |content: &Vec<u8>| {
            let mut file = payoff_host::command::memory_file()?;
            file.write_all(content)?;
            anyhow::Ok(file)
        };
        let tools = files.map(in_memory).collect::<Result<Vec<_>>>()?;
        let paths = Vec::from_iter(tools.iter().map(payoff_host::command::path_for_children));
        let resources = RunResources {
            executables: [&baseline, &variant],
            probed: probed.as_ref().map(|[baseline, variant]| [&**baseline, &**variant]),
            qemu_plugin: paths.first().map(std::path::Path::new),
            mca_replay: paths.get(1).map(std::path::Path::new),
            core,
            cache: matches!(self.serves, Serves::User(_)).then_some(&self.cache),
        };
        run::run(job, &resources)
    }
}
