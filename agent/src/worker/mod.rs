//! One core type's membership of a farm: claims jobs, keeps their leases, and sends the results back.

pub mod delivery;
pub mod host;
mod jobs;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use payoff_host::machine::Core;
use payoff_model::fleet::AgentDescription;
use payoff_proto::connection::Connection;
use payoff_proto::document;
use payoff_proto::v1::jobs_client::JobsClient;
use payoff_proto::v1::{ClaimRequest, HeartbeatRequest, Job, Registration, Session, Terms};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use self::host::Host;
use self::jobs::{AgentTrouble, Attempt};

/// After trouble an agent rests, so that a sick one does not take every job and fail it.
const FIRST_REST: Duration = Duration::from_millis(250);
const LONGEST_REST: Duration = Duration::from_secs(30);

/// The jobs held at once.
#[derive(Clone, Copy)]
pub struct Slots {
    /// They still run one at a time. A second is at hand when the first ends, and kept from other agents.
    pub measuring: usize,
    pub other: usize,
}

pub struct Worker {
    host: Arc<Host>,
    pub session: String,
    description: AgentDescription,
    core: Core,
    /// Waits for the coordinator, unlike `brief`.
    connection: Connection,
    brief: Connection,
    heartbeat: Mutex<Duration>,
    /// By token, each with the switch that stops it.
    held: Mutex<HashMap<String, CancellationToken>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    pub fn new(
        connection: &Connection,
        host: Arc<Host>,
        session: String,
        description: AgentDescription,
        core: Core,
    ) -> Arc<Self> {
        Arc::new(Self {
            host,
            session,
            description,
            core,
            connection: connection.patient(),
            brief: connection.clone(),
            heartbeat: Mutex::default(),
            held: Mutex::default(),
        })
    }

    pub async fn register(&self) -> Result<Terms, Status> {
        let registration =
            Registration { session: self.session.clone(), profile: document::encode(&self.description) };
        let register = |wire| async { JobsClient::new(wire).register(registration.clone()).await };
        let terms = self.connection.call(register).await?;
        *locked(&self.heartbeat) = Duration::from_millis(terms.heartbeat_ms);
        Ok(terms)
    }

    /// After [`Self::register`], works until the host stops or the farm turns it away.
    pub async fn work(self: Arc<Self>, slots: Slots) -> Result<()> {
        let mut takers = JoinSet::new();
        for slot in 0..slots.measuring + slots.other {
            takers.spawn(self.clone().take_jobs(slot < slots.measuring));
        }
        let working = async {
            while let Some(ended) = takers.join_next().await {
                ended??;
            }
            anyhow::Ok(())
        };
        tokio::select! {
            worked = working => worked?,
            Err(refusal) = self.keep_leases() => return Err(refusal.into()),
        }
        let session = Session { session: self.session.clone() };
        // If nobody hears this, the agent counts as gone when its lease ends.
        let _ = self.brief.call(|wire| async { JobsClient::new(wire).leave(session.clone()).await }).await;
        Ok(())
    }

    /// Only a refusal of the token ends the agent. A coordinator that was restored from a backup has forgotten it.
    async fn recover_from(&self, status: Status) -> Result<(), Status> {
        match status.code() {
            Code::NotFound => self.register().await.map(drop),
            Code::Unauthenticated | Code::PermissionDenied => Err(status),
            _ => {
                tracing::warn!("the coordinator says: {}", status.message());
                sleep(Duration::from_secs(1)).await;
                Ok(())
            }
        }
    }

    async fn beat(&self, starting: Option<&String>) -> Result<(), Status> {
        let send = |wire| async {
            let tokens = locked(&self.held).keys().cloned().collect();
            let request =
                HeartbeatRequest { session: self.session.clone(), tokens, starting: starting.cloned() };
            JobsClient::new(wire).heartbeat(request).await
        };
        match self.connection.call(send).await {
            Ok(reply) => {
                let held = locked(&self.held);
                reply.lost.iter().filter_map(|token| held.get(token)).for_each(CancellationToken::cancel);
                Ok(())
            }
            Err(status) => self.recover_from(status).await,
        }
    }

    async fn keep_leases(&self) -> Result<Infallible, Status> {
        loop {
            let interval = *locked(&self.heartbeat);
            sleep(interval).await;
            self.beat(None).await?;
        }
    }

    async fn claim(&self, measuring: bool) -> Result<Job, Status> {
        let request = ClaimRequest { session: self.session.clone(), measuring };
        let claim = |wire| async {
            JobsClient::new(wire).max_decoding_message_size(usize::MAX).claim(request.clone()).await
        };
        loop {
            match self.connection.call(claim).await.map(|reply| reply.job) {
                Ok(Some(job)) => return Ok(job),
                Ok(None) => {}
                Err(status) => self.recover_from(status).await?,
            }
        }
    }

    async fn take_jobs(self: Arc<Self>, measuring: bool) -> Result<()> {
        let (stopping, mut rest) = (&self.host.stopping, FIRST_REST);
        while !stopping.is_cancelled() {
            let Some(job) = stopping.run_until_cancelled(self.claim(measuring)).await else { break };
            let trouble = self.see_through(job?).await?;
            self.host.tidy().await;
            match trouble {
                None => rest = FIRST_REST,
                Some(error) if matches!(error.downcast_ref(), Some(AgentTrouble::NewCompiler)) => {
                    return Err(error);
                }
                Some(error) => {
                    tracing::warn!("a job could not be done: {error:#}");
                    if self.host.farm_storage.is_some() {
                        stopping.run_until_cancelled(sleep(rest)).await;
                        rest = LONGEST_REST.min(rest * 2);
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the trouble that the job met, if it is the machine's.
    async fn see_through(&self, job: Job) -> Result<Option<anyhow::Error>, Status> {
        let (token, abort, host) = (job.token.clone(), CancellationToken::new(), &self.host);
        locked(&self.held).insert(token.clone(), abort.clone());
        // If the machine dies under a suspect that runs alone, nothing else can be the cause.
        let _floor = if job.suspect {
            let alone = host.jobs_in_hand.write().await;
            host.stopping.run_until_cancelled(self.beat(Some(&token))).await.transpose()?;
            (Some(alone), None)
        } else {
            (None, Some(host.jobs_in_hand.read().await))
        };
        let Self { description, connection, core, .. } = self;
        let attempt = Attempt { host, description, connection, core: *core, job, abort: abort.clone() };
        let (delivery, trouble) = attempt.make().await;
        let is_wanted = !abort.is_cancelled();
        if is_wanted {
            delivery.deliver(&self.brief, host).await?;
        }
        locked(&self.held).remove(&token);
        host.note_work();
        Ok(trouble.filter(|_| is_wanted && !host.stopping.is_cancelled()))
    }
}
