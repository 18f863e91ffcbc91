use payoff_analysis::gate::{GateRule, Status};
use payoff_model::failure::{FailureKind, Side, Stage};
use payoff_model::finding::Finding;
use payoff_model::note::{Note, Unchecked};
use payoff_model::origin::Origin;
use payoff_model::plan::Scope;
use payoff_model::workload::Outputs;
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, crashed, failed, measured, modelled, wrong};

use crate::{gate, sweep, top_up, whole};

const WAIVER: &str = "[[waiver]]\nreason = 'known'\nexpires = 2026-01-10";

/// The status, and the rule behind it.
fn answer(runs: &[ReportBuilder], rules: &str) -> (Status, GateRule) {
    let judgement = gate(&whole(runs), rules);
    (judgement.status, judgement.checks[0].rule)
}

#[test]
fn one_point_against_each_rule() {
    use GateRule::{Correctness, Coverage, MaxAge, MaxSlowdown, MinGain};
    use Status::{Fail, Pass, Undecided};
    for (finding, rules, expected) in [
        (measured(1.0, 0.01), "", (Pass, MaxSlowdown)),
        (measured(0.98, 0.01), "", (Undecided, MaxSlowdown)),
        (measured(0.9, 0.01), "", (Fail, MaxSlowdown)),
        // Its interval is beyond the limit, but does not stand out among the sweep's.
        (measured(0.87, 0.11), "", (Undecided, MaxSlowdown)),
        (measured(0.9, 0.01), "max_slowdown = '15%'", (Pass, MaxSlowdown)),
        (measured(0.9, 0.01), WAIVER, (Pass, MaxSlowdown)),
        (measured(0.9, 0.01), "[[waiver]]\nreason = 'old'\nexpires = 2026-01-09", (Fail, MaxSlowdown)),
        (measured(1.2, 0.01), "min_gain = '10%'", (Pass, MinGain)),
        (measured(1.1, 0.01), "min_gain = '10%'", (Undecided, MinGain)),
        (measured(1.05, 0.01), "min_gain = '10%'", (Fail, MinGain)),
        (measured(1.2, 0.01), "max_age = '7d'", (Undecided, MaxAge)),
        (measured(1.2, 0.01), "targets = ['rvv-256']", (Undecided, Coverage)),
        (measured(1.2, 0.01), "evidence = ['counted']", (Undecided, Coverage)),
        (Finding::identical(), "", (Pass, MaxSlowdown)),
        (wrong(), WAIVER, (Fail, Correctness)),
        (crashed(Side::Variant), WAIVER, (Fail, Correctness)),
        (failed(Side::Variant, Stage::Setup, FailureKind::Timeout), "", (Fail, Correctness)),
        (crashed(Side::Baseline), WAIVER, (Undecided, Coverage)),
        (failed(Side::Variant, Stage::Evaluate, FailureKind::NoFigure), "", (Undecided, Coverage)),
        (failed(Side::Variant, Stage::Build, FailureKind::Tool), "", (Undecided, Coverage)),
    ] {
        assert_eq!(answer(&[sweep().at(1, finding.clone())], rules), expected, "{rules}: {finding:?}");
    }
}

#[test]
fn code_growth_is_judged_once_for_each_build() {
    let grown = sweep().code("larger", 110).points([measured(1.0, 0.01), measured(1.0, 0.01)]);
    assert_eq!(answer(std::slice::from_ref(&grown), "max_code_growth = '10%'").0, Status::Pass);
    let judgement = gate(&whole(&[grown]), "max_code_growth = '9%'");
    assert_eq!((judgement.status, judgement.checks.len()), (Status::Fail, 1));
}

#[test]
fn other_evidence_is_not_judged_but_its_variant_must_work() {
    let beside =
        |finding| answer(&[sweep().at(1, measured(1.0, 0.01)).target("rvv-256").at(1, finding)], "").0;
    assert_eq!(beside(counted(0.5)), Status::Pass);
    assert_eq!(beside(failed(Side::Variant, Stage::Evaluate, FailureKind::NoFigure)), Status::Pass);
    assert_eq!(beside(crashed(Side::Baseline)), Status::Undecided);
    let unfinished = sweep().at(1, measured(1.0, 0.01)).target("rvv-256").at(1, None);
    assert_eq!(answer(&[unfinished], "").0, Status::Undecided);
    assert_eq!(beside(failed(Side::Variant, Stage::Build, FailureKind::Tool)), Status::Undecided);
    assert_eq!(beside(crashed(Side::Variant)), Status::Fail);
}

