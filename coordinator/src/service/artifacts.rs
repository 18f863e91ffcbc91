use std::io::{Seek, Write};

use payoff_model::artifact::MOST_ARTIFACT_BYTES;
use payoff_proto::transfer;
use payoff_proto::v1::artifacts_server::Artifacts;
use payoff_proto::v1::{Chunk, Hash, Hashes};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::{Replies, Reply, Service};
use crate::status::status;
use crate::store::artifacts;

#[allow(clippy::needless_pass_by_value, reason = "for map_err")]
fn no_room(error: std::io::Error) -> Status {
    Status::unavailable(format!("the coordinator cannot write to its temporary folder: {error}"))
}

#[tonic::async_trait]
impl Artifacts for Service {
    type DownloadStream = Replies<Chunk>;

    async fn missing(&self, request: Request<Hashes>) -> Reply<Hashes> {
        let hex = artifacts::missing(&self.0.pool, &request.get_ref().hex).await.map_err(status)?;
        Ok(Response::new(Hashes { hex }))
    }

    /// Through a file, so that a slow sender holds neither memory nor a connection to Postgres.
    async fn upload(&self, request: Request<Streaming<Chunk>>) -> Reply<Hash> {
        let (mut chunks, mut hasher) = (request.into_inner(), blake3::Hasher::new());
        let mut file = tempfile::tempfile().map_err(no_room)?;
        while let Some(Chunk { data }) = chunks.message().await? {
            if hasher.update(&data).count() > MOST_ARTIFACT_BYTES as u64 {
                return Err(transfer::too_large());
            }
            file.write_all(&data).map_err(no_room)?;
        }
        file.rewind().map_err(no_room)?;
        let hex = hasher.finalize().to_string();
        artifacts::put(&self.0.pool, &hex, &file).await.map_err(status)?;
        Ok(Response::new(Hash { hex }))
    }

    async fn download(&self, request: Request<Hash>) -> Reply<Replies<Chunk>> {
        let (pool, hash) = (self.0.pool.clone(), request.into_inner().hex);
        if !artifacts::exists(&pool, &hash).await.map_err(status)? {
            return Err(Status::not_found(format!(
                "there is no artifact {hash}; `payoff gc` may have removed it"
            )));
        }
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            for place in 0.. {
                let Some(data) = artifacts::chunk(&pool, &hash, place).await.transpose() else { break };
                let failed = data.is_err();
                if sender.send(data.map(|data| Chunk { data }).map_err(status)).await.is_err() || failed {
                    break;
                }
            }
        });
        Ok(Response::new(Box::pin(ReceiverStream::new(receiver))))
    }
}
