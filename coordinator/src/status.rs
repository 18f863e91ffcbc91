//! Turns an error into what a client is told.

use tonic::Status;

use crate::store::errors::passing_cause;

/// A client repeats a call that is `unavailable`, and no other.
#[allow(clippy::needless_pass_by_value, reason = "for map_err")]
pub fn status(error: anyhow::Error) -> Status {
    match passing_cause(&error) {
        Some(cause) => Status::unavailable(format!("its database: {cause}")),
        None => Status::failed_precondition(format!("{error:#}")),
    }
}
