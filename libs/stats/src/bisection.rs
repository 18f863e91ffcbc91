//! A binary search in which some places cannot be judged, and the judging of one place.

use std::collections::BTreeMap;

use payoff_model::finding::{Finding, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepResult {
    Good,
    Bad,
    Skipped,
}

/// The last good place and the first bad one after it, given that 0 is good and `last` is bad.
pub fn bracket(known: &BTreeMap<usize, StepResult>, last: usize) -> (usize, usize) {
    let with = |wanted| known.iter().filter(move |(_, judged)| **judged == wanted).map(|(place, _)| *place);
    let good = with(StepResult::Good).max().unwrap_or(0);
    (good, with(StepResult::Bad).find(|bad| *bad > good).unwrap_or(last))
}

/// The middle one of the untried places in the bracket.
pub fn next(known: &BTreeMap<usize, StepResult>, last: usize) -> Option<usize> {
    let (good, bad) = bracket(known, last);
    let untried: Vec<_> = (good + 1..bad).filter(|place| !known.contains_key(place)).collect();
    untried.get(untried.len() / 2).copied()
}

/// A place soon after the first bad one. If it is good, that loss was a passing one.
pub fn next_doubt(known: &BTreeMap<usize, StepResult>, last: usize) -> Option<usize> {
    let (_, bad) = bracket(known, last);
    [bad + 2, bad + 8, bad + 32].into_iter().find(|place| *place < last && !known.contains_key(place))
}

/// Whether a step shows half of `loss`, if its interval says. The loss is an amount and no ratio,
/// since code that is partly optimized is slower on both sides.
pub fn shows_loss(finding: &Finding, loss: f64) -> Option<bool> {
    if finding.verdict == Verdict::Identical {
        return Some(false);
    }
    let ((low, high), baseline) = finding.estimated_interval().zip(finding.baseline_value)?;
    let [least, most] = [high, low].map(|speedup| baseline * (1.0 / speedup - 1.0));
    (least >= loss / 2.0 || most < loss / 2.0).then_some(least >= loss / 2.0)
}

#[cfg(test)]
mod tests {
    use payoff_model::finding::{Sides, Uncertainty};
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::verdict::estimated;

    #[test]
    fn the_bracket_holds_the_culprit_and_nothing_else_that_could_be_judged() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let last = random.random_range(1..200);
            let culprit = random.random_range(1..=last);
            let broken: Vec<_> = (0..=last).map(|_| random.random_bool(0.3)).collect();
            let mut known = BTreeMap::new();
            while let Some(place) = next(&known, last) {
                let sound = if place < culprit { StepResult::Good } else { StepResult::Bad };
                known.insert(place, if broken[place] { StepResult::Skipped } else { sound });
            }
            let (good, bad) = bracket(&known, last);
            assert!(good < culprit && culprit <= bad && (good + 1..bad).all(|place| broken[place]));
            assert!(known.values().filter(|judged| **judged != StepResult::Skipped).count() <= 12);
        }
    }

    #[test]
    fn a_passing_loss_does_not_capture_the_search() {
        let mut known = BTreeMap::new();
        while let Some(place) = next(&known, 100).or_else(|| next_doubt(&known, 100)) {
            known.insert(
                place,
                if (48..53).contains(&place) || place >= 90 { StepResult::Bad } else { StepResult::Good },
            );
        }
        assert_eq!(bracket(&known, 100), (89, 90));
    }

    #[test]
    fn a_step_is_judged_only_when_its_interval_clears_half_the_loss() {
        let step = |variant, own| {
            estimated(
                Sides { baseline: 100.0, variant },
                Uncertainty { random: own, systematic: 0.0 },
                own,
                0.01,
            )
        };
        assert_eq!(shows_loss(&step(120.0, 0.02), 20.0), Some(true));
        assert_eq!(shows_loss(&step(103.0, 0.02), 20.0), Some(false));
        assert_eq!(shows_loss(&step(100.95, 0.001), 1.4), Some(true));
        assert_eq!(shows_loss(&step(120.0, 0.2), 20.0), None);
    }
}
