use payoff_analysis::frame::Frame;
use payoff_analysis::summary::{digests, summarized};
use payoff_model::origin::Origin;
use payoff_model::param::{Axis, Range, Value};
use payoff_testkit::findings::{counted, wrong};

use crate::sweep;

#[test]
fn every_mean_leaves_out_the_points_that_a_search_added_or_that_have_no_figure() {
    let mut report = sweep()
        .target("neon")
        .at(1, counted(0.5))
        .at(2, counted(1.0))
        .at(3, wrong())
        .at(5, counted(8.0))
        .build();
    let Origin::User(plan) = &mut report.origin else { unreachable!() };
    plan.sweep.workloads[0].params["n"] =
        Axis::Search(Range { from: Value::Int(1), to: Value::Int(5), steps: 3 });
    let report = summarized(report).unwrap();
    let mean = &report.means[0];
    assert!((mean.speedup - 2.0).abs() < 1e-9, "{mean:?}");
    assert_eq!((mean.comparisons, mean.left_out), (2, 1));
    assert_eq!(digests(&report, &Frame::of(&report).unwrap()).unwrap()[0].speedup, Some(mean.speedup));
    assert!(report.searches.is_empty(), "a miscompiled variant has no crossover");
}
