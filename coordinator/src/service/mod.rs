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
use payoff_proto::{MOST_MESSAGE_BYTES, transfer};
use tokio_stream::{Stream, StreamExt};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::access::Caller;
use crate::coordinator::Coordinator;

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

struct Service(Arc<Coordinator>);

fn shutting_down() -> Status {
    Status::unavailable("it is shutting down")
}

fn caller_and_message<T>(request: Request<T>) -> Result<(Caller, T), Status> {
    let caller = request.extensions().get().cloned().ok_or_else(|| Status::unauthenticated("no caller"))?;
    Ok((caller, request.into_inner()))
}

fn in_chunks(content: Vec<u8>) -> Response<Replies<Chunk>> {
    Response::new(Box::pin(transfer::chunks(content).map(Ok)))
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
