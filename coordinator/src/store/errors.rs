//! Tells the database's troubles from other errors.

use std::error::Error;

use graphile_worker::DbError;

/// By SQLSTATE: a lost connection, a deadlock, a lack of resources, a shutdown, an I/O error.
const PASSING: [&str; 6] = ["08", "25", "40", "53", "57", "58"];
/// By SQLSTATE: a lost connection, a server that is stopping or starting.
const OUTAGE: [&str; 2] = ["08", "57P"];

/// Whether the connection failed, or the server answered with one of these `states`.
fn is_among(error: &(dyn Error + 'static), states: &[&str]) -> bool {
    let is_listed = |code: &str| states.iter().any(|state| code.starts_with(state));
    match error.downcast_ref() {
        Some(sqlx::Error::Database(error)) => error.code().is_some_and(|code| is_listed(&code)),
        Some(error) => {
            matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_))
        }
        // The queue keeps only the text of sqlx's error, with a code if the server answered.
        None => error.downcast_ref::<DbError>().is_some_and(|error| error.code().is_none_or(is_listed)),
    }
}

/// Whether the same request could succeed later.
pub fn is_passing(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| is_among(cause, &PASSING))
}

/// Whether Postgres has gone away.
pub fn is_outage(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| is_among(cause, &OUTAGE))
}

/// What is the matter with the database, if the error is a passing one.
pub fn passing_cause(error: &anyhow::Error) -> Option<String> {
    let cause = error.chain().find(|&cause| is_among(cause, &PASSING))?;
    Some(match cause.downcast_ref() {
        Some(sqlx::Error::Database(error)) => error.message().to_owned(),
        Some(sqlx::Error::PoolTimedOut) => "Postgres is down, or too busy to answer".to_owned(),
        Some(sqlx::Error::Io(_)) => "Postgres has stopped, or the connection to it is lost".to_owned(),
        _ => cause.to_string(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_queues_errors_are_judged_as_our_own_are() {
        let judge = |error: DbError| {
            let error = anyhow::Error::from(graphile_worker::errors::GraphileWorkerError::from(error));
            (is_passing(&error), is_outage(&error))
        };
        assert_eq!(judge(DbError::new("the connection closed")), (true, true));
        assert_eq!(judge(DbError::with_code("shutting down", "57P01")), (true, true));
        assert_eq!(judge(DbError::with_code("disk full", "53100")), (true, false));
        assert_eq!(judge(DbError::with_code("no such table", "42P01")), (false, false));
    }

    #[test]
    fn a_context_does_not_hide_the_cause() {
        let error = anyhow::Error::from(sqlx::Error::PoolTimedOut).context("sweep 1");
        assert_eq!(passing_cause(&error).unwrap(), "Postgres is down, or too busy to answer");
    }
}
