//! The `payoff` command.

mod args;
mod bisect;
mod client;
mod commands;
mod compare;
mod export;
mod import;
mod local;
mod programs;
mod progress;
mod render;
mod source;
mod sweep_input;
mod upload;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use payoff_agent::service::{self, LogFormat};

use self::args::{Cli, Command};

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
        Command::Compare(args) => return compare::compare(args).await,
        Command::Run(args) => return commands::run::run(args).await,
        Command::Bisect(args) => return bisect::bisect(args).await,
        Command::Gate(args) => return commands::gate::gate(args).await,
        Command::Policy(command) => return commands::policy::policy(command).await,
        Command::Doctor => return commands::doctor::doctor(),
        Command::Calibrate(args) => return commands::calibrate::calibrate(args).await,
        Command::Submit(args) => return commands::submit::submit(args).await,
        Command::Watch(args) => return commands::watch::watch(args).await,
        Command::Cancel(args) => commands::watch::cancel(args).await?,
        Command::Retry(args) => commands::watch::retry(args).await?,
        Command::Agents(args) => commands::agents::agents(args).await?,
        Command::Executable(args) => commands::executable::executable(args).await?,
        Command::Serve(args) => commands::serve::serve(args).await?,
        Command::Token(command) => commands::token::token(command).await?,
        Command::Gc(args) => commands::gc::gc(args).await?,
        Command::Backup { file } => commands::backup::backup(&file)?,
        Command::Restore { file } => commands::backup::restore(&file).await?,
        Command::Report(args) => commands::report::report(args).await?,
        Command::Regressions(args) => commands::regressions::regressions(args).await?,
        Command::Import(args) => import::import(args).await?,
        Command::Export(args) => export::export(args).await?,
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
    match &cli.command {
        Command::Serve(args) => service::start_logging("info", args.log_format),
        _ => service::start_logging("warn", LogFormat::Text),
    }
    service::block_on(dispatch(cli.command)).unwrap_or_else(|error| service::fail(&error))
}
