//! A group-sequential design: the data is judged only at fixed looks, and each look
//! spends its own share of the error rate, so stopping at any of them is sound.

use payoff_model::finding::{Finding, Sides, Verdict};
use payoff_model::run::StoppingRule;
use payoff_model::sample::Samples;

use crate::speedup::{Reduction, start_agrees_with_whole};
use crate::spread::spread;
use crate::verdict::{self, Uncertainty};

/// The chance that an interval misses at any look, and that a sweep has any false `faster` or `slower`.
const ERROR_RATE: f64 = 0.05;

/// How far a block's time may be off, by the clock's steps and the cost of reading it.
const CLOCK_GRAIN_NS: f64 = 10.0;

/// How far a stretch of calls between two resets may be off: its ends overlap the readings of the clock.
const STRETCH_GRAIN_NS: f64 = 2.0;

pub const UNTRIMMED_NOTE: &str =
    "blocks were uneven on one side, so total time was used and none was trimmed";

/// The rounds after which the data is judged, and each look's share of the error rate.
const LOOKS: [(usize, f64); 17] = [
    (3, 0.05),
    (4, 0.10),
    (6, 0.15),
    (8, 0.15),
    (12, 0.15),
    (16, 0.10),
    (24, 0.08),
    (32, 0.06),
    (48, 0.04),
    (64, 0.03),
    (96, 0.02),
    (128, 0.02),
    (192, 0.01),
    (256, 0.01),
    (384, 0.01),
    (512, 0.01),
    (1024, 0.01),
];

/// The number of rounds at the next look, if the design has one.
pub fn next_look(rounds: usize) -> Option<usize> {
    LOOKS.iter().map(|look| look.0).find(|&look| look > rounds)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub finding: Finding,
    /// The rule wants no more samples.
    pub settled: bool,
}

/// Judges the samples, or gives `None` if they do not end on a look.
pub fn look(samples: &Samples, rule: StoppingRule) -> Option<Look> {
    let (_, share) = LOOKS.iter().find(|look| look.0 == samples.rounds())?;
    let reduction = Reduction::choose(samples, rule.margin);
    let estimate = reduction.estimate(samples);
    let (call_ns, root) = (reduction.call_ns(samples), (estimate.mean / 2.0).exp());
    let shorter_block_ns = call_ns * samples.design.calls as f64 / root.max(1.0 / root);
    let noise = |comparisons: usize| estimate.half_width(ERROR_RATE * share / comparisons as f64);
    // No number of samples removes this part.
    let stretches = match samples.design.reset_every {
        0 => 0,
        every => samples.design.calls.div_ceil(every),
    };
    let grain_ns = CLOCK_GRAIN_NS + STRETCH_GRAIN_NS * stretches as f64;
    let floor = reduction.known_bias(samples) + grain_ns / shorter_block_ns;
    let uncertainty = Uncertainty { own: noise(1) + floor, sweep_wide: noise(rule.family) + floor };
    let mut finding = verdict::estimated(
        Sides { baseline: call_ns * root, variant: call_ns / root },
        uncertainty,
        rule.margin,
    );
    finding.placement = Some(spread(samples, reduction, rule.margin));
    if reduction == Reduction::Total {
        finding.notes.push(UNTRIMMED_NOTE.into());
    }
    let settled = match rule.precision {
        Some(precision) => uncertainty.own <= precision.ln_1p(),
        // An effect that sits on the margin would never get a verdict.
        None => finding.verdict != Verdict::Inconclusive || noise(1) <= rule.margin / 5.0,
    };
    Some(Look { finding, settled })
}

/// The turns that the next pairs should take. What leaves a comparison undecided is the luck of
/// its processes, so more of them beats longer ones, if a process's start shows all that it does.
pub fn next_turns(samples: &Samples, margin: f64) -> usize {
    const SHORTENING: usize = 4;
    let design = samples.design;
    let short = 2 * design.turns.div_ceil(2 * SHORTENING);
    let steady = samples.rounds() >= LOOKS[0].0
        && Reduction::choose(samples, margin) == Reduction::Trimmed
        && start_agrees_with_whole(samples, short * design.blocks_per_turn, margin);
    if steady { short } else { design.turns }
}

/// The look at which `rule` would have stopped, had it been given these samples as they came.
pub fn replay(samples: &Samples, rule: StoppingRule) -> Option<Look> {
    let mut last = None;
    for (rounds, _) in LOOKS.into_iter().take_while(|look| look.0 <= samples.rounds()) {
        let pairs = samples.pairs[..rounds * samples.design.round_size].to_vec();
        last = look(&Samples { design: samples.design, pairs }, rule);
        if last.as_ref()?.settled {
            break;
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use payoff_model::finding::Verdict;
    use payoff_model::run::StoppingRule;
    use payoff_model::sample::{Design, Pair, Samples};

    #[test]
    fn a_nanosecond_decides_nothing_between_calls_timed_alone() {
        let verdict = |reset_every| {
            let design = Design {
                round_size: 4,
                baseline_placements: 4,
                variant_placements: 4,
                calls: 1000,
                blocks_per_turn: 1,
                rotation: 0,
                turns: 8,
                reset_every,
            };
            let pair = |layout| Pair { layout, baseline_ns: vec![10_000; 8], variant_ns: vec![9_000; 8] };
            let samples = Samples { design, pairs: (0..12).map(pair).collect() };
            super::look(&samples, StoppingRule { margin: 0.01, precision: None, family: 1 })
                .unwrap()
                .finding
                .verdict
        };
        assert_eq!([0, 1, 64].map(verdict), [Verdict::Faster, Verdict::Inconclusive, Verdict::Faster]);
    }

    #[test]
    fn the_looks_spend_exactly_the_error_rate() {
        assert!((super::LOOKS.iter().map(|look| look.1).sum::<f64>() - 1.0).abs() < 1e-9);
    }
}
