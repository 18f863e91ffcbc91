//! Everything is in Postgres, artifacts included, so a backup is one consistent dump.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use payoff_host::home;
use payoff_model::text::diagnostic;

use super::postgres::PrivatePostgres;
use super::{database, keeper};

/// One of Postgres's client programs, pointed at the database.
fn client(program: &str, private: Option<&PrivatePostgres>) -> Result<Command> {
    let beside_the_server =
        keeper::binaries(None).map(|folder| folder.join(program)).filter(|path| path.exists());
    let mut command = Command::new(beside_the_server.unwrap_or_else(|| program.into()));
    if let Some(private) = private {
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

/// An earlier backup of the same name stays until the new one is whole.
pub fn backup(file: &Path) -> Result<()> {
    let (_, private) = database::open()?;
    let write = || {
        let partial = tempfile::NamedTempFile::new_in(
            std::path::absolute(file)?.parent().context("it is not a file")?,
        )?;
        run(client("pg_dump", private.as_ref())?.arg("--format=custom").stdout(partial.reopen()?))?;
        partial.as_file().sync_all()?;
        anyhow::Ok(partial.persist(file).map(drop)?)
    };
    write().with_context(|| format!("cannot back up to {}", file.display()))
}

pub async fn restore(file: &Path) -> Result<()> {
    let dump = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
    let (database, private) = database::open()?;
    ensure!(
        payoff_coordinator::is_unused_database(&database).await?,
        "payoff has used this database; restore into a new PAYOFF_HOME, or an empty DATABASE_URL"
    );
    let flags = ["--single-transaction", "--no-owner", "--no-privileges"];
    run(client("pg_restore", private.as_ref())?.args(flags).stdin(dump))
        .with_context(|| format!("cannot restore {}", file.display()))
}
