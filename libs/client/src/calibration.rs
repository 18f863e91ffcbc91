//! Runs changes of known size, and counts how often the verdicts and intervals are right.

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use payoff_host::home;
use payoff_host::machine::{self, Core};
use payoff_model::machine::{Calibration, Machine};
use payoff_model::origin::Origin;
use payoff_model::param::{Axis, Value};
use payoff_model::plan::Options;
use payoff_model::report::State;
use payoff_stats::calibration::{self, Trial};
use payoff_sweep_file::load::{Changes, LoadedSweep};

use crate::client::Detail;
use crate::farm::Farm;
use crate::observer::Observer;

static KERNELS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/calibration");

/// Records the result with this machine, and returns both.
pub async fn calibrate(
    trials: i64,
    cpu: Option<usize>,
    observer: &dyn Observer,
) -> Result<(Calibration, Machine)> {
    let (file, options) = (
        home::cache()?.unpack(&KERNELS)?.join("sweep.toml"),
        Options { run_identical: true, ..Options::default() },
    );
    let mut plan = LoadedSweep::load(&file, &Changes::default(), options, &|line| observer.note(line))?.plan;
    for workload in &mut plan.sweep.workloads {
        workload.params.insert("trial".into(), Axis::List((1..=trials).map(Value::Int).collect()));
    }
    ensure!(
        !machine::describe(Core::choose(cpu)?)?.emulated,
        "this machine is emulated, so it cannot measure time"
    );
    let farm = Farm::Here { cpu };
    let session = farm.connect_or_create().await?;
    let report = farm.run(&Origin::User(plan), Detail::WithSamples, observer).await?;
    let id = report.sweep;
    ensure!(report.state == State::Finished, "the calibration was interrupted, and nothing was concluded");
    ensure!(!report.has_broken(), "a calibration kernel did not run; `payoff show {id}` says why");
    let trials: Option<Vec<_>> =
        report.comparisons.iter().map(|comparison| Trial::alone(comparison, report.options.margin)).collect();
    let calibration = calibration::assess(id, &trials.context("a calibration comparison has no samples")?);
    let record = report.machines.into_iter().next().context("the calibration ran on no machine")?;
    session.record_calibration(record.id, &calibration).await?;
    Ok((calibration, record.machine))
}
