//! Turns an error into what a client is told.

use tonic::Status;

use crate::store::errors::is_passing;

/// A client repeats a call that is `unavailable`, and no other.
#[allow(clippy::needless_pass_by_value, reason = "for map_err")]
pub fn status(error: anyhow::Error) -> Status {
    if is_passing(&error) {
        Status::unavailable(format!("its database: {error}"))
    } else {
        Status::failed_precondition(format!("{error:#}"))
    }
}
