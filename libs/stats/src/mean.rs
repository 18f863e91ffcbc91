//! The one mean of speedups.

use statrs::statistics::Statistics;

/// None if there is nothing to take the mean of.
pub fn geometric(speedups: impl IntoIterator<Item = f64>) -> Option<f64> {
    Some(speedups.geometric_mean()).filter(|mean| !mean.is_nan())
}
