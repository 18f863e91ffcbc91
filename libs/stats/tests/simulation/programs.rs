//! Pairs so long that each is a batch by itself.

use payoff_model::finding::{Finding, Verdict};
use payoff_model::sample::{Pair, Pairing, Samples};
use payoff_stats::sequential;

use crate::machine::{Cores, Machine, Noise};
use crate::verdicts::{ALONE, alarms, covers, share, share_of_spoiled_sweeps};

/// A neighbour that changes the ratio for seconds on end is partly taken for the truth.
fn allowed(noise: Noise, [stated, for_a_round, for_spells]: [f64; 3]) -> f64 {
    match noise {
        Noise::Shared => for_a_round,
        Noise::Spells => for_spells,
        _ => stated,
    }
}

#[test]
fn no_change_is_seldom_called_one() {
    for mut machine in Machine::every_program(1.0) {
        let rate = share(&mut machine, ALONE, 1500, alarms);
        // Two cores reach a verdict within one of the whole machine's spells more often.
        let for_spells = if machine.cores == Cores::TwoWithOneNeighbour { 0.13 } else { 0.11 };
        assert!(rate <= allowed(machine.noise, [0.005, 0.02, for_spells]), "{}: {rate}", machine.name());
    }
}

#[test]
fn intervals_hold_the_truth_wherever_sampling_stops() {
    for mut machine in [1.012, 0.97].into_iter().flat_map(Machine::every_program) {
        let (truth, name) = (machine.speedup, machine.name());
        let rate = share(&mut machine, ALONE, 400, covers(truth));
        assert!(rate >= allowed(machine.noise, [0.95, 0.95, 0.77]), "{name}: {rate}");
    }
}

#[test]
fn a_whole_sweep_seldom_has_a_false_discovery() {
    for mut machine in Machine::every_program(1.0).filter(|machine| !matches!(machine.noise, Noise::Spells)) {
        let rate = share_of_spoiled_sweeps(&mut machine, 100, 10);
        assert!(rate <= 0.05, "{}: {rate}", machine.name());
    }
}

#[test]
fn eight_pairs_find_three_percent() {
    let mut machine = Machine::program(Noise::Gaussian, 1.03);
    machine.most_rounds = 2;
    assert!(share(&mut machine, ALONE, 400, |finding| finding.verdict == Verdict::Faster) >= 0.95);
}

/// Slices make its runs 80% longer, and leave the change as it was.
fn diluted(speedup_alone: f64) -> Machine {
    let mut machine = Machine::program(Noise::Gaussian, speedup_alone.powf(1.0 / 1.8));
    machine.design.pairing = Pairing::SideBySide { slice_ns: 500_000, slowing_percent: 80 };
    machine
}

#[test]
fn a_change_that_slices_dilute_is_within_the_interval_and_is_not_same() {
    for truth in [0.85, 1.05] {
        let rate = share(&mut diluted(truth), ALONE, 400, covers(truth));
        assert!(rate >= 0.95, "{truth}: {rate}");
    }
    let rate = share(&mut diluted(1.012), ALONE, 1000, |finding| finding.verdict == Verdict::Same);
    assert!(rate <= 0.05, "{rate}");
}

#[test]
fn a_large_gain_that_drifts_is_still_a_gain() {
    let design = Machine::program(Noise::Gaussian, 1.0).design;
    let pair =
        |layout: usize| Pair::new(layout, [vec![272_000_000 + 1_400_000 * layout as u64], vec![250_000_000]]);
    for pairs in [8, 12, 16] {
        let samples = Samples { design, pairs: (0..pairs).map(pair).collect() };
        let Finding { verdict, low, .. } = sequential::look(&samples, ALONE).unwrap().finding;
        assert_eq!(verdict, Verdict::Faster, "{pairs} pairs, from {low:?}");
    }
}
