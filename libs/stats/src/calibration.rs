//! Scores verdicts against changes whose size is known.

use std::collections::BTreeSet;

use payoff_model::finding::{Finding, Verdict};
use payoff_model::machine::{Calibration, Detection, Tally};
use payoff_model::report::Comparison;
use payoff_model::run::StoppingRule;

use crate::sequential;

/// What a calibration variant changes. Its name says: `same-1`, `padded-48`, `work-103`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    Same,
    Padded,
    /// This percentage of the baseline's work.
    Work(u32),
}

impl Truth {
    pub fn of(variant: &str) -> Option<Self> {
        match variant.split_once('-')? {
            ("same", _) => Some(Self::Same),
            ("padded", _) => Some(Self::Padded),
            ("work", percent) => percent.parse().ok().map(Self::Work),
            _ => None,
        }
    }

    pub fn speedup(self) -> f64 {
        100.0 / f64::from(self.percent())
    }

    fn percent(self) -> u32 {
        if let Self::Work(percent) = self { percent } else { 100 }
    }
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub truth: Truth,
    pub finding: Finding,
}

impl Trial {
    /// Judges a comparison as if it had been its sweep's only one. With no others to
    /// correct for, that is when a false alarm is likeliest.
    pub fn alone(comparison: &Comparison, margin: f64) -> Option<Self> {
        let look = sequential::replay(
            comparison.samples.as_ref()?,
            StoppingRule { margin, precision: None, family: 1 },
        )?;
        Some(Self { truth: Truth::of(&comparison.variant)?, finding: look.finding })
    }

    fn alarms(&self) -> bool {
        self.finding.verdict.is_change()
    }

    fn found_the_change(&self) -> bool {
        match self.finding.verdict {
            Verdict::Faster => self.truth.speedup() > 1.0,
            Verdict::Slower => self.truth.speedup() < 1.0,
            _ => false,
        }
    }

    /// It was called a change that the variant's work does not bear out.
    pub fn is_contrary(&self) -> bool {
        self.alarms() && !self.found_the_change()
    }

    fn covers(&self) -> bool {
        self.finding
            .estimated_interval()
            .is_some_and(|(low, high)| (low..=high).contains(&self.truth.speedup()))
    }
}

pub fn assess(sweep: i64, trials: &[Trial]) -> Calibration {
    let alarms = |truth| trials.iter().filter(|trial| trial.truth == truth).map(Trial::alarms).collect();
    let size = |trial: &Trial| trial.truth.percent().abs_diff(100);
    let sizes: BTreeSet<_> = trials.iter().map(size).filter(|&percent| percent > 0).collect();
    let detect = |percent| Detection {
        change: f64::from(percent) / 100.0,
        found: trials.iter().filter(|trial| size(trial) == percent).map(Trial::found_the_change).collect(),
    };
    let detection: Vec<_> = sizes.into_iter().map(detect).collect();
    let reliable = detection.iter().rev().take_while(|detection| detection.found.rate() >= 0.95);
    Calibration {
        sweep,
        false_alarms: alarms(Truth::Same),
        padded_false_alarms: alarms(Truth::Padded),
        coverage: trials.iter().map(Trial::covers).collect::<Tally>(),
        smallest_detectable: reliable.last().map(|detection| detection.change),
        detection,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_the_work_does_not_bear_out_is_contrary() {
        let contrary = |truth| {
            [Verdict::Faster, Verdict::Slower, Verdict::Same, Verdict::Inconclusive]
                .map(|verdict| Trial { truth, finding: Finding::bare(verdict) }.is_contrary())
        };
        assert_eq!(contrary(Truth::Work(101)), [true, false, false, false]);
        assert_eq!(contrary(Truth::Work(99)), [false, true, false, false]);
        assert_eq!(contrary(Truth::Padded), [true, true, false, false]);
    }
}
