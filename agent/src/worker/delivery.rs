//! Gets a result to a coordinator, and keeps it on disk for as long as none answers.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_model::artifact;
use payoff_proto::connection::{Connection, is_passing};
use payoff_proto::v1::jobs_client::JobsClient;
use payoff_proto::v1::{Completion, Shortfall};
use prost::Message;
use tonic::{Code, Status};

use super::host::Host;
use crate::task::Envelope;

pub struct Delivery {
    pub completion: Completion,
    pub artifacts: Vec<Vec<u8>>,
}

async fn complete(connection: &Connection, completion: &Completion) -> Result<(), Status> {
    let reply =
        connection.call(|wire| async { JobsClient::new(wire).complete(completion.clone()).await }).await?;
    if !reply.accepted {
        tracing::info!("a result was not wanted: its sweep was stopped, or the job has gone elsewhere");
    }
    Ok(())
}

impl Delivery {
    async fn send_whole(&self, connection: &Connection) -> Result<(), Status> {
        if !self.artifacts.is_empty() {
            let hashes: Vec<_> = self.artifacts.iter().map(|content| artifact::hash(content)).collect();
            let missing = connection.missing(&hashes).await?;
            for (content, _) in self.artifacts.iter().zip(&hashes).filter(|(_, hash)| missing.contains(hash))
            {
                connection.upload(content).await?;
            }
        }
        complete(connection, &self.completion).await
    }

    /// A result that is refused, as one that is too large is, goes back as a shortfall.
    async fn send(&self, connection: &Connection) -> Result<(), Status> {
        match self.send_whole(connection).await {
            Err(status) if !is_passing(&status) && status.code() != Code::Unauthenticated => {
                let reason = format!("its result was refused: {}", status.message());
                let shortfall = Some(Shortfall { reason, ..Shortfall::default() });
                let token = self.completion.token.clone();
                complete(connection, &Completion { token, shortfall, ..Completion::default() }).await
            }
            sent => sent,
        }
    }

    fn spool(&self, folder: &Path) -> Result<PathBuf> {
        let envelope = Envelope { head: self.completion.encode_to_vec(), files: self.artifacts.clone() };
        let partial = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&partial, envelope.encode_to_vec())?;
        let path = folder.join(artifact::hash(self.completion.token.as_bytes()));
        partial.persist(&path)?.sync_all()?;
        Ok(path)
    }

    /// `connection` must be one that gives up.
    pub async fn deliver(&self, connection: &Connection, host: &Host) -> Result<(), Status> {
        match self.send(connection).await {
            Err(status) if is_passing(&status) => {}
            sent => return sent,
        }
        let spooled = host.farm_storage.as_ref().and_then(|farm_storage| {
            let spooled = self.spool(&farm_storage.spool);
            spooled.inspect_err(|error| tracing::warn!("a result is kept in memory only: {error:#}")).ok()
        });
        if let Some(sent) = host.stopping.run_until_cancelled(self.send(&connection.patient())).await {
            sent?;
            spooled.map(fs::remove_file);
        }
        Ok(())
    }
}

/// Sends what an earlier agent in this home could not.
pub async fn send_spooled(folder: &Path, connection: &Connection) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let read = || {
            let envelope = Envelope::decode(&*fs::read(&path)?)?;
            anyhow::Ok(Delivery {
                completion: Completion::decode(&*envelope.head)?,
                artifacts: envelope.files,
            })
        };
        match read() {
            Ok(delivery) => delivery.send(connection).await?,
            Err(error) => tracing::warn!("dropping {}: {error:#}", path.display()),
        }
        // Another agent in the same home may have been quicker.
        let _ = fs::remove_file(path);
    }
    Ok(())
}
