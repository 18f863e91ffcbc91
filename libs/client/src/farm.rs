//! The one way to run a plan, on this machine or on a farm.

use std::collections::BTreeSet;
use std::ops::Deref;

use anyhow::{Result, anyhow, bail, ensure};
use payoff_host::signals::StopSignals;
use payoff_model::fleet::Priority;
use payoff_model::origin::Origin;
use payoff_model::report::{Report, SweepRef};
use payoff_toolchain::build::When;

use crate::client::{Client, Detail, Until};
use crate::local::agent::OwnAgent;
use crate::local::coordinator::LocalCoordinator;
use crate::local::database::{self, Database};
use crate::local::resuming::IfInterrupted;
use crate::observer::Observer;

pub enum Farm {
    /// A coordinator and an agent inside this process. It measures on `cpu`, or else chooses a core.
    Here {
        cpu: Option<usize>,
    },
    Remote {
        client: Client,
        priority: Priority,
    },
}

/// A client, which keeps this machine's coordinator and database up for as long as it needs them.
pub struct Session {
    client: Client,
    local: Option<LocalCoordinator>,
}

impl Deref for Session {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Session {
    async fn local(database: Database) -> Result<Self> {
        let local = LocalCoordinator::start(database).await?;
        Ok(Self { client: local.client.clone(), local: Some(local) })
    }

    /// Names a full disk, if that is why a call to this machine's database failed.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match &self.local {
            Some(local) => local.database.explain(error),
            None => error,
        }
    }
}

impl Farm {
    /// For a command that records something new.
    pub async fn connect_or_create(&self) -> Result<Session> {
        match self {
            Self::Here { .. } => Session::local(Database::open_or_create()?).await,
            Self::Remote { client, .. } => Ok(Session { client: client.clone(), local: None }),
        }
    }

    /// None if this machine has no database yet.
    pub async fn connect_if_exists(&self) -> Result<Option<Session>> {
        match self {
            Self::Here { .. } => match Database::open_existing().await? {
                Some(database) => Session::local(database).await.map(Some),
                None => Ok(None),
            },
            Self::Remote { .. } => self.connect_or_create().await.map(Some),
        }
    }

    /// For a command that needs a recorded sweep.
    pub async fn connect(&self) -> Result<Session> {
        match self.connect_if_exists().await? {
            Some(session) => Ok(session),
            None => {
                bail!("no sweep has been recorded yet in {}; `payoff run` records one", database::place()?)
            }
        }
    }

    /// Runs a sweep to its end. On this machine a signal interrupts it, and the report says so.
    pub async fn run(&self, origin: &Origin, detail: Detail, observer: &dyn Observer) -> Result<Report> {
        let plan = origin.runnable()?;
        ensure!(
            plan.upload.is_some() || plan.folder.is_dir(),
            "the sweep's folder {} is not on this machine",
            plan.folder.display()
        );
        match self {
            Self::Here { cpu } => run_here(origin, *cpu, IfInterrupted::Restart, detail, observer).await,
            Self::Remote { client, priority } => {
                let id = submit(client, origin, *priority, Until::Ended, observer).await?;
                client.patient().report(SweepRef::Id(id), detail).await
            }
        }
    }
}

/// As [`Farm::run`] does on this machine, but it can take up an interrupted run of the same sweep.
pub async fn run_here(
    origin: &Origin,
    cpu: Option<usize>,
    if_interrupted: IfInterrupted,
    detail: Detail,
    observer: &dyn Observer,
) -> Result<Report> {
    let plan = origin.runnable()?;
    let agent = OwnAgent::survey(plan, cpu)?;
    let targets: BTreeSet<_> = plan.cells().iter().map(|cell| cell.target).collect();
    let runs_here = targets.iter().all(|&target| agent.why_not(plan, &plan.sweep.targets[target]).is_none());
    ensure!(runs_here && plan.upload.is_none(), "this sweep needs the farm; set PAYOFF_URL");
    let mut local = LocalCoordinator::start(Database::open_or_create()?).await?;
    let id = local.run(origin, agent, if_interrupted, observer).await?;
    local.client.report(SweepRef::Id(id), detail).await
}

fn goes_on(id: i64) -> anyhow::Error {
    anyhow!("sweep {id} goes on; `payoff watch {id}` follows it, and `payoff cancel {id}` stops it")
}

/// A signal ends the wait, and not the sweep.
pub async fn wait(client: &Client, id: i64, until: Until, observer: &dyn Observer) -> Result<()> {
    let mut signals = StopSignals::catch()?;
    tokio::select! {
        watched = client.watch(id, until, observer) => watched,
        () = signals.next() => Err(goes_on(id)),
    }
}

/// Sends a sweep to a farm, waits as long as asked, and returns its id. One with no upload is built here, so
/// the wait lasts at least until then. Staying to the end lets a damaged executable be made again.
pub async fn submit(
    client: &Client,
    origin: &Origin,
    priority: Priority,
    until: Until,
    observer: &dyn Observer,
) -> Result<i64> {
    let plan = origin.runnable()?;
    if plan.upload.is_some() {
        let id = client.submit(origin, None, priority).await?;
        return wait(client, id, until, observer).await.map(|()| id);
    }
    let session = uuid::Uuid::new_v4().to_string();
    let worker = OwnAgent::survey(plan, None)?
        .join(plan, When::WithTheBuild, &client.connection, session.clone())
        .await?;
    let last_build = if plan.builds_as_it_goes() { Until::Ended } else { Until::Built };
    let mut signals = StopSignals::catch()?;
    let id = client.submit(origin, Some(&session), priority).await?;
    tokio::select! {
        watched = client.watch(id, until.max(last_build), observer) => watched.map(|()| id),
        worked = worker.work(OwnAgent::slots(0)?) => Err(worked.err().unwrap_or_else(|| anyhow!("the builder stopped"))),
        () = signals.next() => {
            let built = client.report(SweepRef::Id(id), Detail::Findings).await?.builds.len();
            if last_build == Until::Built && built >= plan.cells().len() {
                return Err(goes_on(id));
            }
            client.cancel(id).await?;
            bail!("sweep {id} is cancelled, since its builds needed this machine")
        }
    }
}
