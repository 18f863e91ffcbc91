use payoff_proto::artifact::{self, MOST_ARTIFACT_BYTES};
use payoff_proto::v1::artifacts_server::Artifacts;
use payoff_proto::v1::{Chunk, Hash, Hashes};
use tonic::{Request, Response, Status, Streaming};

use super::{Replies, Reply, Service, in_chunks, internal};
use crate::store::artifacts;

#[tonic::async_trait]
impl Artifacts for Service {
    type DownloadStream = Replies<Chunk>;

    async fn missing(&self, request: Request<Hashes>) -> Reply<Hashes> {
        let hex = artifacts::missing(&self.0.pool, &request.get_ref().hex).await.map_err(internal)?;
        Ok(Response::new(Hashes { hex }))
    }

    async fn upload(&self, request: Request<Streaming<Chunk>>) -> Reply<Hash> {
        let content = artifact::join(request.into_inner(), MOST_ARTIFACT_BYTES).await?;
        Ok(Response::new(Hash { hex: artifacts::put(&self.0.pool, &content).await.map_err(internal)? }))
    }

    async fn download(&self, request: Request<Hash>) -> Reply<Replies<Chunk>> {
        let hash = &request.get_ref().hex;
        let content = artifacts::get(&self.0.pool, hash).await.map_err(internal)?;
        content.map(in_chunks).ok_or_else(|| Status::not_found(format!("there is no artifact {hash}")))
    }
}
