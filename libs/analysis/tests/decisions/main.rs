//! Merging, the gate and policies, on reports that are built for the purpose.

mod gate;
mod gate_properties;
mod policies;
mod ranking;
mod real_loops;
mod reproduce;
mod side_by_side;
mod summary;
mod top_ups;

use payoff_analysis::gate::rules::Rules;
use payoff_analysis::gate::{Judgement, judge};
use payoff_model::report::Report;
use payoff_testkit::ReportBuilder;

/// A sweep and its top-ups, as the coordinator gives them.
fn whole(runs: &[ReportBuilder]) -> Report {
    let merged =
        runs[1..].iter().map(ReportBuilder::build).try_fold(runs[0].build(), payoff_analysis::top_ups::merge);
    payoff_analysis::summary::summarized(merged.unwrap()).unwrap()
}

fn sweep() -> ReportBuilder {
    ReportBuilder::new(1)
}

fn top_up(id: i64) -> ReportBuilder {
    ReportBuilder::new(id).top_up_of(1)
}

/// On 10 January, nine days after a sweep's default start.
fn gate(report: &Report, rules: &str) -> Judgement {
    let now = humantime::parse_rfc3339("2026-01-10T00:00:00Z").unwrap();
    judge(report, &Rules::parse(rules).unwrap().or(Rules::default()), now).unwrap()
}
