//! Everything is in Postgres, artifacts included, so a backup is one consistent dump.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use payoff_host::{home, whole_file};
use payoff_model::text::diagnostic;

use super::database::{self, Database};
use super::{disk, keeper};

/// One of Postgres's client programs, pointed at the database.
fn client(program: &str, database: &Database) -> Result<Command> {
    let beside_the_server =
        keeper::binaries(None).map(|folder| folder.join(program)).filter(|path| path.exists());
    let mut command = Command::new(beside_the_server.unwrap_or_else(|| program.into()));
    if let Some(private) = &database.private {
        command.args(private.client_flags());
        return Ok(command);
    }
    // The password goes by the environment, which other users cannot read.
    let mut url = url::Url::parse(&home::setting("DATABASE_URL").unwrap_or_default())
        .context("DATABASE_URL is malformed")?;
    if let Some(password) = url.password() {
        command.env("PGPASSWORD", &*percent_encoding::percent_decode_str(password).decode_utf8_lossy());
        let _ = url.set_password(None);
    }
    command.arg(format!("--dbname={url}"));
    Ok(command)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().with_context(|| format!("cannot start {program}; install postgresql-client"))?;
    ensure!(output.status.success(), diagnostic(&output.stderr));
    Ok(())
}

/// The database, unless a backup of it to `file` would be a mistake.
async fn to_back_up(file: &Path) -> Result<Database> {
    let place = database::place()?;
    let empty = || {
        format!(
            "there is nothing to back up in {place}; \
             run this with the PAYOFF_HOME or DATABASE_URL of the runs or the coordinator"
        )
    };
    let database = Database::open_existing().await?.with_context(empty)?;
    let holdings = payoff_coordinator::database_holdings(&database.options).await?;
    ensure!(holdings.has_sweeps || holdings.has_tokens, empty());
    // A farm cannot work without tokens.
    if home::setting("PAYOFF_URL").is_some() && !holdings.has_tokens {
        let mismatch = format!("this backs up {place}, and not the farm that PAYOFF_URL names");
        ensure!(
            !file.is_file(),
            "{mismatch}; run it on the coordinator, or unset PAYOFF_URL to replace the file"
        );
        tracing::warn!("{mismatch}");
    }
    Ok(database)
}

/// An earlier backup of the same name stays until the new one is whole.
pub async fn backup(file: &Path) -> Result<()> {
    let write = async {
        let database = to_back_up(file).await?;
        whole_file::write_with(file, 0o600, |dump| {
            run(client("pg_dump", &database)?.arg("--format=custom").stdout(dump.try_clone()?))
        })
    };
    write.await.with_context(|| format!("cannot back up to {}", file.display()))
}

pub async fn restore(file: &Path) -> Result<()> {
    let dump = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
    let database = Database::open_or_create()?;
    ensure!(
        payoff_coordinator::is_unused_database(&database.options).await?,
        "payoff has used this database; restore into a new PAYOFF_HOME, or an empty DATABASE_URL"
    );
    let flags = ["--single-transaction", "--no-owner", "--no-privileges"];
    run(client("pg_restore", &database)?.args(flags).stdin(dump))
        .map_err(|error| match database.private_folder() {
            Some(folder) => disk::explain(folder, error),
            None => error,
        })
        .with_context(|| format!("cannot restore {}", file.display()))
}
