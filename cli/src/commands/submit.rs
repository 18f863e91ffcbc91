//! Sends a sweep to the farm: its sources, or what this machine's compilers make of them.

use std::process::ExitCode;

use anyhow::Result;
use payoff_client::client::{Client, Until};
use payoff_client::farm::{self, Farm};
use payoff_client::shipping;
use payoff_model::origin::Origin;
use payoff_model::report::Report;
use payoff_sweep_file::load::LoadedSweep;

use crate::args::common::{Format, OutputArgs};
use crate::args::farm::{SendingArgs, SubmitArgs};
use crate::progress::Terminal;
use crate::{output, render};

async fn ship(sweep: &LoadedSweep, client: &Client, sending: &SendingArgs) -> Result<Origin> {
    shipping::ship(sweep, sending.builders(), client, &Terminal).await.map(Origin::User)
}

/// Runs a sweep on the farm, and prints its report.
pub async fn execute(
    sweep: &LoadedSweep,
    client: Client,
    sending: &SendingArgs,
    output: &OutputArgs,
) -> Result<Report> {
    let origin = ship(sweep, &client, sending).await?;
    let report =
        Farm::Remote { client, priority: sending.priority }.run(&origin, output.detail(), &Terminal).await?;
    output::print(render::report(&report, output)?)?;
    Ok(report)
}

pub async fn submit(args: SubmitArgs) -> Result<ExitCode> {
    let sweep = args.sweep.load(&["submit", "--wait"])?;
    let client = args.sending.client()?;
    if args.wait {
        return Ok(super::run::exit_code(&execute(&sweep, client, &args.sending, &args.output).await?));
    }
    let origin = ship(&sweep, &client, &args.sending).await?;
    let id = farm::submit(&client, &origin, args.sending.priority, Until::FirstLook, &Terminal).await?;
    output::print(if args.output.format == Format::Json {
        format!("{{\"sweep\": {id}}}\n")
    } else {
        format!("{id}\n")
    })?;
    Ok(ExitCode::SUCCESS)
}
