//! The gRPC services. Wire types stop here.

mod artifacts;
mod farm;
mod jobs;
mod sweeps;

use std::pin::Pin;
use std::sync::Arc;

use payoff_proto::v1::Chunk;
use payoff_proto::v1::artifacts_server::ArtifactsServer;
use payoff_proto::v1::farm_server::FarmServer;
use payoff_proto::v1::jobs_server::JobsServer;
use payoff_proto::v1::sweeps_server::SweepsServer;
use payoff_proto::{MOST_MESSAGE_BYTES, artifact};
use tokio_stream::{Stream, StreamExt};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::Coordinator;
use crate::access::Caller;

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

struct Service(Arc<Coordinator>);

/// Whether the same request could succeed later.
pub fn is_passing(error: &anyhow::Error) -> bool {
    error.chain().any(is_passing_cause)
}

fn is_passing_cause(error: &(dyn std::error::Error + 'static)) -> bool {
    match error.downcast_ref() {
        // By SQLSTATE class: a lost connection, a deadlock, a lack of resources, a shutdown, an I/O error.
        Some(sqlx::Error::Database(error)) => {
            error.code().is_some_and(|code| ["08", "25", "40", "53", "57", "58"].contains(&&code[..2]))
        }
        Some(error) => {
            matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_))
        }
        None => false,
    }
}

/// A client repeats a call that is `unavailable`, and no other.
#[allow(clippy::needless_pass_by_value, reason = "for map_err")]
pub fn status(error: anyhow::Error) -> Status {
    if is_passing(&error) {
        Status::unavailable(format!("its database: {error}"))
    } else {
        Status::failed_precondition(format!("{error:#}"))
    }
}

fn shutting_down() -> Status {
    Status::unavailable("it is shutting down")
}

fn opened<T>(request: Request<T>) -> Result<(Caller, T), Status> {
    let caller = request.extensions().get().cloned().ok_or_else(|| Status::unauthenticated("no caller"))?;
    Ok((caller, request.into_inner()))
}

fn in_chunks(content: Vec<u8>) -> Response<Replies<Chunk>> {
    Response::new(Box::pin(artifact::chunks(content).map(Ok)))
}

impl Coordinator {
    pub(crate) fn services(self: &Arc<Self>) -> axum::Router {
        let service = Arc::new(Service(self.clone()));
        Routes::new(SweepsServer::from_arc(service.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES))
            .add_service(JobsServer::from_arc(service.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES))
            .add_service(FarmServer::from_arc(service.clone()))
            .add_service(ArtifactsServer::from_arc(service))
            .prepare()
            .into_axum_router()
    }
}
