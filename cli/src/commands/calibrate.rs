use std::process::ExitCode;

use anyhow::Result;
use payoff_model::machine::Calibration;

use crate::args::common::Format;
use crate::args::running::CalibrateArgs;
use crate::output;
use crate::progress::Terminal;
use crate::render::document::{Block, Document, Table};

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

pub async fn calibrate(args: CalibrateArgs) -> Result<ExitCode> {
    let (calibration, machine) =
        payoff_client::calibration::calibrate(args.trials, args.cpu, &Terminal).await?;
    output::print(match args.format {
        Format::Json => output::json(&calibration)?,
        format => describe(&calibration, &machine.core).render(format)?,
    })?;
    Ok(ExitCode::SUCCESS)
}
