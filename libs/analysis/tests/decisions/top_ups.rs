use payoff_model::failure::{FailureKind, Side, Stage};
use payoff_model::report::Report;
use payoff_testkit::findings::{counted, crashed, failed, measured, wrong};

use crate::{sweep, top_up, whole};

fn verdicts(report: &Report) -> String {
    Vec::from_iter(report.comparisons.iter().map(|each| each.finding.verdict.as_str())).join(" ")
}

#[test]
fn a_top_up_replaces_only_its_own_points_and_the_mean_follows() {
    let report = whole(&[
        sweep().points([measured(0.5, 0.01), measured(1.1, 0.5)]),
        top_up(2).at(2, measured(8.0, 0.01)),
    ]);
    assert_eq!(verdicts(&report), "slower faster");
    assert!((report.means[0].speedup - 2.0).abs() < 1e-9);
    assert_eq!(report.merged[0].replaced[0].finding, measured(1.1, 0.5));
    assert!(report.comparisons.iter().all(|each| report.machine_of(each).is_some()));
}

#[test]
fn which_of_two_results_stands() {
    let (gain, lost) = (|| measured(2.0, 0.01), || failed(Side::Variant, Stage::Run, FailureKind::Lost));
    for (first, later, expected, rejected) in [
        (measured(1.1, 0.5), top_up(2).at(1, gain()), "faster", 0),
        (crashed(Side::Baseline), top_up(2).at(1, gain()), "faster", 0),
        (crashed(Side::Variant), top_up(2).at(1, gain()), "failed", 0),
        (wrong(), top_up(2).at(1, gain()), "wrong", 0),
        (gain(), top_up(2).at(1, lost()), "faster", 0),
        (gain(), top_up(2).core("skylake").at(1, wrong()), "wrong", 0),
        (measured(1.1, 0.5), top_up(2).core("skylake").at(1, gain()), "inconclusive", 1),
        (measured(1.1, 0.5), top_up(2).code("edited", 100).at(1, gain()), "inconclusive", 1),
    ] {
        let report = whole(&[sweep().at(1, first.clone()), later]);
        assert_eq!((&*verdicts(&report), report.merged[0].rejected), (expected, rejected), "{first:?}");
    }
}

#[test]
fn a_count_holds_on_any_host() {
    let runs = [
        sweep().target("neon").at(1, counted(1.0)),
        top_up(2).core("skylake").target("neon").at(1, counted(2.0)),
    ];
    assert_eq!(verdicts(&whole(&runs)), "faster");
}

#[test]
fn a_top_up_fills_what_the_sweep_never_ran() {
    let first = sweep().at(1, measured(1.0, 0.001)).at(2, None).at(3, None);
    let report = whole(&[first, top_up(2).at(3, measured(0.5, 0.01))]);
    assert_eq!((&*verdicts(&report), report.unfinished), ("same slower", 1));
}
