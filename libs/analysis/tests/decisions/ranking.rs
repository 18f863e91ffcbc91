use payoff_analysis::gate::Status;
use payoff_analysis::summary::summarized;
use payoff_model::finding::Finding;
use payoff_model::origin::Origin;
use payoff_model::param::Axis;
use payoff_model::ranking::{Advice, Pick};
use payoff_model::report::Report;
use payoff_model::sweep::Variant;
use payoff_model::tuning::Tuning;
use payoff_testkit::findings::measured;

use crate::{gate, sweep};

/// Each value's speedups on three kernels. The first value is the pick.
fn tuned(speedups: [[f64; 3]; 2], finding: impl Fn(f64) -> Finding) -> Report {
    let mut builder = sweep();
    for (value, speedups) in (1..).zip(speedups) {
        for (kernel, speedup) in ["a", "b", "c"].into_iter().zip(speedups) {
            builder = builder.variant(&format!("v t={value}")).kernel(kernel).at(1, finding(speedup));
        }
    }
    let mut report = builder.build();
    for build in &mut report.builds {
        if let payoff_model::build::BuildOutcome::Built(built) = &mut build.outcome {
            built.code_hash.clone_from(&build.variant);
        }
    }
    let Origin::User(plan) = &mut report.origin else { unreachable!() };
    let template = Variant { name: "v".into(), ..Variant::default() };
    plan.sweep.tunings = vec![Tuning::new(template, [("t".into(), Axis::parse("1,2"))].into())];
    report.picks = vec![Pick { target: "native".into(), variant: "v t=1".into(), first_speedup: 1.2 }];
    summarized(report).unwrap()
}

#[test]
fn the_pick_is_recommended_only_if_it_gains_afresh_and_on_workloads_that_had_no_say() {
    for (speedups, advice, elsewhere) in [
        ([[1.1, 1.1, 1.1], [1.0, 1.0, 1.2]], Advice::Recommended, 1.1),
        ([[1.0, 1.0, 1.0], [0.9, 0.9, 0.9]], Advice::NoGain, 1.0),
        ([[1.5, 0.9, 0.9], [1.0, 1.0, 1.0]], Advice::DoesNotCarryOver, 0.81_f64.cbrt()),
    ] {
        let best = tuned(speedups, |speedup| measured(speedup, 0.005)).rankings[0].best.clone().unwrap();
        assert_eq!(best.advice, advice);
        assert!((best.speedup_elsewhere.unwrap() - elsewhere).abs() < 1e-9, "{best:?}");
    }
}

#[test]
fn a_choice_fails_the_gate_only_when_another_value_is_shown_to_be_better() {
    for (other, reach, status) in
        [(1.1, 0.002, Status::Pass), (1.05, 0.002, Status::Fail), (1.08, 0.05, Status::Undecided)]
    {
        let report = tuned([[1.1; 3], [other; 3]], |speedup| measured(speedup, reach));
        let judgement = gate(&report, "choice = { t = 2 }");
        assert_eq!(
            (judgement.status, judgement.top_up.points.len()),
            (status, if status == Status::Undecided { 6 } else { 0 })
        );
    }
}
