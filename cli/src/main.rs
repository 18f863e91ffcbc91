//! The `payoff` command.

mod args;
mod commands;
mod output;
mod progress;
mod render;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use payoff_client::local::{backup, keeper};
use payoff_startup::LogFormat;

use self::args::{Cli, Command};

async fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Compare(args) => return Box::pin(commands::compare::compare(*args)).await,
        Command::Run(args) => return commands::run::run(args).await,
        Command::Bisect(args) => return Box::pin(commands::bisect::bisect(args)).await,
        Command::Gate(args) => return commands::gate::gate(args).await,
        Command::Policy(command) => return commands::policy::policy(command).await,
        Command::Doctor => return commands::doctor::doctor(),
        Command::InstallQemu => return commands::install_qemu::install_qemu(),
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
        Command::Backup { file } => backup::backup(&file).await?,
        Command::Restore { file } => backup::restore(&file).await?,
        Command::Report(args) => commands::report::report(args).await?,
        Command::Regressions(args) => commands::regressions::regressions(args).await?,
        Command::Import(args) => commands::import::import(args).await?,
        Command::Export(args) => commands::export::export(args).await?,
        Command::Show(args) => commands::show::show(args).await?,
        Command::List(args) => commands::list::list(args).await?,
        Command::Init { folder } => commands::studies::init(&folder)?,
        Command::Studies(args) => commands::studies::studies(&args)?,
        Command::Corpus(args) => commands::corpus::corpus(&args)?,
        Command::Plugin(args) => commands::plugin::plugin(&args)?,
        Command::Schema { of } => commands::schema::schema(of)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "payoff", &mut script);
            output::print(script)?;
        }
        Command::KeepPostgres { folder } => keeper::keep(&folder)?,
        Command::WriteManuals { prefix } => payoff_startup::write_manuals(Cli::command(), &prefix)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    match &cli.command {
        Command::Serve(args) => payoff_startup::start_logging("info", args.log_format),
        _ => payoff_startup::start_logging("warn", LogFormat::Text),
    }
    payoff_startup::block_on(dispatch(cli.command)).unwrap_or_else(|error| payoff_startup::fail(&error))
}
