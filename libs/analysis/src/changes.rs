//! Figures as changes of cost, in which more is always worse.

use payoff_model::evidence::Evidence;
use payoff_model::finding::Verdict;
use payoff_model::report::{Crossover, Mean};

fn percent(share: f64, round: fn(f64) -> f64) -> String {
    let decimals = match share.abs() {
        ..0.001 => 2,
        ..1.0 => 1,
        _ => 0,
    };
    let scale = 10f64.powi(decimals);
    match round(share * 100.0 * scale) / scale {
        0.0 => "0%".to_owned(),
        1e6.. => "any more".to_owned(),
        rounded => format!("{rounded:+.*}%", decimals as usize),
    }
}

/// "+25%" for 0.25.
pub fn of_share(share: f64) -> String {
    percent(share, f64::round)
}

/// "+25%" for 0.8.
pub fn of_speedup(speedup: f64) -> String {
    of_share(1.0 / speedup - 1.0)
}

/// Rounded outwards, so that it never claims more than was shown.
pub fn between(least_share: f64, most_share: f64) -> String {
    format!("{} to {}", percent(least_share, f64::floor), percent(most_share, f64::ceil))
}

pub fn between_speedups(low: f64, high: f64) -> String {
    between(1.0 / high - 1.0, 1.0 / low - 1.0)
}

/// "0.5%" for 0.005, as a flag such as `--margin` takes it.
pub fn setting(share: f64) -> String {
    format!("{}%", (share * 1e12).round() / 1e10)
}

/// The heading of a column of costs.
pub fn cost_name(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Measured | Evidence::Imported => "time",
        Evidence::Counted => "instructions",
        Evidence::Modelled => "modelled cycles",
    }
}

/// Only a measured result is faster or slower.
pub fn verdict(verdict: Verdict, evidence: Evidence) -> String {
    match verdict {
        Verdict::Faster if !evidence.is_measured() => format!("fewer {}", cost_name(evidence)),
        Verdict::Slower if !evidence.is_measured() => format!("more {}", cost_name(evidence)),
        verdict => verdict.to_string(),
    }
}

/// A mean has no verdict of its own. This says only whether its whole interval lies past the margin.
pub fn verdict_of_mean(mean: &Mean, margin: f64) -> Verdict {
    match (mean.low > 1.0 + margin, mean.high < 1.0 / (1.0 + margin)) {
        (true, _) => Verdict::Faster,
        (_, true) => Verdict::Slower,
        _ => Verdict::Inconclusive,
    }
}

/// What begins at a crossover. Only a measured result pays off.
pub fn flip(crossover: &Crossover, evidence: Evidence) -> &'static str {
    let [gains, loses, stops_gaining, stops_losing] = match evidence {
        Evidence::Measured | Evidence::Imported => ["pays off", "loses", "stops paying", "stops losing"],
        Evidence::Counted => [
            "saves instructions",
            "adds instructions",
            "stops saving instructions",
            "stops adding instructions",
        ],
        Evidence::Modelled => [
            "saves modelled cycles",
            "adds modelled cycles",
            "stops saving modelled cycles",
            "stops adding modelled cycles",
        ],
    };
    match (crossover.below, crossover.above) {
        (_, Verdict::Faster) => gains,
        (_, Verdict::Slower) => loses,
        (Verdict::Faster, _) => stops_gaining,
        _ => stops_losing,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_is_a_rise_and_an_interval_is_rounded_outwards() {
        assert_eq!(
            [0.8, 1.25, 1.0, 0.9996, 0.25].map(of_speedup),
            ["+25.0%", "-20.0%", "0%", "+0.04%", "+300%"]
        );
        assert_eq!(between_speedups(0.97, 1.011), "-1.1% to +3.1%");
        assert_eq!(between_speedups(0.0, 0.99), "+1.0% to any more");
    }
}
