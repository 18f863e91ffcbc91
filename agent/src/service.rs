//! What `payoff` and `payoff-agent` share as programs: logs, the signals that stop them, and how they end.

use std::process::ExitCode;

use anyhow::Result;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing_subscriber::EnvFilter;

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

/// Ctrl-C and SIGTERM, caught from the moment that this is made.
pub struct StopSignals([Signal; 2]);

impl StopSignals {
    pub fn catch() -> Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(work);
    // A job may still be running. Its processes die with this one.
    runtime.shutdown_background();
    outcome
}

/// The exit status when a command could not do its work.
pub const COULD_NOT_RUN: u8 = 2;

pub fn fail(error: &anyhow::Error) -> ExitCode {
    match error.downcast_ref::<tonic::Status>() {
        Some(status) => eprintln!("error: {}", status.message()),
        None => eprintln!("error: {}", format!("{error:#}").trim_start_matches("error: ")),
    }
    ExitCode::from(COULD_NOT_RUN)
}
