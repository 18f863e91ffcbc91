//! Runs changes of known size, and counts how often the verdicts and intervals are right.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use payoff_agent::home;
use payoff_agent::machine;
use payoff_model::machine::Calibration;
use payoff_model::param::{Axis, Value};
use payoff_model::plan::{Options, Plan};
use payoff_model::report::State;
use payoff_model::sweep_file;
use payoff_stats::calibration::{self, Trial};

use crate::args::{CalibrateArgs, Format};
use crate::local::LocalFarm;
use crate::local::agent::OwnAgent;
use crate::render;
use crate::render::document::{Block, Document, Table};

static KERNELS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/calibration");

fn plan(trials: i64) -> Result<Plan> {
    let folder = home::cache()?.unpack(&KERNELS)?;
    let mut sweep =
        sweep_file::parse(&std::fs::read_to_string(folder.join("sweep.toml"))?, machine::host_arch()?)?;
    for kernel in &mut sweep.kernels {
        kernel.params.insert("trial".into(), Axis::List((1..=trials).map(Value::Int).collect()));
    }
    Ok(Plan::new(sweep, folder, Options { run_identical: true, ..Options::default() }))
}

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
    let plan = plan(args.trials)?;
    let agent = OwnAgent::survey(&plan, args.cpu)?;
    ensure!(!agent.profile.machine.emulated, "this machine is emulated, so it cannot measure time");
    let mut farm = LocalFarm::start().await?;
    let id = farm.run(&plan, agent).await?;
    let report = farm.client.report(Some(id), true).await?;
    ensure!(report.state == State::Finished, "the calibration was interrupted, and nothing was concluded");
    ensure!(!report.has_broken(), "a calibration kernel did not run; `payoff show {id}` says why");

    let trials: Option<Vec<_>> =
        report.comparisons.iter().map(|comparison| Trial::alone(comparison, plan.options.margin)).collect();
    let calibration = calibration::assess(id, &trials.context("a calibration comparison has no samples")?);
    let machine = report.machines.first().context("the calibration ran on no machine")?;
    farm.client.record_calibration(machine.id, &calibration).await?;
    crate::print(match args.format {
        Format::Json => render::json(&calibration)?,
        format => describe(&calibration, &machine.machine.core).render(format)?,
    })?;
    Ok(ExitCode::SUCCESS)
}
