//! Reads a verdict from an interval.

use payoff_model::run::{Finding, Sides, Verdict};

/// All arguments are logs of ratios.
fn judge(speedup: f64, half_width: f64, margin: f64) -> Verdict {
    if speedup.abs() + half_width <= margin {
        Verdict::Same
    } else if speedup.abs() <= half_width || speedup.abs() <= margin {
        Verdict::Inconclusive
    } else if speedup > 0.0 {
        Verdict::Faster
    } else {
        Verdict::Slower
    }
}

/// The finding for two costs whose log ratio is known to within `half_width`.
pub fn estimated(cost: Sides, half_width: f64, margin: f64) -> Finding {
    let speedup = cost.baseline / cost.variant;
    // A hopeless interval must still be a number in JSON.
    let reach = half_width.min(50.0).exp();
    Finding {
        baseline_value: Some(cost.baseline),
        value: Some(cost.variant),
        speedup: Some(speedup),
        low: Some(speedup / reach),
        high: Some(speedup * reach),
        ..Finding::bare(judge(speedup.ln(), half_width, margin.ln_1p()))
    }
}

/// The finding for two costs that have no noise, such as instruction counts.
pub fn exact(cost: Sides, margin: f64) -> Finding {
    estimated(cost, 0.0, margin)
}
