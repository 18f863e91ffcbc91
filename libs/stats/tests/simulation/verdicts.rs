use payoff_model::finding::{Finding, Verdict};
use payoff_model::run::StoppingRule;

use payoff_stats::{mean, scouting};

use crate::machine::{Machine, Noise};

pub const ALONE: StoppingRule = StoppingRule { margin: 0.01, precision: None, family: 1 };

pub fn share(
    machine: &mut Machine,
    rule: StoppingRule,
    trials: u32,
    holds: impl Fn(&Finding) -> bool,
) -> f64 {
    (0..trials).filter(|_| holds(&machine.compare(rule).0)).count() as f64 / f64::from(trials)
}

pub fn alarms(finding: &Finding) -> bool {
    finding.verdict.is_change()
}

pub fn covers(truth: f64) -> impl Fn(&Finding) -> bool {
    move |finding| finding.estimated_interval().is_some_and(|(low, high)| (low..=high).contains(&truth))
}

/// A comparison can begin and end within one spell, and then nothing in it shows the spell.
fn allowed(machine: &Machine, stated: f64, under_spells: f64) -> f64 {
    if matches!(machine.noise, Noise::Spells) { under_spells } else { stated }
}

#[test]
fn no_change_is_seldom_called_one() {
    for mut machine in Machine::every_kind(1.0) {
        let rate = share(&mut machine, ALONE, 400, alarms);
        assert!(rate <= allowed(&machine, 0.005, 0.05), "{}: {rate}", machine.name());
    }
}

#[test]
fn intervals_hold_the_truth_wherever_sampling_stops() {
    for truth in [1.0, 1.012, 0.97, 2.0] {
        for mut machine in Machine::every_kind(truth) {
            let rate = share(&mut machine, ALONE, 100, covers(truth));
            assert!(rate >= allowed(&machine, 0.95, 0.88), "{}: {rate}", machine.name());
        }
    }
}

/// Luck has most chances to stop a comparison whose effect lies near the margin or near a verdict.
#[test]
fn intervals_hold_the_truth_however_many_looks_it_takes() {
    for truth in [1.005, 1.01, 1.015, 1.03] {
        for noise in [Noise::Shared, Noise::TwoValued] {
            let mut machine = Machine::new(noise, truth);
            (machine.most_rounds, machine.design.turns) = (128, 2);
            let rate = share(&mut machine, ALONE, 200, covers(truth));
            assert!(rate >= 0.95, "{}: {rate}", machine.name());
        }
    }
}

#[test]
fn a_three_percent_change_is_found_with_its_sign() {
    for (truth, verdict) in [(1.03, Verdict::Faster), (1.0 / 1.03, Verdict::Slower)] {
        for mut machine in
            Machine::every_kind(truth).filter(|machine| !matches!(machine.noise, Noise::RarelySlow))
        {
            machine.most_rounds = 96;
            let rule = StoppingRule { family: 100, ..ALONE };
            let rate = share(&mut machine, rule, 50, |finding| finding.verdict == verdict);
            assert!(rate >= 0.95, "{}: {rate}", machine.name());
        }
    }
}

/// With next to no margin, only the correction for the sweep's size holds false alarms down.
pub fn share_of_spoiled_sweeps(machine: &mut Machine, sweeps: u32, family: usize) -> f64 {
    let rule = StoppingRule { margin: 1e-6, precision: None, family };
    (0..sweeps).filter(|_| share(machine, rule, 10, alarms) > 0.0).count() as f64 / f64::from(sweeps)
}

#[test]
fn a_whole_sweep_seldom_has_a_false_discovery() {
    // Under spells it is the margin that holds them down, as the first test shows.
    for mut machine in Machine::every_kind(1.0).filter(|machine| !matches!(machine.noise, Noise::Spells)) {
        machine.most_rounds = 12;
        let rate = share_of_spoiled_sweeps(&mut machine, 60, 10);
        assert!(rate <= 0.05, "{}: {rate}", machine.name());
    }
    assert!(share_of_spoiled_sweeps(&mut Machine::new(Noise::Spells, 1.0), 20, 1) > 0.1);
}

#[test]
fn same_is_shown_and_not_assumed() {
    let same = |finding: &Finding| finding.verdict == Verdict::Same;
    assert!(share(&mut Machine::new(Noise::Gaussian, 1.0), ALONE, 100, same) > 0.95);
    for mut machine in Machine::every_kind(1.011) {
        let rate = share(&mut machine, ALONE, 100, same);
        assert!(rate <= allowed(&machine, 0.025, 0.08), "{}: {rate}", machine.name());
    }
}

#[test]
fn what_trimming_hides_is_not_called_same() {
    // Most blocks are 0.8% slower, and a slow call at no fixed place makes that 1.2% in all.
    let mut machine = Machine::new(Noise::Gaussian, 1.0 / 1.007);
    machine.wandering_spike = 1.04;
    assert!(share(&mut machine, ALONE, 100, |finding| finding.verdict == Verdict::Same) <= 0.02);
}

#[test]
fn a_coarse_clock_needs_long_blocks() {
    let machine = |block_ns| {
        let mut machine = Machine::new(Noise::Gaussian, 1.03);
        (machine.block_ns, machine.tick_ns, machine.design.tick_ns) = (block_ns, 1000, 1000);
        machine
    };
    for (block_ns, verdict) in [(10_000.0, Verdict::Inconclusive), (1_000_000.0, Verdict::Faster)] {
        let is_right = |finding: &Finding| covers(1.03)(finding) && finding.verdict == verdict;
        assert!(share(&mut machine(block_ns), ALONE, 50, is_right) >= 0.95, "{block_ns}");
    }
}

