//! The `payoff` command.

mod args;
mod client;
mod commands;
mod home;
mod local;
mod render;
mod sweep_input;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use tracing_subscriber::EnvFilter;

use self::args::{Cli, Command};

/// The exit status when a command could not do its work.
const COULD_NOT_RUN: u8 = 2;

/// Writes results to stdout. A reader that has left, such as `head`, is no error.
fn print(content: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(content.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

async fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(args) => return commands::run::run(args).await,
        Command::Doctor => return commands::doctor::doctor(),
        Command::Calibrate(args) => return commands::calibrate::calibrate(args).await,
        Command::Show(args) => commands::show::show(args).await?,
        Command::List(args) => commands::list::list(args).await?,
        Command::Init { folder } => commands::init::init(&folder)?,
        Command::Studies(args) => commands::studies::studies(&args)?,
        Command::Plugin(args) => commands::plugin::plugin(&args)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "payoff", &mut script);
            print(script)?;
        }
        Command::KeepPostgres { folder } => local::keeper::keep(&folder)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let filter = EnvFilter::try_from_env("PAYOFF_LOG").unwrap_or_else(|_| EnvFilter::new("payoff=warn"));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(cli.command));
        // After Ctrl-C a job may still be running. Its processes die with this one.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        match error.downcast_ref::<tonic::Status>() {
            Some(status) => eprintln!("error: {}", status.message()),
            None => eprintln!("error: {}", format!("{error:#}").trim_start_matches("error: ")),
        }
        ExitCode::from(COULD_NOT_RUN)
    })
}
