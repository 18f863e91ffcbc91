//! The gRPC API, and the helpers that both of its ends share.

pub mod connection;
pub mod document;
pub mod outcome;
pub mod remote;
pub mod transfer;

#[allow(clippy::pedantic, reason = "generated code")]
pub mod v1 {
    tonic::include_proto!("payoff.v1");
}

/// A job may carry the raw samples of several comparisons.
pub const MOST_MESSAGE_BYTES: usize = 64 << 20;
