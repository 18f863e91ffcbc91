//! The coordinator inside this process, reached over the same gRPC as a farm's.

use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use payoff_coordinator::{Coordinator, Interrupted, Settings};
use payoff_host::home;
use payoff_host::signals::StopSignals;
use payoff_model::fleet::Priority;
use payoff_model::machine::Machine;
use payoff_model::origin::Origin;
use payoff_model::report::SweepRef;
use payoff_model::text::count;
use payoff_proto::connection::Connection;
use payoff_toolchain::build::When;
use tokio::net::UnixListener;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::transport::{Endpoint, Server};

use super::agent::OwnAgent;
use super::database::Database;
use super::resuming::{self, IfInterrupted};
use super::watchdog;
use crate::client::{Client, Detail, Until};
use crate::observer::Observer;

pub struct LocalCoordinator {
    pub client: Client,
    coordinator: Arc<Coordinator>,
    session: String,
    /// Each runs until it fails. Declared before `database`, so that they stop first.
    tasks: JoinSet<anyhow::Error>,
    pub(crate) database: Database,
}

/// Takes up an interrupted run of the same sweep, if there is one and its results still hold, and returns its id.
async fn resume(
    coordinator: &Coordinator,
    client: &Client,
    origin: &Origin,
    machine: Machine,
    observer: &dyn Observer,
) -> Result<Option<i64>> {
    let Some(Interrupted { sweep: id, has_same_plan }) = coordinator.interrupted_run(origin).await? else {
        return Ok(None);
    };
    let (earlier, plan) =
        (client.report(SweepRef::Id(id), Detail::Findings).await?, origin.runnable()?.clone());
    let (done, left) = (earlier.comparisons.len(), earlier.unfinished);
    if done == 0 {
        return Ok(None);
    }
    let obstacle = if has_same_plan {
        observer.note(&format!("sweep {id} was interrupted; checking that its builds are still the same"));
        tokio::task::spawn_blocking(move || resuming::obstacle(&earlier, &plan, &machine)).await??
    } else {
        Some("the sweep or its options have changed".to_owned())
    };
    if let Some(why) = obstacle {
        observer.note(&format!("starting afresh, and not resuming sweep {id}, because {why}"));
        return Ok(None);
    }
    if !coordinator.resume(id).await? {
        return Ok(None);
    }
    let all = count(done + left, "comparison");
    observer
        .note(&format!("resuming sweep {id}, with {done} of its {all} done; --restart would start afresh"));
    Ok(Some(id))
}

impl LocalCoordinator {
    pub async fn start(database: Database) -> Result<Self> {
        let session = uuid::Uuid::new_v4().to_string();
        let coordinator =
            database.coordinator(Settings { owner: Some(session.clone()), ..Settings::default() }).await?;

        // The socket exists just long enough to connect, in a folder that nobody else can enter.
        let home = home::folder()?;
        let private = tempfile::Builder::new()
            .permissions(std::fs::Permissions::from_mode(0o700))
            .tempdir_in(&home)
            .with_context(|| format!("cannot write in {}", home.display()))?;
        let handle = std::fs::File::open(&private)?;
        let socket = format!("/proc/self/fd/{}/grpc", handle.as_raw_fd());
        let incoming = UnixListenerStream::new(UnixListener::bind(&socket)?);
        let server = Server::builder().add_routes(coordinator.private_routes()).serve_with_incoming(incoming);
        let mut tasks = JoinSet::new();
        tasks.spawn(async {
            server.await.map_or_else(anyhow::Error::from, |()| anyhow!("the coordinator stopped"))
        });
        let channel = Endpoint::from_shared(format!("unix://{socket}"))?.connect().await?;
        Ok(Self {
            client: Client { connection: Connection::private(channel) },
            coordinator,
            session,
            tasks,
            database,
        })
    }

    /// Runs a sweep until it finishes or a signal interrupts it, and returns its id.
    pub async fn run(
        &mut self,
        origin: &Origin,
        agent: OwnAgent,
        if_interrupted: IfInterrupted,
        observer: &dyn Observer,
    ) -> Result<i64> {
        let (mut signals, slots) = (StopSignals::catch()?, OwnAgent::slots(2)?);
        let machine = agent.description.machine.clone();
        let work = async {
            let worker = agent
                .join(origin.runnable()?, When::OnRequest, &self.client.connection, self.session.clone())
                .await?;
            // After the agent has noted the sources, so that no later edit can get into the sweep.
            let resumed = match if_interrupted {
                IfInterrupted::Restart => None,
                IfInterrupted::Resume => tokio::select! {
                    resumed = resume(&self.coordinator, &self.client, origin, machine, observer) => resumed?,
                    () = signals.next() => bail!("interrupted before the sweep began"),
                },
            };
            let id = match resumed {
                Some(id) => id,
                None => self.client.submit(origin, Some(&self.session), Priority::Normal).await?,
            };
            let coordinator = self.coordinator.clone();
            self.tasks
                .spawn(async { coordinator.schedule().await.unwrap_err().context("the coordinator failed") });
            self.tasks.spawn(async move {
                worker.work(slots).await.err().unwrap_or_else(|| anyhow!("the agent stopped"))
            });
            tokio::select! {
                watched = self.client.watch(id, Until::Ended, observer) => watched?,
                Some(failure) = self.tasks.join_next() => return Err(failure?),
                () = signals.next() => self.client.cancel(id).await?,
            }
            Ok(id)
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            Err(error) = watchdog::keep_up(&mut self.database, &self.coordinator) => Err(error),
        };
        outcome.map_err(|error| self.database.explain(error))
    }
}
