use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use payoff_client::farm::Farm;
use payoff_client::model_check::{self, Subject};
use payoff_host::machine::{self, Core};
use payoff_model::machine::Calibration;

use crate::args::calibrate::CalibrateArgs;
use crate::args::common::Format;
use crate::progress::Terminal;
use crate::render::document::{Block, Document, Table};
use crate::{output, render};

fn describe(calibration: &Calibration, core: &str) -> Document {
    let mut table = Table::new(&["test", "result"], &[]);
    table.push(["no change, called faster or slower".into(), calibration.false_alarms.to_string().into()]);
    table.push([
        "padding only, called faster or slower".into(),
        calibration.padded_false_alarms.to_string().into(),
    ]);
    table.push(["95% intervals that hold the known effect".into(), calibration.coverage.to_string().into()]);
    for detection in &calibration.detection {
        table.push([
            format!("a {:.0}% change, found with the right sign", detection.change * 100.0).into(),
            detection.found.to_string().into(),
        ]);
    }
    let smallest = calibration
        .smallest_detectable
        .map_or("none of those tried".to_owned(), |change| format!("{:.0}%", change * 100.0));
    table.push(["smallest change found 95% of the time".into(), smallest.into()]);
    let title = format!("calibration of {core}, measured in sweep {}", calibration.sweep);
    Document(vec![Block::Title(title.into()), Block::Table(table)])
}

async fn check_model(args: CalibrateArgs) -> Result<ExitCode> {
    let (core, farm) = if let Some(core) = args.on_farm {
        (core, Farm::Remote { client: args.sending.client()?, priority: args.sending.priority })
    } else {
        let own = machine::describe(Core::choose(args.cpu)?)?;
        let unknown = || format!("payoff does not know LLVM's name for this core, {}", own.core);
        (own.llvm_name.clone().with_context(unknown)?, Farm::Here { cpu: args.cpu })
    };
    let subject = Subject { core, studies: args.studies, sweeps: args.sweeps, kernels: args.kernels };
    let (check, machine) = model_check::check(&subject, &farm, args.sending.builders(), &Terminal).await?;
    output::print(match args.format {
        Format::Json => output::json(&check)?,
        format => render::model_check::describe(&check, &machine.core).render(format)?,
    })?;
    Ok(ExitCode::SUCCESS)
}

pub async fn calibrate(args: CalibrateArgs) -> Result<ExitCode> {
    ensure!(
        args.on_farm.is_some() || !args.sending.names_a_farm(),
        "--url, --priority and --build go with --on-farm"
    );
    if args.model {
        return check_model(args).await;
    }
    let (calibration, machine) =
        payoff_client::calibration::calibrate(args.trials, args.cpu, &Terminal).await?;
    output::print(match args.format {
        Format::Json => output::json(&calibration)?,
        format => describe(&calibration, &machine.core).render(format)?,
    })?;
    Ok(ExitCode::SUCCESS)
}
