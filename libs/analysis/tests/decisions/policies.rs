use payoff_analysis::policy::{cases, check, learn};
use payoff_model::failure::Side;
use payoff_model::finding::Finding;
use payoff_model::param::{Point, Value};
use payoff_model::policy::{Condition, FeatureSource, Policy};
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, crashed, measured, wrong};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{sweep, top_up, whole};

const CAP: f64 = 0.05;

/// One letter for each of n = 1, 2, 3...
fn results(start: ReportBuilder, letters: &str) -> ReportBuilder {
    let finding = |letter| match letter {
        '+' => counted(2.0),
        '-' => counted(0.5),
        '.' => counted(0.97),
        'x' => wrong(),
        '!' => crashed(Side::Variant),
        _ => Finding::identical(),
    };
    start.target("neon").points(letters.chars().map(finding))
}

fn learned(runs: &[ReportBuilder]) -> Policy {
    let reports = [whole(runs)];
    let topics = cases::by_best_features(&reports, FeatureSource::Parameters).unwrap();
    Policy::new(
        CAP,
        topics.iter().map(|(topic, cases)| learn::learn(topic, &Vec::from_iter(cases), CAP)).collect(),
    )
}

/// `y` where it takes the variant, for n = 1 to 7.
fn choices(policy: &Policy) -> String {
    let takes = |n| policy.decisions[0].decide(&Point::from([("n".to_owned(), Value::Int(n))])).is_some();
    (1..=7).map(|n| if takes(n) { 'y' } else { '.' }).collect()
}

#[test]
fn a_rule_takes_the_wins_and_no_loss_beyond_the_cap_or_outside_what_was_run() {
    for (letters, expected) in [
        ("++++++", "yyyyyy."),
        ("--++++", "..yyyy."),
        ("++++--", "yyyy..."),
        ("++.+++", "yyyyyy."),
        ("------", "......."),
    ] {
        assert_eq!(choices(&learned(&[results(sweep(), letters)])), expected, "{letters}");
    }
}

/// Measured with some noise at n = 1, 2, 3 and so on.
fn curve(points: u32, speedup: impl Fn(f64) -> f64) -> ReportBuilder {
    let mut rng = ChaCha8Rng::seed_from_u64(19);
    let noisy = |n| measured(speedup(f64::from(n)) * rng.random_range(0.995..1.005), 0.005);
    sweep().points((1..=points).map(noisy))
}

/// Each rule's bounds on n.
fn bounds(results: ReportBuilder) -> Vec<Condition> {
    let policy = learned(&[results]);
    policy.decisions[0].rules.iter().map(|rule| rule.when["n"].clone()).collect()
}

#[test]
fn the_threshold_is_where_the_results_turn_however_many_points_there_are() {
    for points in [300, 2_000, 10_000] {
        let found = bounds(curve(points, |n| (n / 150.0).powf(0.2)));
        let is_right = matches!(found[..], [Condition { min: Some(145.0..=165.0), max: None, .. }]);
        assert!(is_right, "{points} points: {found:?}");
    }
}

#[test]
fn narrow_ranges_of_wins_are_found_to_the_point() {
    let found = bounds(curve(3_000, |n| match n {
        ..=20.0 => 1.3,
        1_000.0..=1_100.0 => 2.0,
        _ => 0.8,
    }));
    let found = Vec::from_iter(found.iter().map(|bounds| (bounds.min, bounds.max)));
    assert_eq!(found, [(None, Some(20.0)), (Some(1_000.0), Some(1_100.0))]);
}

#[test]
fn among_many_points_a_loss_still_reaches_to_its_kernels_next_point() {
    let dense = curve(400, |n| if n < 50.0 { 0.5 } else { 2.0 });
    let found = bounds(dense.kernel("sparse").at(60, measured(0.5, 0.005)).at(90, measured(2.0, 0.005)));
    assert_eq!(found, [Condition { min: Some(90.0), ..Condition::default() }]);
}

#[test]
fn no_rule_takes_a_point_that_was_miscompiled() {
    for letters in ["+++++x", "+++++!"] {
        let runs = [results(sweep(), letters), results(top_up(2), "++++++")];
        assert!(choices(&learned(&runs)).ends_with(".."), "{letters}");
    }
}

#[test]
fn a_top_up_does_not_hide_the_sweeps_losses() {
    let runs = [results(sweep(), "+++---"), results(top_up(2), "+")];
    assert_eq!(choices(&learned(&runs)), "yyy....");
}

#[test]
fn a_later_sweep_contradicts_a_rule_by_a_loss_or_a_miscompile() {
    let policy = learned(&[results(sweep(), "++++")]);
    for (letters, contradictions) in [("++++", 0), ("++.+", 0), ("++-+", 1), ("+x++", 1), ("+!++", 1)] {
        let reports = [whole(&[results(sweep(), letters)])];
        let (decision, topics) = cases::by_decision(&policy, &reports).unwrap().remove(0);
        let checks = check::check(decision, &topics[0], CAP);
        assert_eq!(checks[0].contradictions.len(), contradictions, "{letters}");
    }
}
