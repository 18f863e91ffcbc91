//! All that is kept of a build in order to set it against another.

use std::io::Read;

use anyhow::Result;
use payoff_model::artifact::MOST_ARTIFACT_BYTES;
use serde::{Deserialize, Serialize};

use crate::code::Function;
use crate::tally::Tally;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ListedFunction {
    pub name: String,
    pub bytes: u64,
    pub hash: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Inventory {
    version: u32,
    pub(crate) code_bytes: u64,
    pub(crate) functions: Vec<ListedFunction>,
    /// None if every source was machine code already.
    pub(crate) tally: Option<Tally>,
}

impl Inventory {
    /// Raise it when a hash or a count changes its meaning. Inventories of two versions are never compared.
    pub const VERSION: u32 = 1;

    pub fn new(code_bytes: u64, functions: Vec<Function>, tally: Option<Tally>) -> Self {
        let listed = |Function { name, bytes, hash, .. }| ListedFunction { name, bytes, hash };
        Self {
            version: Self::VERSION,
            code_bytes,
            functions: functions.into_iter().map(listed).collect(),
            tally,
        }
    }

    pub fn pack(&self) -> Result<Vec<u8>> {
        Ok(zstd::encode_all(&serde_json::to_vec(self)?[..], 1)?)
    }

    pub fn unpack(packed: &[u8]) -> Result<Self> {
        let mut json = Vec::new();
        zstd::Decoder::new(packed)?.take(MOST_ARTIFACT_BYTES as u64).read_to_end(&mut json)?;
        let inventory: Self = serde_json::from_slice(&json)?;
        anyhow::ensure!(inventory.version == Self::VERSION, "it is from another version of payoff");
        Ok(inventory)
    }
}
