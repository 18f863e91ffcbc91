//! The one mean of speedups, and its interval.

use payoff_model::finding::{Finding, Uncertainty};
use statrs::statistics::Statistics;

/// A comparison that stops when its result looks good leans that way by up to this share of its
/// random error. Every comparison may lean alike, so no number of them averages that out.
const LEAN_FROM_STOPPING: f64 = 0.08;

/// None if there is nothing to take the mean of.
pub fn geometric(speedups: impl IntoIterator<Item = f64>) -> Option<f64> {
    Some(speedups.geometric_mean()).filter(|mean| !mean.is_nan())
}

/// A geometric mean and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounded {
    pub speedup: f64,
    pub low: f64,
    pub high: f64,
}

/// A speedup within its systematic error alone, and its random error.
fn parts(finding: &Finding) -> Option<(Bounded, f64)> {
    let speedup = finding.speedup?;
    Some(match finding.uncertainty {
        Some(uncertainty) => {
            let (low, high) = Uncertainty { random: 0.0, ..uncertainty }.around(speedup);
            (Bounded { speedup, low, high }, uncertainty.random)
        }
        // What is not known to be random may all lie to one side.
        None => (Bounded { speedup, low: finding.low?, high: finding.high? }, 0.0),
    })
}

/// The mean of the findings that have a figure. Random errors partly cancel, and systematic ones do not.
pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<Bounded> {
    let (points, random): (Vec<_>, Vec<_>) = findings.into_iter().filter_map(parts).unzip();
    let independent = (&random).quadratic_mean() / (random.len() as f64).sqrt();
    let reach = (independent + LEAN_FROM_STOPPING * (random.mean() - independent)).exp();
    Some(Bounded {
        speedup: geometric(points.iter().map(|point| point.speedup))?,
        low: geometric(points.iter().map(|point| point.low))? / reach,
        high: geometric(points.iter().map(|point| point.high))? * reach,
    })
}
