//! Learning from programs' loops and from kernels, by the compiler's features.

use payoff_analysis::policy::cases::{self, Scale};
use payoff_analysis::policy::{evaluate, learn};
use payoff_model::breakdown::Cost;
use payoff_model::build::{BuildOutcome, TransformActivity};
use payoff_model::finding::{Finding, Sides, Verdict};
use payoff_model::origin::Origin;
use payoff_model::param::{Point, Value};
use payoff_model::policy::{self, FeatureSource};
use payoff_model::report::Report;
use payoff_model::rewritten::{Rewritten, RewrittenLoop, Site, Sum};
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::measured;

const TRANSFORM: &str = "conditional-promotion";
const CAP: f64 = 0.05;
/// The cost of a baseline in the test kit's findings.
const WHOLE: f64 = 100.0;

fn features(cost_ratio: f64) -> Point {
    // A larger loop is always a costlier one, so its size would serve a rule as well.
    [("loop_size", cost_ratio * 10.0), ("cost_ratio", cost_ratio)]
        .map(|(name, value)| (name.to_owned(), Value::Float(value)))
        .into()
}

/// Each loop's `cost_ratio`, share and speedup.
fn program(loops: &[(f64, f64, f64)]) -> Finding {
    let each = |(index, &(cost_ratio, share, speedup)): (usize, &(f64, f64, f64))| {
        let (id, transform, function) = (format!("L{index:08x}"), TRANSFORM.to_owned(), String::new());
        let site = Site { id, transform, function, file: None, line: None, features: features(cost_ratio) };
        let values = Sides { baseline: WHOLE * share, variant: WHOLE * share / speedup };
        RewrittenLoop { site, entries: 1, cost: payoff_stats::probes::exact(values, WHOLE, 0.01) }
    };
    let (loops, sum) =
        (loops.iter().enumerate().map(each).collect(), Sum { change: 0.0, least: 0.0, most: 0.0 });
    let rewritten = Rewritten { loops, sum, never_ran: 0, left_out: Vec::new() };
    Finding { rewritten: Some(Box::new(rewritten)), ..measured(1.0, 0.005) }
}

fn with_transform(results: &ReportBuilder) -> Report {
    let mut report = results.build();
    let Origin::User(plan) = &mut report.origin else { panic!("it is no user's sweep") };
    plan.sweep.variants[1].transforms = vec![TRANSFORM.into()];
    report
}

fn programs(each: impl IntoIterator<Item = Finding>) -> Report {
    let add = |all: ReportBuilder, (index, finding)| all.kernel(&format!("p{index}")).at(1, finding);
    with_transform(&each.into_iter().enumerate().fold(ReportBuilder::new(1), add))
}

/// A kernel that takes `ns` at each trip count, and whose loop has a `cost_ratio` of 1.
fn kernel(ns: f64, speedups: &[f64]) -> Report {
    let point = |&speedup: &f64| Finding { baseline_value: Some(ns), ..measured(speedup, 0.001) };
    let mut report = with_transform(&ReportBuilder::new(2).points(speedups.iter().map(point)));
    let BuildOutcome::Built(built) = &mut report.builds[1].outcome else { panic!("it was not built") };
    let (name, largest_loop) = (TRANSFORM.into(), Some(features(1.0)));
    built.transforms = vec![TransformActivity { name, fired: 1, declined: Vec::new(), largest_loop }];
    report
}

fn rules(reports: &[Report]) -> Vec<String> {
    let topics = cases::by_best_features(reports, FeatureSource::Compiler).unwrap();
    let (topic, cases) = topics.first().unwrap();
    let decision = learn::learn(topic, &Vec::from_iter(cases), CAP);
    decision.rules.iter().map(|rule| policy::describe(&rule.when)).collect()
}

#[test]
fn a_rule_tests_the_cause_and_needs_three_programs_to_gain() {
    for (winners, expected) in [(3, &["cost_ratio is at most 0.5"][..]), (2, &[])] {
        let each = (0..6)
            .map(|index| program(&[(0.5, 0.1, if index < winners { 2.0 } else { 1.0 }), (2.0, 0.1, 0.5)]));
        assert_eq!(rules(&[programs(each)]), expected, "{winners}");
    }
}

#[test]
fn a_loop_weighs_as_much_as_its_time() {
    for (hot, cold, takes) in [(1.04, 0.96, true), (0.96, 1.04, false)] {
        let loops = [(1.0, 0.5, hot), (1.0, 0.01, cold), (1.0, 0.01, cold), (1.0, 0.01, cold)];
        assert_eq!(!rules(&[programs([program(&loops)])]).is_empty(), takes, "{hot}");
    }
}

#[test]
fn a_real_loop_bars_what_a_kernel_would_allow_only_if_it_is_shown_to_lose() {
    for (verdict, takes) in [(Verdict::Slower, false), (Verdict::Inconclusive, true)] {
        let mut finding = program(&[(1.0, 0.001, 0.8), (2.0, 0.3, 0.5)]);
        let cost = &mut finding.rewritten.as_mut().unwrap().loops[0].cost;
        *cost = Cost { verdict, ..cost.clone() };
        assert_eq!(!rules(&[programs([finding]), kernel(100.0, &[2.0, 2.0])]).is_empty(), takes, "{verdict}");
    }
}

#[test]
fn a_loop_is_versioned_only_if_that_repays_the_test_at_every_call() {
    let speedups = [0.5, 0.5, 0.5, 1.1];
    assert_eq!(rules(&[kernel(100.0, &speedups)]), ["trip_count is at least 4"]);
    assert!(rules(&[kernel(3.0, &speedups)]).is_empty());
}

#[test]
fn each_program_is_scored_by_rules_that_were_learned_without_it() {
    let ordinary = || program(&[(0.5, 0.2, 2.0), (2.0, 0.1, 0.5)]);
    let reports = [programs([ordinary(), ordinary(), ordinary(), program(&[(0.5, 0.2, 0.5)])])];
    let topics = cases::by_best_features(&reports, FeatureSource::Compiler).unwrap();
    let (topic, cases) = topics.first().unwrap();
    let [scored] = &evaluate::evaluate(topic, cases, None, CAP)[..] else { panic!("it has only loops") };
    assert_eq!((scored.scale, scored.kernels, scored.points), (Scale::Loop, 4, 7));
    // The last program's loss bars the rule for the others, and nothing warns of it.
    let (policy, oracle) = (&scored.scores[2], &scored.scores[3]);
    assert_eq!((policy.changed, policy.beyond_cap, oracle.changed), (1, 1, 3));
    assert!(
        (policy.speedup - 1.2f64.powf(-0.25)).abs() < 1e-9
            && (oracle.speedup - 0.9f64.powf(-0.75)).abs() < 1e-9
    );
}
