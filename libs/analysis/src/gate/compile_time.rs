//! Judges a measured compile time against a limit on its growth.

use payoff_model::build::CompileTime;
use payoff_model::figures::change;
use payoff_model::report::{Build, Comparison, Report};
use payoff_stats::paired::{self, ERROR_RATE};

use super::judgement::Status;

/// Every measurement of a sweep and its top-ups.
pub struct CompileTimes<'a>(Vec<(&'a Build, &'a CompileTime)>);

impl<'a> CompileTimes<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self(report.all_compile_times().collect())
    }

    /// One interval among many may miss by chance. So a failure must stand out among all of the sweep's measurements,
    /// and a pass among all of this build's.
    pub fn against_limit(&self, comparison: &Comparison, time: &CompileTime, most: f64) -> (Status, String) {
        let is_its_own = |build: &Build| build.variant == comparison.variant && build.serves(comparison);
        let tries = self.0.iter().filter(|(build, _)| is_its_own(build)).count();
        let among = |count: usize| paired::ratio(&time.pairs_ns, ERROR_RATE / count as f64);
        let status = match among(tries).zip(among(self.0.len())) {
            Some((_, ratio)) if ratio.low > 1.0 + most => Status::Fail,
            Some((ratio, _)) if ratio.high <= 1.0 + most => Status::Pass,
            _ => Status::Undecided,
        };
        let [ratio, low, high] = [time.ratio, time.low, time.high].map(change);
        (status, format!("measured compile time {ratio} ({low} to {high})"))
    }
}
