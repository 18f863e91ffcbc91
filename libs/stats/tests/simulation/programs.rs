//! Pairs so long that each is a batch by itself.

use payoff_model::finding::Verdict;

use crate::machine::{Machine, Noise};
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
    for noise in Noise::ALL {
        let rate = share(&mut Machine::program(noise, 1.0), ALONE, 600, alarms);
        assert!(rate <= allowed(noise, [0.005, 0.015, 0.11]), "{noise:?}: {rate}");
    }
}

#[test]
fn intervals_hold_the_truth_wherever_sampling_stops() {
    for (noise, truth) in Noise::ALL.into_iter().flat_map(|noise| [(noise, 1.012), (noise, 0.97)]) {
        let rate = share(&mut Machine::program(noise, truth), ALONE, 200, covers(truth));
        assert!(rate >= allowed(noise, [0.95, 0.95, 0.77]), "{noise:?} at {truth}: {rate}");
    }
}

#[test]
fn a_whole_sweep_seldom_has_a_false_discovery() {
    for noise in Noise::ALL.into_iter().filter(|noise| !matches!(noise, Noise::Spells)) {
        let rate = share_of_spoiled_sweeps(&mut Machine::program(noise, 1.0), 100, 10);
        assert!(rate <= 0.05, "{noise:?}: {rate}");
    }
}

#[test]
fn sixteen_pairs_find_three_percent() {
    let mut machine = Machine::program(Noise::Gaussian, 1.03);
    machine.most_rounds = 4;
    assert!(share(&mut machine, ALONE, 200, |finding| finding.verdict == Verdict::Faster) >= 0.95);
}
