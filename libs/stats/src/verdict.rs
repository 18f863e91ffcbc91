//! Reads a verdict from an interval.

use payoff_model::breakdown::Cost;
use payoff_model::finding::{Finding, Sides, Uncertainty, Verdict};
use payoff_model::model_check::Band;

/// A hopeless interval must still be a number in JSON.
const WIDEST: f64 = 50.0;

/// All in logs. `sweep_wide` is how far off the speedup may be if all of the sweep's are to hold at once.
fn judge(speedup: f64, own: Uncertainty, sweep_wide: f64, margin: f64) -> Verdict {
    if speedup.abs() + own.total() + own.dilution <= margin {
        Verdict::Same
    } else if speedup.abs() <= sweep_wide.max(margin) {
        Verdict::Inconclusive
    } else if speedup > 0.0 {
        Verdict::Faster
    } else {
        Verdict::Slower
    }
}

fn with_reach(cost: Sides, own: Uncertainty, sweep_wide: f64, margin: f64) -> Finding {
    let speedup = cost.baseline / cost.variant;
    let verdict = judge(speedup.ln(), own, sweep_wide, margin.ln_1p());
    let (mut low, mut high) = own.around(speedup);
    // An interval that left 1 out would claim what the verdict does not.
    if verdict == Verdict::Inconclusive {
        (low, high) = (low.min(1.0), high.max(1.0));
    }
    Finding {
        baseline_value: Some(cost.baseline),
        value: Some(cost.variant),
        speedup: Some(speedup),
        low: Some(low),
        high: Some(high),
        ..Finding::bare(verdict)
    }
}

/// Gives a part of a program its figures and verdict. `is_shown` says that the sides differ, by a test that holds
/// for all parts at once.
pub(crate) fn judge_part(part: &mut Cost, speedup: f64, interval: (f64, f64), is_shown: bool, margin: f64) {
    let ((mut low, mut high), bound) = (interval, 1.0 + margin);
    part.verdict = if 1.0 / bound <= low && high <= bound {
        Verdict::Same
    } else if is_shown && speedup > bound {
        Verdict::Faster
    } else if is_shown && speedup < 1.0 / bound {
        Verdict::Slower
    } else {
        (low, high) = (low.min(1.0), high.max(1.0));
        Verdict::Inconclusive
    };
    [part.speedup, part.low, part.high] =
        [speedup, low, high].map(|ratio| ratio.is_finite().then_some(ratio));
}

/// `sweep_wide_random` is the random part of `own`, widened until it holds for the whole sweep at once.
pub fn estimated(cost: Sides, own: Uncertainty, sweep_wide_random: f64, margin: f64) -> Finding {
    let own = Uncertainty { random: own.random.min(WIDEST), systematic: own.systematic.min(WIDEST), ..own };
    Finding { uncertainty: Some(own), ..with_reach(cost, own, sweep_wide_random + own.systematic, margin) }
}

/// The finding for two costs that have no noise, such as instruction counts.
pub fn exact(cost: Sides, margin: f64) -> Finding {
    with_reach(cost, Uncertainty::default(), 0.0, margin)
}

/// The finding for a model's two costs. Within the model's error band, it has no verdict.
pub fn modelled(cost: Sides, band: Band, margin: f64) -> Finding {
    let reach = band.reach(cost.baseline / cost.variant);
    with_reach(cost, Uncertainty { systematic: reach.min(WIDEST), ..Uncertainty::default() }, reach, margin)
}
