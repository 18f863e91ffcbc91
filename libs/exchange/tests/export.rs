use payoff_exchange::export::{Exported, FORMATS, Request};
use payoff_model::failure::{FailureKind, Side, Stage};
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{crashed, failed, wrong};

#[test]
fn a_failure_is_exported_on_the_side_that_failed() {
    let lit = FORMATS.iter().find(|format| format.name == "lit").unwrap();
    for (finding, expected) in [
        (wrong(), ["PASS", "FAIL"]),
        (crashed(Side::Variant), ["PASS", "FAIL"]),
        (crashed(Side::Baseline), ["FAIL", "PASS"]),
        (failed(Side::Baseline, Stage::Build, FailureKind::Tool), ["FAIL", "PASS"]),
    ] {
        let exported = lit.export(ReportBuilder::new(1).at(1, finding).build(), &Request::default());
        let Exported::Files(files) = exported.unwrap() else { panic!("lit holds one variant in a file") };
        let code = |(_, text): &(String, String)| {
            serde_json::from_str::<serde_json::Value>(text).unwrap()["tests"][0]["code"].take()
        };
        assert_eq!(Vec::from_iter(files.iter().map(code)), expected);
    }
}
