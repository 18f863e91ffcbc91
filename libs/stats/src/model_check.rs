//! Scores modelled comparisons against measurements of the same code.

use payoff_model::finding::Finding;
use payoff_model::model_check::{Band, Score, Signs};

/// A measured effect must exceed this for its sign to be scored.
const LARGE: f64 = 1.1;
/// An estimate within this of 1 points neither way.
const LEVEL: f64 = 1.01;
/// The share of comparisons that a band holds.
const HELD: f64 = 0.9;

/// One comparison, made both ways.
#[derive(Clone, Copy)]
pub struct Both<'a> {
    pub measured: &'a Finding,
    pub modelled: &'a Finding,
}

fn gains(speedup: Option<f64>, beyond: f64) -> Option<bool> {
    speedup.filter(|speedup| speedup.ln().abs() > beyond.ln()).map(|speedup| speedup > 1.0)
}

fn shown_speedup(finding: &Finding) -> Option<f64> {
    finding.speedup.filter(|_| finding.verdict.is_change())
}

fn signs(comparisons: &[Both<'_>], estimate: fn(&Finding) -> Option<f64>) -> Signs {
    let are_right = comparisons.iter().filter_map(|both| {
        let truth = gains(shown_speedup(both.measured), LARGE)?;
        Some(gains(estimate(both.modelled), LEVEL).map(|guess| guess == truth))
    });
    let tally = |wanted| are_right.clone().map(|is_right| is_right == Some(wanted)).collect();
    Signs { right: tally(true), wrong: tally(false) }
}

/// The least of the values that `share` of them do not exceed.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(((values.len() as f64 * share).ceil() as usize).checked_sub(1)?).copied()
}

pub fn score(comparisons: &[Both<'_>]) -> Score {
    // Identical code never ran, and would flatter the model.
    let ran =
        comparisons.iter().filter(|both| both.measured.value.is_some() && both.modelled.value.is_some());
    let speedups = ran.filter_map(|both| both.modelled.speedup.zip(both.measured.speedup));
    let errors = speedups.clone().map(|(modelled, measured)| (modelled / measured).ln().abs().exp_m1());
    Score {
        figure: signs(comparisons, |modelled| modelled.speedup),
        verdict: signs(comparisons, shown_speedup),
        count: signs(comparisons, Finding::counted_speedup),
        median_error: quantile(errors, 0.5),
        band: quantile(speedups.map(|(modelled, measured)| Band::holding(modelled, measured).0), HELD)
            .map(Band),
    }
}

#[cfg(test)]
mod tests {
    use payoff_model::finding::{Sides, Verdict};

    use super::*;
    use crate::verdict;

    fn scored(speedups: &[(f64, f64)]) -> Score {
        let costs = |speedup| Sides { baseline: speedup, variant: 1.0 };
        let made = |&(measured, modelled)| {
            (verdict::exact(costs(measured), 0.01), verdict::modelled(costs(modelled), Band(0.2), 0.01))
        };
        let mut findings = Vec::from_iter(speedups.iter().map(made));
        findings.push((Finding::identical(), Finding::identical()));
        findings.push((verdict::exact(costs(2.0), 0.01), Finding::bare(Verdict::Failed)));
        score(&Vec::from_iter(findings.iter().map(|(measured, modelled)| Both { measured, modelled })))
    }

    #[test]
    fn what_is_withheld_or_failed_is_never_right() {
        let score = scored(&[(2.0, 3.0), (2.0, 1.1), (2.0, 1.005), (0.5, 1.1), (0.5, 2.0), (1.05, 0.5)]);
        let hits = |signs: Signs| [signs.right.hits, signs.wrong.hits, signs.right.of];
        assert_eq!([score.figure, score.verdict].map(hits), [[2, 2, 6], [1, 1, 6]]);
    }

    #[test]
    fn the_band_holds_nine_in_ten() {
        let score = scored(&Vec::from_iter((1..=10).map(|step| ((0.1 * f64::from(step)).exp(), 1.0))));
        assert!((score.band.unwrap().0 - 0.9).abs() < 1e-9);
        assert!((score.median_error.unwrap() - 0.5f64.exp_m1()).abs() < 1e-9);
        assert_eq!(scored(&[]).band, None);
    }
}
