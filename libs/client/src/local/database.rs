//! This machine's database: the one in `DATABASE_URL`, or else the private Postgres.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use payoff_coordinator::{Coordinator, Settings};
use payoff_host::home;
use sqlx::postgres::PgConnectOptions;

use super::disk;
use super::postgres::{DATA, PrivatePostgres};

/// A private Postgres stays up while this lives.
pub struct Database {
    pub(super) options: PgConnectOptions,
    pub(super) private: Option<PrivatePostgres>,
}

fn postgres_folder(home: &Path) -> PathBuf {
    home.join("postgres")
}

/// Where it is, for a message. A URL may hold a password, so it is not shown.
pub fn place() -> Result<String> {
    Ok(match home::setting("DATABASE_URL") {
        Some(_) => "the database that DATABASE_URL names".to_owned(),
        None => home::path()?.display().to_string(),
    })
}

impl Database {
    /// For a command that records something.
    pub fn open_or_create() -> Result<Self> {
        if let Some(url) = home::setting("DATABASE_URL") {
            ensure!(
                url.starts_with("postgres"),
                "DATABASE_URL must name a Postgres, as postgres://user@host/database"
            );
            return Ok(Self { options: url.parse().context("DATABASE_URL is malformed")?, private: None });
        }
        let folder = postgres_folder(&home::folder()?);
        let postgres = PrivatePostgres::join(&folder).map_err(|error| disk::explain(&folder, error))?;
        Ok(Self { options: postgres.options(), private: Some(postgres) })
    }

    /// None if payoff has never used it. It then stays unused, so that a backup can be restored into it.
    pub async fn open_existing() -> Result<Option<Self>> {
        if home::setting("DATABASE_URL").is_none() {
            let data = postgres_folder(&home::path()?).join(DATA);
            if !data.try_exists().with_context(|| format!("cannot read {}", data.display()))? {
                return Ok(None);
            }
        }
        let database = Self::open_or_create()?;
        let is_unused = payoff_coordinator::is_unused_database(&database.options).await;
        let is_unused = is_unused.map_err(|error| database.explain(error))?;
        Ok((!is_unused).then_some(database))
    }

    /// Makes the tables, or brings them up to date.
    pub async fn coordinator(&self, settings: Settings) -> Result<Arc<Coordinator>> {
        Coordinator::connect(self.options.clone(), settings).await.map_err(|error| self.explain(error))
    }

    /// Starts a private Postgres again if it has died, and says whether it had.
    pub fn revive(&mut self) -> Result<bool> {
        let Some(postgres) = &mut self.private else { return Ok(false) };
        tokio::task::block_in_place(|| postgres.revive())
            .map_err(|error| disk::explain(postgres.folder(), error))
    }

    pub(super) fn private_folder(&self) -> Option<&Path> {
        self.private.as_ref().map(PrivatePostgres::folder)
    }

    /// Puts a full disk in place of the database trouble that it causes. Other errors pass through.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let is_trouble = payoff_coordinator::is_passing(&error)
            || error.downcast_ref().is_some_and(payoff_proto::connection::is_passing);
        match self.private_folder() {
            Some(folder) if is_trouble => disk::explain(folder, error),
            _ => error,
        }
    }
}
