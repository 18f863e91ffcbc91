//! This machine's database.

use anyhow::{Context, Result};
use payoff_host::home;
use sqlx::postgres::PgConnectOptions;

use super::postgres::PrivatePostgres;

/// `DATABASE_URL`, or else the private Postgres, which stays up while its handle lives.
pub fn open() -> Result<(PgConnectOptions, Option<PrivatePostgres>)> {
    if let Some(url) = home::setting("DATABASE_URL") {
        anyhow::ensure!(
            url.starts_with("postgres"),
            "DATABASE_URL must name a Postgres, as postgres://user@host/database"
        );
        return Ok((url.parse().context("DATABASE_URL is malformed")?, None));
    }
    let postgres = PrivatePostgres::join(&home::folder()?.join("postgres"))?;
    Ok((postgres.options(), Some(postgres)))
}
