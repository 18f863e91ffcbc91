//! Reads a verdict from an interval.

use payoff_model::finding::{Finding, Sides, Verdict};

/// How far a log speedup may be from the truth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uncertainty {
    /// Half of this comparison's own 95% interval.
    pub own: f64,
    /// The same, widened until it holds for all of the sweep's comparisons at once.
    pub sweep_wide: f64,
}

/// `speedup` and `margin` are logs.
fn judge(speedup: f64, uncertainty: Uncertainty, margin: f64) -> Verdict {
    if speedup.abs() + uncertainty.own <= margin {
        Verdict::Same
    } else if speedup.abs() <= uncertainty.sweep_wide.max(margin) {
        Verdict::Inconclusive
    } else if speedup > 0.0 {
        Verdict::Faster
    } else {
        Verdict::Slower
    }
}

pub fn estimated(cost: Sides, uncertainty: Uncertainty, margin: f64) -> Finding {
    let speedup = cost.baseline / cost.variant;
    // A hopeless interval must still be a number in JSON.
    let reach = uncertainty.own.min(50.0).exp();
    Finding {
        baseline_value: Some(cost.baseline),
        value: Some(cost.variant),
        speedup: Some(speedup),
        low: Some(speedup / reach),
        high: Some(speedup * reach),
        ..Finding::bare(judge(speedup.ln(), uncertainty, margin.ln_1p()))
    }
}

/// The finding for two costs that have no noise, such as instruction counts.
pub fn exact(cost: Sides, margin: f64) -> Finding {
    estimated(cost, Uncertainty::default(), margin)
}
