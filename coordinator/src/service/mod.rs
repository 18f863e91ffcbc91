//! The gRPC services. Wire types stop here.

mod artifacts;
mod jobs;
mod sweeps;

use std::pin::Pin;
use std::sync::Arc;

use payoff_proto::v1::Chunk;
use payoff_proto::v1::artifacts_server::ArtifactsServer;
use payoff_proto::v1::jobs_server::JobsServer;
use payoff_proto::v1::sweeps_server::SweepsServer;
use payoff_proto::{MOST_MESSAGE_BYTES, artifact};
use tokio_stream::{Stream, StreamExt};
use tonic::service::Routes;
use tonic::{Response, Status};

use crate::Coordinator;

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

struct Service(Arc<Coordinator>);

#[allow(clippy::needless_pass_by_value, reason = "for map_err")]
fn internal(error: anyhow::Error) -> Status {
    Status::internal(format!("{error:#}"))
}

fn in_chunks(content: Vec<u8>) -> Response<Replies<Chunk>> {
    Response::new(Box::pin(artifact::chunks(content).map(Ok)))
}

impl Coordinator {
    pub fn routes(self: &Arc<Self>) -> Routes {
        let service = Arc::new(Service(self.clone()));
        Routes::new(SweepsServer::from_arc(service.clone()))
            .add_service(JobsServer::from_arc(service.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES))
            .add_service(ArtifactsServer::from_arc(service))
    }
}
