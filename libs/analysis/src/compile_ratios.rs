//! Each variant's compile time over its baseline's, however it was found.

use payoff_model::build::{CompileEstimate, CompileTime};
use payoff_model::report::{Build, Report};

/// A build that was timed whole has that figure, and no estimate.
pub fn compile_ratios(report: &Report) -> Vec<(&Build, CompileEstimate)> {
    let whole = report.compile_times().into_iter().map(|(build, &CompileTime { ratio, low, high, .. })| {
        (build, CompileEstimate { ratio, low, high, share: 1.0 })
    });
    let estimated =
        report.builds.iter().filter_map(|build| Some((build, build.outcome.built()?.compile_estimate?)));
    whole.chain(estimated).collect()
}