#[test]
fn a_result_that_nothing_checked_counts_only_if_the_sweep_says_that_it_has_no_outputs() {
    let notes = vec![Note::NothingChecked(Unchecked::NoOutputs)];
    let mut report = whole(&[sweep().at(1, Finding { notes, ..measured(2.0, 0.01) })]);
    for rules in ["", "min_gain = '1%'", "max_code_growth = '1%'", WAIVER] {
        let judgement = gate(&report, rules);
        assert_eq!((judgement.status, judgement.top_up.points.len()), (Status::Undecided, 0), "{rules}");
    }
    let Origin::User(plan) = &mut report.origin else { unreachable!() };
    plan.sweep.workloads[0].outputs = Outputs::None;
    assert_eq!(gate(&report, "").status, Status::Pass);
}

#[test]
fn a_top_up_runs_what_is_undecided_or_missing_and_nothing_else() {
    let report = whole(&[sweep().points([measured(1.0, 0.01), measured(0.98, 0.01)]).at(3, None)]);
    let Origin::TopUp { of: 1, plan } = gate(&report, "").top_up.origin(&report, None).unwrap() else {
        panic!()
    };
    let Scope::Only(points) = plan.scope else { panic!() };
    assert_eq!(Vec::from_iter(points.iter().map(|(_, point)| point["n"].to_string())), ["2", "3"]);
}

#[test]
fn a_loss_that_was_shown_stands_until_it_is_stale() {
    let runs =
        [sweep().at(1, measured(0.9, 0.01)), top_up(2).started_on("2026-01-09").at(1, measured(1.0, 0.001))];
    assert_eq!(answer(&runs, "").0, Status::Fail);
    assert_eq!(answer(&runs, "max_age = '7d'").0, Status::Pass);
}

/// Eight pairs whose ratios lie `spread` to either side of `ratio`.
fn timed(run: ReportBuilder, ratio: f64, spread: f64) -> ReportBuilder {
    let pair = |sign: f64| [1_000_000, (1e6 * ratio * (1.0 + sign * spread)) as u64];
    run.compile_time(payoff_stats::paired::compile_time([pair(1.0), pair(-1.0)].repeat(4)).unwrap())
}

#[test]
fn compile_time_is_judged_by_its_interval() {
    let status = |runs: &[ReportBuilder]| answer(runs, "max_compile_time_growth = '5%'").0;
    let one = |run: ReportBuilder| run.at(1, measured(1.0, 0.01));
    assert_eq!(status(&[one(sweep())]), Status::Undecided);
    for (ratio, spread, expected) in [
        (1.0, 0.02, Status::Pass),
        (1.0, 0.1, Status::Undecided),
        (1.1, 0.1, Status::Undecided),
        (1.1, 0.02, Status::Fail),
    ] {
        assert_eq!(status(&[timed(one(sweep()), ratio, spread)]), expected, "{ratio}, {spread}");
        assert_eq!(status(&[one(sweep()), timed(one(top_up(2)), ratio, spread)]), expected);
    }

    // Each only just decides, and no longer does among others.
    let (loss, gain) = (|run| timed(run, 1.1, 0.05), |run| timed(run, 1.0, 0.05));
    assert_eq!(status(&[loss(one(sweep()))]), Status::Fail);
    assert_eq!(status(&[loss(one(one(one(sweep()).kernel("l")).kernel("m")))]), Status::Undecided);
    assert_eq!(status(&[gain(one(sweep()))]), Status::Pass);
    let tries = [sweep(), top_up(2), top_up(3)].map(|run| gain(one(run)));
    assert_eq!(status(&tries), Status::Undecided);
}

#[test]
fn a_models_band_is_undecided_and_no_top_up_would_settle_it() {
    let on_x60 = |speedup| whole(&[ReportBuilder::new(1).target("spacemit-x60").points([modelled(speedup)])]);
    let judged = [2.0, 0.9, 0.5].map(|speedup| gate(&on_x60(speedup), "evidence = ['modelled']"));
    assert_eq!(judged.each_ref().map(|each| each.status), [Status::Pass, Status::Undecided, Status::Fail]);
    assert!(judged[1].top_up.points.is_empty());
}
