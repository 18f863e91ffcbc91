use payoff_model::finding::{Finding, Verdict};
use payoff_model::run::StoppingRule;

use crate::machine::{Machine, Noise};

const ALONE: StoppingRule = StoppingRule { margin: 0.01, precision: None, family: 1 };

fn share(machine: &mut Machine, rule: StoppingRule, trials: u32, holds: impl Fn(&Finding) -> bool) -> f64 {
    (0..trials).filter(|_| holds(&machine.compare(rule).0)).count() as f64 / f64::from(trials)
}

fn alarms(finding: &Finding) -> bool {
    matches!(finding.verdict, Verdict::Faster | Verdict::Slower)
}

#[test]
fn no_change_is_seldom_called_one() {
    for noise in Noise::ALL {
        let rate = share(&mut Machine::new(noise, 1.0), ALONE, 500, alarms);
        assert!(rate <= if matches!(noise, Noise::TwoValued) { 0.05 } else { 0.01 }, "{noise:?}: {rate}");
    }
}

#[test]
fn intervals_hold_the_truth_wherever_sampling_stops() {
    for noise in Noise::ALL {
        for truth in [1.0, 1.012, 0.97, 2.0] {
            let covers = |finding: &Finding| finding.low <= Some(truth) && Some(truth) <= finding.high;
            let rate = share(&mut Machine::new(noise, truth), ALONE, 300, covers);
            assert!(rate >= 0.95, "{noise:?} at {truth}: {rate}");
        }
    }
}

#[test]
fn a_three_percent_change_is_found_with_its_sign() {
    for noise in Noise::ALL {
        for (truth, verdict) in [(1.03, Verdict::Faster), (1.0 / 1.03, Verdict::Slower)] {
            let rate = share(
                &mut Machine::new(noise, truth),
                StoppingRule { family: 100, ..ALONE },
                100,
                |finding| finding.verdict == verdict,
            );
            assert!(rate >= 0.95, "{noise:?} at {truth}: {rate}");
        }
    }
}

#[test]
fn a_whole_sweep_seldom_has_a_false_discovery() {
    // With next to no margin, only the correction for the sweep's size holds the rate down.
    let spoiled_sweeps = |family| {
        let mut machine = Machine::new(Noise::Gaussian, 1.0);
        let rule = StoppingRule { margin: 1e-6, precision: None, family };
        (0..30).filter(|_| share(&mut machine, rule, 30, alarms) > 0.0).count()
    };
    assert!(spoiled_sweeps(30) <= 3);
    assert!(spoiled_sweeps(1) >= 6);
}

#[test]
fn same_is_shown_and_not_assumed() {
    let same = |finding: &Finding| finding.verdict == Verdict::Same;
    assert!(share(&mut Machine::new(Noise::Gaussian, 1.0), ALONE, 100, same) > 0.95);
    for noise in Noise::ALL {
        let rate = share(&mut Machine::new(noise, 1.011), ALONE, 200, same);
        assert!(rate <= 0.025, "{noise:?}: {rate}");
    }
}

#[test]
fn a_clear_change_stops_at_once_unless_a_precision_is_asked_for() {
    let mut machine = Machine::new(Noise::Gaussian, 2.0);
    assert_eq!(machine.compare(ALONE).1, 3);
    let (finding, rounds) = machine.compare(StoppingRule { precision: Some(0.003), ..ALONE });
    assert!(rounds > 3 && finding.high.unwrap() / finding.speedup.unwrap() <= 1.003 + 1e-12);
}

#[test]
fn a_sign_that_depends_on_placement_is_marked() {
    let mut machine = Machine::new(Noise::Gaussian, 1.2);
    let spread = machine.compare(ALONE).0.placement.unwrap();
    assert!(
        spread.sign_depends && (spread.least - 0.6).abs() < 0.02 && (spread.most - 2.4).abs() < 0.06,
        "{spread:?}"
    );
    machine.speedup = 3.0;
    assert!(!machine.compare(ALONE).0.placement.unwrap().sign_depends);
    for noise in Noise::ALL {
        let mut machine = Machine::new(noise, 1.0);
        machine.placements = [[1.0; 4]; 2];
        assert!(
            share(&mut machine, ALONE, 100, |finding| finding.placement.unwrap().sign_depends) <= 0.05,
            "{noise:?}"
        );
    }
}

#[test]
fn a_rare_slow_block_that_belongs_to_the_kernel_counts() {
    for noise in Noise::ALL {
        // Seven blocks are 10% faster, and the eighth takes the gain back twice over.
        let mut machine = Machine::new(noise, 1.1);
        machine.spike = 4.0;
        let rate = share(&mut machine, ALONE, 100, |finding| finding.verdict == Verdict::Faster);
        assert!(rate <= 0.02, "{noise:?}: {rate}");
    }
}

#[test]
fn shifted_code_is_paired_like_with_like() {
    let mut machine = Machine::new(Noise::Gaussian, 1.03);
    assert_eq!(payoff_stats::matching::best_rotation(&machine.round()), 2);
    machine.placements = [[1.0; 4]; 2];
    assert_eq!(payoff_stats::matching::best_rotation(&machine.round()), 0);
}

#[test]
fn pairs_are_shortened_only_when_their_start_shows_the_whole() {
    let mut machine = Machine::new(Noise::Gaussian, 1.0);
    let mut samples = machine.round();
    samples.pairs = [(); 6].map(|()| machine.round().pairs).concat();
    assert_eq!(payoff_stats::sequential::next_turns(&samples, 0.01), 2);
    for pair in &mut samples.pairs {
        // A variant that starts slowly and ends fast, to the same total.
        pair.variant_ns[..2].iter_mut().for_each(|ns| *ns += *ns / 20);
        pair.variant_ns[6..].iter_mut().for_each(|ns| *ns -= *ns / 20);
    }
    assert_eq!(payoff_stats::sequential::next_turns(&samples, 0.01), 8);
}
