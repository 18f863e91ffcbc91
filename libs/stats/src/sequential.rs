//! A group-sequential design: the data is judged only at fixed looks, and each look
//! spends its own share of the error rate, so stopping at any of them is sound.

use payoff_model::finding::{Finding, Sides, Uncertainty, Verdict};
use payoff_model::run::StoppingRule;
use payoff_model::sample::{Design, Samples};

use crate::speedup::Reduction;
use crate::spread::spread;
use crate::verdict;

/// The chance that an interval misses at any look, and that a sweep has any false `faster` or `slower`.
const ERROR_RATE: f64 = 0.05;

/// How far a stretch of calls between two resets may be off: its ends overlap the readings of the clock.
const STRETCH_GRAIN_NS: f64 = 2.0;

/// However large the effect, an interval is not sharp until it is this narrow.
const WIDEST_SHARP: f64 = 0.018;

pub const UNTRIMMED_NOTE: &str =
    "blocks were uneven on one side, so total time was used and none was trimmed";

/// The rounds after which the data may be judged. A design starts somewhere on this ladder.
const LADDER: [usize; 17] = [3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024];

/// The share of the error rate for a design's first look, its second, and so on.
const SHARES: [f64; LADDER.len()] = [
    0.24, 0.18, 0.14, 0.11, 0.08, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01, 0.01, 0.01, 0.005, 0.005, 0.005, 0.005,
];

fn looks(design: Design) -> impl Iterator<Item = (usize, f64)> {
    LADDER.into_iter().skip_while(move |&rounds| rounds < design.first_look).zip(SHARES)
}

/// A look at few rounds has a very wide interval, so the first waits for as many as come cheap.
pub fn first_look(round_ns: f64) -> usize {
    const CHEAP_NS: f64 = 400e6;
    const ENOUGH_ROUNDS: usize = 8;
    let cheap = |&rounds: &usize| rounds <= ENOUGH_ROUNDS && rounds as f64 * round_ns <= CHEAP_NS;
    LADDER.into_iter().rfind(cheap).unwrap_or(Design::earliest_look())
}

/// The number of rounds at the next look, if the design has one.
pub fn next_look(samples: &Samples) -> Option<usize> {
    looks(samples.design).map(|(rounds, _)| rounds).find(|&rounds| rounds > samples.rounds())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub finding: Finding,
    /// The rule wants no more samples.
    pub settled: bool,
}

/// How far the clock may put a block's time off.
fn grain_ns(design: Design) -> f64 {
    let stretches = match design.reset_every {
        0 => 0,
        every => design.calls.div_ceil(every),
    } as f64;
    // Each stretch meets the clock's steps by chance, so those errors partly cancel.
    let coarseness = design.tick_ns.saturating_sub(Design::finest_tick_ns()) as f64;
    Design::finest_tick_ns() as f64 + coarseness * stretches.max(1.0).sqrt() + STRETCH_GRAIN_NS * stretches
}

fn is_settled(verdict: Verdict, effect: f64, own: Uncertainty, rule: StoppingRule) -> bool {
    if let Some(precision) = rule.precision {
        return own.total() <= precision.ln_1p();
    }
    // An effect that sits on the margin would never get a verdict.
    let noise_is_spent = own.random <= rule.margin / 5.0;
    match verdict {
        Verdict::Faster | Verdict::Slower => {
            let sharp = (effect.abs() / 2.0).min(WIDEST_SHARP).max(rule.margin);
            own.total() <= sharp || own.random <= own.systematic / 2.0
        }
        verdict => verdict == Verdict::Same || noise_is_spent,
    }
}

/// Judges the samples, or gives `None` if they do not end on a look.
pub fn look(samples: &Samples, rule: StoppingRule) -> Option<Look> {
    let (_, share) = looks(samples.design).find(|&(rounds, _)| rounds == samples.rounds())?;
    let reduction = Reduction::choose(samples, rule.margin);
    let estimate = reduction.estimate(samples);
    let (call_ns, root) = (reduction.call_ns(samples), (estimate.mean / 2.0).exp());
    let shorter_block_ns = call_ns * samples.design.calls as f64 / root.max(1.0 / root);
    let random = |comparisons: usize| estimate.half_width(ERROR_RATE * share / comparisons as f64);
    let own = Uncertainty {
        random: random(1),
        systematic: reduction.known_bias(samples) + grain_ns(samples.design) / shorter_block_ns,
    };
    let cost = Sides { baseline: call_ns * root, variant: call_ns / root };
    let mut finding = verdict::estimated(cost, own, random(rule.family), rule.margin);
    finding.placement = Some(spread(samples, reduction, rule.margin));
    if reduction == Reduction::Total {
        finding.notes.push(UNTRIMMED_NOTE.into());
    }
    Some(Look { settled: is_settled(finding.verdict, estimate.mean, own, rule), finding })
}

/// The look at which `rule` would have stopped, had it been given these samples as they came.
pub fn replay(samples: &Samples, rule: StoppingRule) -> Option<Look> {
    let mut last = None;
    for (rounds, _) in looks(samples.design).take_while(|&(rounds, _)| rounds <= samples.rounds()) {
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
            let design = Design { calls: 1000, turns: 8, reset_every, ..Design::plain(4, 4) };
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
        assert!((super::SHARES.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}
