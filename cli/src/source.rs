//! Reaches the recorded sweeps: the farm's, or this machine's.

use anyhow::Result;

use crate::args::farm::Source;
use crate::client::Client;
use crate::local::LocalFarm;

pub struct Opened {
    pub client: Client,
    _local: Option<LocalFarm>,
}

impl Source {
    pub fn is_remote(&self) -> bool {
        self.remote.is_set() && !self.local
    }

    pub async fn open(&self) -> Result<Opened> {
        if self.is_remote() {
            return Ok(Opened { client: Client { connection: self.remote.connection()? }, _local: None });
        }
        let local = LocalFarm::start().await?;
        Ok(Opened { client: local.client.clone(), _local: Some(local) })
    }
}
