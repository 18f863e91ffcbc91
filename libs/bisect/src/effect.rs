//! The difference between two sides that a search explains, and how much of it a step shows.

use payoff_model::evidence::Evidence;
use payoff_model::figures;
use payoff_model::finding::{Finding, Verdict};

use crate::search::{HALF, Share};

/// An interval that holds the half will still do, if it is no wider than this share of the effect.
const NARROW: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Miscompile,
    Loss,
    Gain,
}

impl Kind {
    pub fn of(finding: &Finding) -> Option<Self> {
        match finding.verdict {
            _ if finding.shows_a_miscompile() => Some(Self::Miscompile),
            Verdict::Slower => Some(Self::Loss),
            Verdict::Faster => Some(Self::Gain),
            _ => None,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Miscompile => "miscompile",
            Self::Loss => "loss",
            Self::Gain => "gain",
        }
    }

    /// What a search for it finds.
    pub fn answer(self) -> &'static str {
        if self == Self::Gain { "cause" } else { "culprit" }
    }

    pub fn step(self, has_the_effect: bool) -> &'static str {
        match (self, has_the_effect) {
            (Self::Gain, true) => "gain",
            (Self::Gain, false) => "no gain",
            (Self::Miscompile | Self::Loss, true) => "bad",
            (Self::Miscompile | Self::Loss, false) => "good",
        }
    }
}

/// Completes "the variant ...". Only time that was measured is faster or slower.
pub fn predicate(finding: &Finding, evidence: Evidence) -> String {
    let amount = match Kind::of(finding) {
        Some(Kind::Gain) => "fewer",
        Some(Kind::Loss) => "more",
        Some(Kind::Miscompile) | None if finding.verdict == Verdict::Failed => return "fails".into(),
        Some(Kind::Miscompile) | None => return format!("is {}", finding.verdict),
    };
    match evidence {
        Evidence::Measured | Evidence::Imported => format!("is {}", finding.verdict),
        Evidence::Counted => format!("executes {amount} instructions"),
        Evidence::Modelled => format!("takes {amount} modelled cycles"),
    }
}

/// The variant's cost and the baseline's.
fn describe_costs(variant: f64, baseline: f64, evidence: Evidence) -> String {
    let unit = match evidence {
        Evidence::Measured | Evidence::Imported => "",
        Evidence::Counted => " instructions",
        Evidence::Modelled => " modelled cycles",
    };
    let [variant, baseline] = [variant, baseline].map(|cost| figures::cost(cost, evidence.metric()));
    format!("{variant}{unit} against {baseline}")
}

pub fn describe(finding: &Finding, evidence: Evidence) -> String {
    if let Some(failure) = &finding.failure {
        return failure.first_line().to_owned();
    }
    let Some((variant, baseline)) = finding.value.zip(finding.baseline_value) else {
        return "the same code".into();
    };
    let costs = describe_costs(variant, baseline, evidence);
    match finding.low.zip(finding.high).filter(|_| evidence.is_measured()) {
        Some((low, high)) => format!("{costs}, a speedup of {}", figures::interval(low, high)),
        None => costs,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Miscompile,
    /// An amount and no ratio, since code that is partly optimized costs more on both sides. A gain's is negative.
    Cost {
        change: f64,
        baseline: f64,
    },
}

impl Effect {
    pub fn of(finding: &Finding) -> Option<Self> {
        if finding.shows_a_miscompile() {
            return Some(Self::Miscompile);
        }
        let (variant, baseline) = finding.value.zip(finding.baseline_value)?;
        Some(Self::Cost { change: variant - baseline, baseline })
    }

    /// None if the step failed, or its interval is too wide to tell.
    pub fn share(self, step: &Finding) -> Option<Share> {
        match self {
            _ if step.verdict == Verdict::Identical => Some(Share::exactly(0.0)),
            Self::Miscompile if step.shows_a_miscompile() => Some(Share::exactly(1.0)),
            Self::Miscompile => (step.verdict != Verdict::Failed).then_some(Share::exactly(0.0)),
            Self::Cost { change, .. } => {
                let ((low, high), baseline) = step.estimated_interval().zip(step.baseline_value)?;
                let [one, value, other] =
                    [low, step.speedup?, high].map(|speedup| baseline * (1.0 / speedup - 1.0) / change);
                let (low, high) = (one.min(other), one.max(other));
                (low >= HALF || high < HALF || high - low <= NARROW).then_some(Share { low, value, high })
            }
        }
    }

    #[must_use]
    pub fn scaled(self, share: f64) -> Self {
        match self {
            Self::Miscompile => self,
            Self::Cost { change, baseline } => Self::Cost { change: change * share, baseline },
        }
    }

    /// How much of `whole` it is.
    pub fn part_of(self, whole: Self) -> f64 {
        match (self, whole) {
            (Self::Cost { change, .. }, Self::Cost { change: all, .. }) => change / all,
            _ => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use payoff_testkit::findings::{counted, measured, wrong};

    use super::*;

    fn judged(change: f64, cost: f64, reach: f64) -> Option<bool> {
        Effect::Cost { change, baseline: 100.0 }
            .share(&measured(100.0 / cost, reach))
            .map(Share::has_the_effect)
    }

    #[test]
    fn a_step_is_judged_only_when_its_interval_clears_half_the_effect_or_is_narrow() {
        for sign in [1.0, -1.0] {
            assert_eq!(judged(sign * 20.0, 100.0 + sign * 20.0, 0.02), Some(true));
            assert_eq!(judged(sign * 20.0, 100.0 + sign * 3.0, 0.02), Some(false));
            assert_eq!(judged(sign * 20.0, 100.0 - sign * 20.0, 0.02), Some(false));
            assert_eq!(judged(sign * 20.0, 100.0 + sign * 20.0, 0.2), None);
            assert_eq!(judged(sign * 20.0, 100.0 + sign * 10.5, 0.01), Some(true));
        }
        assert_eq!(Effect::Cost { change: 1.0, baseline: 100.0 }.share(&wrong()), None);
    }

    #[test]
    fn only_measured_time_is_faster_or_a_speedup() {
        assert_eq!(predicate(&measured(2.0, 0.01), Evidence::Measured), "is faster");
        assert_eq!(predicate(&counted(2.0), Evidence::Counted), "executes fewer instructions");
        assert_eq!(predicate(&counted(0.5), Evidence::Modelled), "takes more modelled cycles");
        assert_eq!(predicate(&wrong(), Evidence::Counted), "is wrong");
        assert_eq!(describe(&counted(2.0), Evidence::Counted), "50 instructions against 100");
    }
}
