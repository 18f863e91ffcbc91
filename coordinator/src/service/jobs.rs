use std::time::Duration;

use payoff_model::text::diagnostic;
use payoff_proto::document;
use payoff_proto::v1::jobs_server::Jobs;
use payoff_proto::v1::{
    AgentId, ClaimReply, Completion, CompletionReply, Empty, HeartbeatRequest, Registration, completion,
};
use tokio::time::{Instant, timeout_at};
use tonic::{Request, Response, Status};

use super::{Reply, Service, internal};
use crate::leases::JobResult;
use crate::store::machines;

/// Short enough that a NAT does not forget the connection.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

#[tonic::async_trait]
impl Jobs for Service {
    async fn register(&self, request: Request<Registration>) -> Reply<AgentId> {
        let Registration { session, machine, abilities } = request.into_inner();
        let id = machines::register(&self.0.pool, &session, &document::decode(machine)?, abilities)
            .await
            .map_err(internal)?;
        Ok(Response::new(AgentId { id }))
    }

    async fn claim(&self, request: Request<AgentId>) -> Reply<ClaimReply> {
        let (coordinator, agent) = (&self.0, request.get_ref().id);
        let abilities = machines::abilities(&coordinator.pool, agent).await.map_err(internal)?;
        let abilities =
            abilities.ok_or_else(|| Status::not_found(format!("agent {agent} is not registered")))?;
        let deadline = Instant::now() + LONGEST_WAIT;
        while timeout_at(deadline, coordinator.offers.wait_for(&abilities)).await.is_ok() {
            let Some(offered) = coordinator.offers.suiting(&abilities) else { continue };
            if let Some(job) = coordinator.claim(agent, &abilities).await.map_err(internal)? {
                return Ok(Response::new(ClaimReply { job: Some(job) }));
            }
            coordinator.offers.withdraw(&offered, &abilities);
            coordinator.changed.notify_one();
        }
        Ok(Response::new(ClaimReply { job: None }))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Reply<Empty> {
        let HeartbeatRequest { agent, tokens } = request.into_inner();
        self.0.extend_leases(agent, &tokens).await.map_err(internal)?;
        Ok(Response::new(Empty {}))
    }

    async fn complete(&self, request: Request<Completion>) -> Reply<CompletionReply> {
        let Completion { token, result } = request.into_inner();
        let result = match result.ok_or_else(|| Status::invalid_argument("a completion needs a result"))? {
            completion::Result::Built(outcome) => JobResult::Built(document::decode(outcome)?),
            completion::Result::Ran(outcomes) => JobResult::Ran(document::decode(outcomes)?),
            completion::Result::Trouble(reason) => JobResult::Trouble(diagnostic(reason.as_bytes())),
        };
        Ok(Response::new(CompletionReply {
            accepted: self.0.complete(&token, result).await.map_err(internal)?,
        }))
    }
}
