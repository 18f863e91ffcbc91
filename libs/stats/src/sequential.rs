//! A group-sequential design: the data is judged only at fixed looks, and each look
//! spends its own share of the chance of a false verdict, so stopping at any of them is sound.

use payoff_model::finding::{Finding, Sides, Uncertainty, Verdict};
use payoff_model::run::StoppingRule;
use payoff_model::sample::{Design, Pairing, Samples};

use crate::speedup::{LONG_PAIR_NS, Reduction, has_long_pairs};
use crate::spread::spread;
use crate::verdict;

/// The chance that a sweep has any false `faster` or `slower`.
const ERROR_RATE: f64 = 0.05;

/// The chance that an interval misses at one look. Only the last interval is reported, and a comparison has few
/// looks at which luck can stop it. So that one misses less than 5% of the time, as the simulations show.
const MISS_AT_A_LOOK: f64 = 0.0125;

/// How far a stretch of calls between two resets may be off: its ends overlap the readings of the clock.
const STRETCH_GRAIN_NS: f64 = 2.0;

/// However large the effect, an interval is not sharp until it is this narrow.
const WIDEST_SHARP: f64 = 0.018;

pub const UNTRIMMED_NOTE: &str =
    "blocks were uneven on one side, so total time was used and none was trimmed";

/// The rounds after which the data may be judged. A design starts somewhere on this ladder.
const LADDER: [usize; 24] =
    [3, 4, 6, 8, 10, 12, 16, 20, 26, 32, 42, 52, 64, 80, 96, 128, 160, 208, 256, 320, 416, 512, 768, 1024];

/// A round of whole runs is too dear to take without looking, so these have a look too.
const RUNGS_SIDE_BY_SIDE: [usize; 6] = [2, 5, 7, 9, 11, 14];

/// Each look's rounds, and its share of the error rate. Most comparisons end early, so the first looks get most.
fn looks(design: Design) -> impl Iterator<Item = (usize, f64)> {
    let further: &[_] = match design.pairing {
        Pairing::InTurn => &[],
        Pairing::SideBySide { .. } => &RUNGS_SIDE_BY_SIDE,
    };
    let mut rungs = [&LADDER, further].concat();
    rungs.retain(|&rounds| rounds >= design.first_look);
    rungs.sort_unstable();
    let spent = |looks: usize| looks as f64 / (looks as f64 + 5.0);
    let all = spent(rungs.len());
    rungs
        .into_iter()
        .enumerate()
        .map(move |(earlier, rounds)| (rounds, (spent(earlier + 1) - spent(earlier)) / all))
}

/// A look at few rounds has a very wide interval, so the first waits for as many as come cheap.
pub fn first_look(round_ns: f64) -> usize {
    const CHEAP_NS: f64 = 400e6;
    const ENOUGH_ROUNDS: usize = 8;
    let cheap = |&rounds: &usize| rounds <= ENOUGH_ROUNDS && rounds as f64 * round_ns <= CHEAP_NS;
    LADDER.into_iter().rfind(cheap).unwrap_or(Design::earliest_look())
}

/// Two rounds of long runs side by side are enough to show a clear change.
pub fn first_look_side_by_side(pair_ns: f64) -> usize {
    if pair_ns < LONG_PAIR_NS as f64 { Design::earliest_look() } else { RUNGS_SIDE_BY_SIDE[0] }
}

/// Whether two pairs may run at once from here on. Taken any faster, the first look would more often fall within one
/// spell of noise, and only the estimate for long pairs allows for a second core.
pub fn allows_second_core(samples: &Samples) -> bool {
    !samples.pairs.is_empty() && has_long_pairs(samples)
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
    let sweep_wide = estimate.half_width(ERROR_RATE * share / rule.family as f64);
    let bias = reduction.known_bias(samples);
    let own = Uncertainty {
        random: estimate.half_width(MISS_AT_A_LOOK),
        systematic: bias.likely + grain_ns(samples.design) / shorter_block_ns,
        dilution: samples.design.pairing.dilution(estimate.mean),
    };
    let cost = Sides { baseline: call_ns * root, variant: call_ns / root };
    let mut finding = verdict::estimated(cost, own, sweep_wide, rule.margin);
    finding.placement = Some(spread(samples, reduction, rule.margin));
    if reduction == Reduction::Total {
        finding.notes.push(UNTRIMMED_NOTE.into());
    }
    let doubt = bias.likely - bias.certain;
    let outlook = Uncertainty { random: own.random + doubt, systematic: own.systematic - doubt, ..own };
    Some(Look { settled: is_settled(finding.verdict, estimate.mean, outlook, rule), finding })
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
    use payoff_model::sample::{Design, Pair, Pairing, Samples};

    #[test]
    fn a_nanosecond_decides_nothing_between_calls_timed_alone() {
        let verdict = |reset_every| {
            let design = Design { calls: 1000, turns: 8, reset_every, ..Design::plain(4, 4) };
            let pair = |layout| Pair::new(layout, [vec![10_000; 8], vec![9_000; 8]]);
            let samples = Samples { design, pairs: (0..12).map(pair).collect() };
            super::look(&samples, StoppingRule { margin: 0.01, precision: None, family: 1 })
                .unwrap()
                .finding
                .verdict
        };
        assert_eq!([0, 1, 64].map(verdict), [Verdict::Faster, Verdict::Inconclusive, Verdict::Faster]);
    }

    #[test]
    fn interrupts_that_chance_to_fall_on_one_side_do_not_end_the_sampling() {
        let design = Design { calls: 25, blocks_per_turn: 5, first_look: 8, ..Design::plain(4, 4) };
        let pair = |layout: usize| {
            let mut sides = [vec![50_000; 10], vec![49_700; 10]];
            sides[usize::from(layout % 32 >= 22)][layout % 10] += 15_000;
            Pair::new(layout, sides)
        };
        let samples = Samples { design, pairs: (0..32).map(pair).collect() };
        let look = super::look(&samples, StoppingRule { margin: 0.005, precision: None, family: 1 }).unwrap();
        assert_eq!((look.finding.verdict, look.settled), (Verdict::Inconclusive, false), "{look:?}");
    }

    #[test]
    fn the_looks_spend_exactly_the_error_rate() {
        let side_by_side = Pairing::SideBySide { slice_ns: 1, slowing_percent: 0 };
        for (first_look, pairing) in [(3, Pairing::InTurn), (8, Pairing::InTurn), (2, side_by_side)] {
            let shares = Vec::from_iter(
                super::looks(Design { first_look, pairing, ..Design::plain(4, 4) }).map(|look| look.1),
            );
            assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
            // Or a verdict could stand beside an interval that holds 1.
            assert!(shares.iter().all(|share| share * super::ERROR_RATE <= super::MISS_AT_A_LOOK));
        }
    }
}
