//! Sends a sweep to the farm: its sources, or what this machine's compilers make of them.

use std::process::ExitCode;

use anyhow::Result;
use payoff_client::client::{Client, Until};
use payoff_client::farm::{self, Farm};
use payoff_client::shipping::{self, Builders};
use payoff_model::origin::Origin;

use crate::args::common::Format;
use crate::args::farm::{BuildPlace, SubmitArgs};
use crate::progress::Terminal;
use crate::{output, render};

pub async fn submit(args: SubmitArgs) -> Result<ExitCode> {
    let sweep = args.sweep.load(&["submit", "--wait"])?;
    let (client, priority) = (Client { connection: args.remote.remote().connection()? }, args.priority);
    let builders = match args.build {
        BuildPlace::Auto => Builders::Either,
        BuildPlace::Here => Builders::ThisMachine,
        BuildPlace::Farm => Builders::TheFarms,
    };
    let origin = Origin::User(shipping::ship(&sweep, builders, &client, &Terminal).await?);
    if args.wait {
        let report = Farm::Remote { client, priority }.run(&origin, args.output.detail(), &Terminal).await?;
        output::print(render::report(&report, &args.output)?)?;
        return Ok(super::run::exit_code(&report));
    }
    let id = farm::submit(&client, &origin, priority, Until::FirstLook, &Terminal).await?;
    output::print(if args.output.format == Format::Json {
        format!("{{\"sweep\": {id}}}\n")
    } else {
        format!("{id}\n")
    })?;
    Ok(ExitCode::SUCCESS)
}
