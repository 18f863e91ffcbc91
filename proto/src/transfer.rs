//! Moves files in chunks, and checks them by hash.

use payoff_model::artifact::{MOST_ARTIFACT_BYTES, hash};
use tokio_stream::Stream;
use tonic::{Status, Streaming};

use crate::connection::Connection;
use crate::v1::artifacts_client::ArtifactsClient;
use crate::v1::{Chunk, Hash, Hashes};

pub const CHUNK_BYTES: usize = 256 << 10;

pub fn chunks(content: Vec<u8>) -> impl Stream<Item = Chunk> {
    let starts = (0..content.len()).step_by(CHUNK_BYTES);
    tokio_stream::iter(
        starts.map(move |start| Chunk {
            data: content[start..content.len().min(start + CHUNK_BYTES)].to_vec(),
        }),
    )
}

pub fn too_large() -> Status {
    Status::out_of_range(format!("a file is larger than the limit of {} MiB", MOST_ARTIFACT_BYTES >> 20))
}

pub async fn join(mut chunks: Streaming<Chunk>, most_bytes: usize) -> Result<Vec<u8>, Status> {
    let mut content = Vec::new();
    while let Some(chunk) = chunks.message().await? {
        content.extend(chunk.data);
        if content.len() > most_bytes {
            return Err(too_large());
        }
    }
    Ok(content)
}

fn verify(expected: &str, actual: &str) -> Result<(), Status> {
    if expected == actual {
        Ok(())
    } else {
        Err(Status::data_loss(format!("artifact {expected} arrived damaged")))
    }
}

impl Connection {
    pub async fn missing(&self, hex: &[String]) -> Result<Vec<String>, Status> {
        let ask = |wire| async { ArtifactsClient::new(wire).missing(Hashes { hex: hex.to_vec() }).await };
        Ok(self.call(ask).await?.hex)
    }

    pub async fn upload(&self, content: &[u8]) -> Result<String, Status> {
        if content.len() > MOST_ARTIFACT_BYTES {
            return Err(too_large());
        }
        let send = |wire| async { ArtifactsClient::new(wire).upload(chunks(content.to_vec())).await };
        let arrived = self.call(send).await?.hex;
        verify(&hash(content), &arrived).map(|()| arrived)
    }

    pub async fn download(&self, hex: &str) -> Result<Vec<u8>, Status> {
        let fetch = |wire| async {
            let chunks = ArtifactsClient::new(wire).download(Hash { hex: hex.to_owned() }).await?;
            join(chunks.into_inner(), MOST_ARTIFACT_BYTES).await
        };
        let content = self.persist(fetch).await?;
        verify(hex, &hash(&content)).map(|()| content)
    }
}
