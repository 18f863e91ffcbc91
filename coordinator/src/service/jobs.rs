use std::sync::Arc;
use std::time::Duration;

use payoff_model::fleet::{AgentDescription, Role};
use payoff_model::text::{check_name, diagnostic};
use payoff_proto::v1::jobs_server::Jobs;
use payoff_proto::v1::{
    ClaimReply, ClaimRequest, Completion, CompletionReply, Empty, HeartbeatReply, HeartbeatRequest, Job,
    Outcome, Registration, Session, Shortfall, Terms,
};
use payoff_proto::{document, outcome};
use tokio::time::{Instant, timeout_at};
use tonic::{Request, Response, Status};

use super::{Reply, Service, caller_and_message, shutting_down};
use crate::access::Caller;
use crate::memory::offers::FreeSlot;
use crate::scheduling::results::Returned;
use crate::status::status;
use crate::store::agents::{self, Scope};
use crate::store::comparisons::RunResult;
use crate::store::jobs;
use crate::types::job::SlotKind;

/// An agent that was drained, and no longer is, asks again within this time.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const DRAINED_WAIT: Duration = Duration::from_secs(2);
const HEARTBEATS_IN_A_LEASE: u32 = 6;
const MOST_PROFILE_BYTES: usize = 64 << 10;

fn unregistered() -> Status {
    Status::not_found("this agent is not registered")
}

fn scope(caller: &Caller) -> Scope {
    match caller {
        Caller::Owner => Scope::LocalRun,
        Caller::Remote(token) if token.role == Role::Agent => Scope::Shared,
        Caller::Remote(_) => Scope::OwnBuilds,
    }
}

fn run_result(outcome: Outcome) -> Result<RunResult, Status> {
    outcome.samples.as_deref().map(outcome::unpack).transpose()?;
    Ok(RunResult {
        finding: document::decode(outcome.finding)?,
        samples: outcome.samples,
        next_look_ns: outcome.next_look_ns,
    })
}

impl Service {
    async fn wait_for_job(&self, caller: &Caller, request: ClaimRequest) -> Result<Option<Job>, Status> {
        let coordinator = &self.0;
        let read_agent = async || {
            let found = agents::abilities(&coordinator.pool, caller.token_id(), &request.session)
                .await
                .map_err(status)?;
            found.ok_or_else(unregistered)
        };
        let ((agent, abilities), asked) = (read_agent().await?, Instant::now());
        let deadline = asked + if abilities.is_empty() { DRAINED_WAIT } else { LONGEST_WAIT };
        let kind = if request.measuring { SlotKind::Measuring } else { SlotKind::Other };
        let slot = Arc::new(FreeSlot { abilities, kind });
        loop {
            let offer = tokio::select! {
                offer = timeout_at(deadline, coordinator.offers.next(&slot)) => offer,
                () = coordinator.stopping.cancelled() => return Err(shutting_down()),
            };
            let Ok(offer) = offer else { return Ok(None) };
            let offer = offer.map_err(status)?;
            // It may have been drained, or its token revoked, while it waited.
            if asked.elapsed() > Duration::from_millis(1) {
                coordinator.check_again(caller).await?;
                if read_agent().await?.1.is_empty() {
                    return Ok(None);
                }
            }
            let job = coordinator.claim(agent, &offer.lane).await.map_err(status)?;
            if offer.runs_low {
                coordinator.changes.note(offer.lane.share_key.sweep);
            }
            if job.is_some() {
                return Ok(job);
            }
        }
    }
}

#[tonic::async_trait]
impl Jobs for Service {
    async fn register(&self, request: Request<Registration>) -> Reply<Terms> {
        let (caller, Registration { session, profile: description }) = caller_and_message(request)?;
        if description.len() > MOST_PROFILE_BYTES {
            return Err(Status::invalid_argument("an agent's profile is at most 64 KiB"));
        }
        let (description, lease): (AgentDescription, _) =
            (document::decode(description)?, self.0.settings.lease);
        for name in [&session, &description.name, &description.software.version]
            .into_iter()
            .chain(&description.labels)
        {
            check_name(name).map_err(Status::invalid_argument)?;
        }
        agents::register(&self.0.pool, caller.token_id(), scope(&caller), &session, &description, lease)
            .await
            .map_err(status)?;
        tracing::info!(
            agent = description.name,
            core = description.machine.core,
            version = description.software.version,
            "an agent joined"
        );
        self.0.fleet.invalidate().await;
        let limited = caller.viewer().filter(|_| scope(&caller) == Scope::OwnBuilds);
        Ok(Response::new(Terms {
            heartbeat_ms: (lease / HEARTBEATS_IN_A_LEASE).as_millis() as u64,
            limited_role: limited.map(|viewer| viewer.role.to_string()),
        }))
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Reply<ClaimReply> {
        let (caller, request) = caller_and_message(request)?;
        Ok(Response::new(ClaimReply { job: self.wait_for_job(&caller, request).await? }))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Reply<HeartbeatReply> {
        let (caller, heartbeat) = caller_and_message(request)?;
        let held =
            jobs::extend_leases(&self.0.pool, &heartbeat, caller.token_id(), self.0.settings.lease).await;
        let held = held.map_err(status)?.ok_or_else(unregistered)?;
        let lost = heartbeat.tokens.into_iter().filter(|token| !held.contains(token)).collect();
        Ok(Response::new(HeartbeatReply { lost }))
    }

    async fn complete(&self, request: Request<Completion>) -> Reply<CompletionReply> {
        let Completion { token, built, ran, shortfall } = request.into_inner();
        let built = built.map(document::decode).transpose()?;
        let ran: Vec<_> = ran.into_iter().map(run_result).collect::<Result<_, _>>()?;
        let shortfall =
            shortfall.map(|each| Shortfall { reason: diagnostic(each.reason.as_bytes()), ..each });
        let returned = match (built, shortfall) {
            (None, None) => Returned::Ran(ran),
            (None, Some(shortfall)) => Returned::Unfinished { ran, shortfall },
            (Some(outcome), None) if ran.is_empty() => Returned::Built(outcome),
            (Some(_), _) => Returned::Contradictory,
        };
        let accepted = self.0.complete(&token, returned).await.map_err(status)?;
        self.0.counters.fenced_results.inc_by((!accepted).into());
        Ok(Response::new(CompletionReply { accepted }))
    }

    async fn leave(&self, request: Request<Session>) -> Reply<Empty> {
        let (caller, Session { session }) = caller_and_message(request)?;
        agents::leave(&self.0.pool, caller.token_id(), &session).await.map_err(status)?;
        self.0.fleet.invalidate().await;
        Ok(Response::new(Empty {}))
    }
}
