//! The JSON documents inside messages.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tonic::Status;

pub fn encode(document: &impl Serialize) -> String {
    serde_json::to_string(document).expect("documents are plain data")
}

pub fn decode<T: DeserializeOwned>(text: impl AsRef<[u8]>) -> Result<T, Status> {
    serde_json::from_slice(text.as_ref())
        .map_err(|error| Status::invalid_argument(format!("a malformed document: {error}")))
}