#[test]
fn an_interval_leaves_out_one_only_beside_a_verdict() {
    for truth in [1.008, 1.01, 0.985] {
        let agrees = |finding: &Finding| {
            finding.verdict != Verdict::Inconclusive || (finding.low..=finding.high).contains(&Some(1.0))
        };
        let rule = StoppingRule { family: 10_000, ..ALONE };
        assert!(share(&mut Machine::new(Noise::Shared, truth), rule, 30, agrees) > 0.99);
    }
}

#[test]
fn a_mean_is_far_sharper_than_its_points_and_still_holds_the_truth() {
    // On the margin, the rule has most cause to stop at a lucky look.
    for mut machine in [1.01, 1.05].into_iter().flat_map(Machine::every_kind) {
        let findings = Vec::from_iter((0..144).map(|_| machine.compare(ALONE).0));
        let (truth, whole) = (machine.speedup, mean::of(&findings).unwrap());
        let holds = |points: &&[Finding]| {
            mean::of(*points).is_some_and(|mean| (mean.low..=mean.high).contains(&truth))
        };
        let widths = findings.iter().map(|finding| (finding.high.unwrap() / finding.low.unwrap()).ln());
        let sharpening = widths.sum::<f64>() / 144.0 / (whole.high / whole.low).ln();
        let held = findings.chunks(6).filter(holds).count() as f64 / 24.0;
        assert!(held >= allowed(&machine, 0.95, 0.85), "{}: {held}", machine.name());
        assert!(
            holds(&&findings[..]) || matches!(machine.noise, Noise::Spells),
            "{}: {whole:?}",
            machine.name()
        );
        // What trimming takes out of a heavy tail may be the kernel's own, and that does not average out.
        assert!(
            sharpening > 4.0 || matches!(machine.noise, Noise::HeavyTailed),
            "{}: {sharpening}",
            machine.name()
        );
    }
}

#[test]
fn a_clear_change_goes_on_until_its_interval_is_sharp() {
    let reach = |finding: &Finding| finding.high.unwrap() / finding.speedup.unwrap();
    let mut machine = Machine::new(Noise::Gaussian, 2.0);
    assert_eq!(machine.compare(ALONE).1, 8);
    let (finding, rounds) = machine.compare(StoppingRule { precision: Some(0.003), ..ALONE });
    assert!(rounds > 8 && reach(&finding) <= 1.003 + 1e-12);
    let mut machine = Machine::new(Noise::TwoValued, 2.0);
    (machine.design.first_look, machine.most_rounds) = (3, 96);
    assert!(share(&mut machine, ALONE, 50, |finding| reach(finding) <= 1.02) > 0.99);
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
    assert_eq!(scouting::best_rotation(&machine.round()), 2);
    machine.placements = [[1.0; 4]; 2];
    assert_eq!(scouting::best_rotation(&machine.round()), 0);
}

#[test]
fn pairs_are_short_only_when_their_start_shows_the_whole() {
    let mut machine = Machine::new(Noise::Gaussian, 1.0);
    let mut pairs = [machine.round().pairs, machine.round().pairs].concat();
    assert!(scouting::start_shows_whole(&pairs, 2, 0.01, 0.05));
    for pair in &mut pairs {
        // A variant that starts slowly and ends fast, to the same total.
        pair.variant_ns[..2].iter_mut().for_each(|ns| *ns += *ns / 20);
        pair.variant_ns[6..].iter_mut().for_each(|ns| *ns -= *ns / 20);
    }
    assert!(!scouting::start_shows_whole(&pairs, 2, 0.01, 0.05));
    machine.spike = 1.5;
    assert!(!scouting::start_shows_whole(&machine.round().pairs, 2, 0.01, 0.05));
    (machine.spike, machine.wandering_spike) = (1.0, 1.5);
    let pairs = [machine.round().pairs, machine.round().pairs].concat();
    assert!(!scouting::start_shows_whole(&pairs, 2, 0.01, 0.05));
}

#[test]
fn a_cost_that_only_a_short_pair_would_feel_keeps_pairs_long() {
    let mut machine = Machine::new(Noise::Gaussian, 1.0);
    machine.design.turns = 200;
    let mut pairs = machine.round().pairs;
    for pair in &mut pairs {
        pair.variant_ns[0] += pair.variant_ns[0] / 2;
    }
    assert!(!scouting::start_shows_whole(&pairs, 20, 0.01, 0.05));
}

#[test]
fn many_short_pairs_show_a_small_warm_up() {
    for noise in Noise::ALL {
        let mut machine = Machine::new(noise, 1.2);
        let mut pairs = Vec::from_iter((0..8).flat_map(|_| machine.round().pairs));
        assert!(scouting::halves_agree(&pairs, 0.01), "{noise:?}");
        for pair in &mut pairs {
            pair.variant_ns[..4].iter_mut().for_each(|ns| *ns += *ns / 50);
        }
        // Interrupts in a few blocks can hide it.
        assert!(!scouting::halves_agree(&pairs, 0.01) || matches!(noise, Noise::HeavyTailed), "{noise:?}");
    }
}
