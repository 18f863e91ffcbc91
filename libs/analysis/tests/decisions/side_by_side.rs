use payoff_analysis::line_figures::Figure;
use payoff_analysis::side_by_side::SideBySide;
use payoff_model::failure::{FailureKind, Side, Stage};
use payoff_model::report::Report;
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, crashed, failed, measured};

fn sweep(id: i64, target: &str) -> ReportBuilder {
    ReportBuilder::new(id).target(target).variant("new")
}

/// The variant's groups with each row's point and change, and how many results are unmatched.
fn described(base: &[Report], head: &[Report]) -> String {
    let SideBySide { groups, unmatched } = SideBySide::of([base, head]);
    let mut words = Vec::new();
    for group in groups.iter().filter(|group| group.variants[0] == "new") {
        words.push(format!("{} {}:", group.targets.join("/"), group.evidence));
        words.extend(group.rows.iter().map(|row| match (row.ratio, row.figures[1]) {
            (Some(ratio), _) => format!("{}={ratio:.2}", row.params["n"]),
            (None, Figure::Failed(_)) => format!("{}=fails", row.params["n"]),
            (None, Figure::Cost(_)) => format!("{}=mended", row.params["n"]),
        }));
    }
    format!("{} {:?}", words.join(" "), unmatched.map(|each| each.len()))
}

#[test]
fn new_failures_come_first_and_then_the_largest_changes() {
    let base = [counted(1.0), counted(1.0), crashed(Side::Variant), counted(1.0), counted(1.0)];
    let lost = failed(Side::Variant, Stage::Run, FailureKind::Lost);
    let head = [counted(0.8), counted(2.0), counted(1.0), crashed(Side::Variant), lost];
    let [base, head] = [(1, base), (2, head)].map(|(id, points)| [sweep(id, "neon").points(points).build()]);
    assert_eq!(described(&base, &head), "neon/neon counted: 4=fails 3=mended 2=0.50 1=1.25 [3, 1]");
    let mean = SideBySide::of([&base, &head]).groups[0].mean_ratio.unwrap();
    assert!((mean - 0.625_f64.sqrt()).abs() < 1e-9, "{mean}");
}

#[test]
fn one_renamed_target_is_matched_but_never_across_kinds_of_evidence() {
    let on = |id, target| [sweep(id, target).at(1, counted(1.0)).build()];
    assert_eq!(described(&on(1, "neon"), &on(2, "rvv-256")), "neon/rvv-256 counted: 1=1.00 [0, 0]");
    let timed = [sweep(2, "native").at(1, measured(1.0, 0.01)).build()];
    assert_eq!(described(&on(1, "neon"), &timed), " [2, 2]");
}

#[test]
fn of_a_revisions_sweeps_the_newest_counts_and_each_machine_is_named() {
    let on = |id, core, speedup| sweep(id, "native").core(core).at(1, measured(speedup, 0.01)).build();
    let (base, head) = ([on(1, "skylake", 1.0)], [on(3, "znver4", 0.5), on(2, "skylake", 1.0)]);
    assert_eq!(described(&base, &head), "native/native measured: 1=2.00 [0, 0]");
    let [before, after] = &SideBySide::of([&base, &head]).groups[0].instruments;
    assert!(before.len() == 1 && after.len() == 1 && before != after, "{before:?} {after:?}");
}
