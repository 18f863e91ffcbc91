//! What `payoff` and `payoff-agent` share as commands: the flags that name a farm, logs, manuals, and how they end.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::FalseyValueParser;
use clap_complete::Shell;
use payoff_proto::remote::Remote;
use tracing_subscriber::EnvFilter;

#[derive(clap::Args)]
#[command(next_help_heading = "Farm")]
pub struct FarmFlags {
    /// The coordinator, such as https://farm.example.org:7878; several, with commas, if they share a database
    #[arg(long, env = "PAYOFF_URL")]
    #[allow(clippy::doc_markdown, reason = "this is help text")]
    url: Option<String>,
    /// A file that holds the token [default: the token is in the variable PAYOFF_TOKEN]
    #[arg(long, env = "PAYOFF_TOKEN_FILE", value_name = "FILE")]
    #[allow(clippy::doc_markdown, reason = "this is help text")]
    token_file: Option<PathBuf>,
    /// The certificate to trust, in PEM, in place of the system's
    #[arg(long, env = "PAYOFF_CA", value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Send the token and the code unencrypted to another machine
    #[arg(long, env = "PAYOFF_ALLOW_CLEARTEXT", value_parser = FalseyValueParser::new())]
    allow_cleartext: bool,
}

impl FarmFlags {
    pub fn remote(&self) -> Remote {
        Remote {
            url: self.url.clone(),
            token_file: self.token_file.clone(),
            ca: self.ca.clone(),
            allow_cleartext: self.allow_cleartext,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Logs go to stderr. `PAYOFF_LOG` overrides `level`.
pub fn start_logging(level: &str, format: LogFormat) {
    let filter =
        EnvFilter::try_from_env("PAYOFF_LOG").unwrap_or_else(|_| EnvFilter::new(format!("payoff={level}")));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // A log on a full disk must not end the program.
    let logs = logs.log_internal_errors(false);
    match format {
        LogFormat::Text => logs.with_target(false).with_ansi(false).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(work);
    // A job may still be running. Its processes die with this one.
    runtime.shutdown_background();
    outcome
}

/// Writes a command's manual pages and completions under `prefix`, such as a package's `usr`.
pub fn write_manuals(mut command: clap::Command, prefix: &Path) -> Result<()> {
    let folder = |path: &str| {
        let folder = prefix.join("share").join(path);
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        anyhow::Ok(folder)
    };
    clap_mangen::generate_to(command.clone(), folder("man/man1")?)?;
    let name = command.get_name().to_owned();
    for (shell, path) in [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/vendor-completions"),
    ] {
        clap_complete::generate_to(shell, &mut command, &name, folder(path)?)?;
    }
    Ok(())
}

/// The exit status when a command could not do its work.
pub const COULD_NOT_RUN: u8 = 2;

/// What was being done, down to the cause, and each part once.
fn describe(error: &anyhow::Error) -> String {
    let mut parts: Vec<String> = Vec::new();
    for cause in error.chain() {
        if let Some(status) = cause.downcast_ref::<tonic::Status>() {
            parts.push(status.message().to_owned());
            break;
        }
        // Some errors repeat their source's words.
        let part = cause.to_string();
        if !parts.last().is_some_and(|last| last.ends_with(&part)) {
            parts.push(part);
        }
    }
    parts.join(": ").trim_start_matches("error: ").to_owned()
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    // The exit status must be right even if stderr is a file on a full disk.
    let _ = writeln!(std::io::stderr(), "error: {}", describe(error));
    ExitCode::from(COULD_NOT_RUN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_says_what_was_being_done_and_its_cause_once() {
        let refused =
            anyhow::Error::from(tonic::Status::not_found("no such file")).context("cannot fetch it");
        assert_eq!(describe(&refused), "cannot fetch it: no such file");
        let repeated = anyhow::anyhow!("no room").context("cannot write: no room").context("sweep 1");
        assert_eq!(describe(&repeated), "sweep 1: cannot write: no room");
    }
}
