//! Moves files in chunks, and checks them by hash.

use tokio_stream::Stream;
use tonic::transport::Channel;
use tonic::{Status, Streaming};

use crate::v1::artifacts_client::ArtifactsClient;
use crate::v1::{Chunk, Hash};

pub const MOST_ARTIFACT_BYTES: usize = 256 << 20;
const CHUNK_BYTES: usize = 256 << 10;

pub fn hash(content: &[u8]) -> String {
    blake3::hash(content).to_string()
}

pub fn is_hash(text: &str) -> bool {
    blake3::Hash::from_hex(text).is_ok()
}

pub fn chunks(content: Vec<u8>) -> impl Stream<Item = Chunk> {
    let starts = (0..content.len()).step_by(CHUNK_BYTES);
    tokio_stream::iter(
        starts.map(move |start| Chunk {
            data: content[start..content.len().min(start + CHUNK_BYTES)].to_vec(),
        }),
    )
}

pub async fn join(mut chunks: Streaming<Chunk>, most_bytes: usize) -> Result<Vec<u8>, Status> {
    let mut content = Vec::new();
    while let Some(chunk) = chunks.message().await? {
        content.extend(chunk.data);
        if content.len() > most_bytes {
            return Err(Status::resource_exhausted(format!(
                "a file is larger than the limit of {} MiB",
                most_bytes >> 20
            )));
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

pub async fn upload(client: &mut ArtifactsClient<Channel>, content: Vec<u8>) -> Result<(), Status> {
    let expected = hash(&content);
    verify(&expected, &client.upload(chunks(content)).await?.into_inner().hex)
}

pub async fn download(client: &mut ArtifactsClient<Channel>, hex: &str) -> Result<Vec<u8>, Status> {
    let content =
        join(client.download(Hash { hex: hex.to_owned() }).await?.into_inner(), MOST_ARTIFACT_BYTES).await?;
    verify(hex, &hash(&content))?;
    Ok(content)
}
