//! Keeps running a comparison again from being a way to get lucky.

use payoff_model::finding::{Finding, Uncertainty};
use statrs::distribution::{ContinuousCDF, Normal};

/// The chance that a 95% interval lies wholly to one given side of the truth.
const ONE_SIDE: f64 = 0.025;

/// Widens the interval of a comparison's run number `run`, counted from 1.
///
/// Run `k` gets the share `1 / (k (k - 1))` of the first's chance to miss. Those add up to 1, so however many
/// runs there are, all the later ones together miss no more often than the first.
#[must_use]
pub fn widened(finding: Finding, run: usize) -> Finding {
    let Some(speedup) = finding.speedup.filter(|_| run > 1) else { return finding };
    let reach = |chance: f64| Normal::standard().inverse_cdf(1.0 - chance);
    let factor = reach(ONE_SIDE / (run * (run - 1)) as f64) / reach(ONE_SIDE);
    let moved = |end: f64| speedup * (end / speedup).powf(factor);
    let uncertainty = finding.uncertainty.map(|own| Uncertainty { random: own.random * factor, ..own });
    Finding { low: finding.low.map(moved), high: finding.high.map(moved), uncertainty, ..finding }
}
