/// Whether the same request could succeed later.
pub fn is_passing(error: &anyhow::Error) -> bool {
    error.chain().any(is_passing_cause)
}

fn is_passing_cause(error: &(dyn std::error::Error + 'static)) -> bool {
    match error.downcast_ref() {
        // By SQLSTATE class: a lost connection, a deadlock, a lack of resources, a shutdown, an I/O error.
        Some(sqlx::Error::Database(error)) => {
            error.code().is_some_and(|code| ["08", "25", "40", "53", "57", "58"].contains(&&code[..2]))
        }
        Some(error) => {
            matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_))
        }
        None => false,
    }
}
