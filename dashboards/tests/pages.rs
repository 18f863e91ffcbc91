//! What a sweep's page says, from reports that are built for the purpose. The browser tests show how it looks.

use std::collections::HashMap;

use payoff_analysis::policy::cases::Choices;
use payoff_analysis::{summary, top_ups};
use payoff_dashboards::standalone::{self, Image};
use payoff_dashboards::view::View;
use payoff_model::build::{ArtifactKind, BuildOutcome};
use payoff_model::failure::{FailureKind, Side, Stage};
use payoff_model::origin::Origin;
use payoff_model::param::Value;
use payoff_model::report::{Build, Report};
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, crashed, failed, measured, wrong};
use regex::Regex;

fn html_of(report: Report, view: &[(&str, &str)], artifacts: &HashMap<String, Vec<u8>>) -> String {
    let (report, view) = (summary::summarized(report).unwrap(), View::default().with(view));
    standalone::page(&report, &view, &Choices::new(), artifacts).unwrap()
}

fn html(report: Report) -> String {
    html_of(report, &[], &HashMap::new())
}

fn replace(text: &str, pattern: &str, by: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(text, by).into_owned()
}

/// Its words outside the plots, a line for each heading, paragraph and row.
fn text(report: Report) -> String {
    let body = replace(&html(report), r"(?s)<head>.*?</head>|<svg.*?</svg>|<h2>Code</h2>.*", "");
    let words = replace(&replace(&body, r"</(h\d|p|li|tr|pre|dd|figcaption)>", "\n"), r"( |<[^>]*>)+", " ");
    Vec::from_iter(words.lines().map(str::trim).filter(|line| !line.is_empty())).join("\n")
}

fn picture(report: Report, plot: &str, view: &[(&str, &str)], image: Image) -> Vec<u8> {
    let (report, view) = (summary::summarized(report).unwrap(), View::default().with(view));
    standalone::plot(&report, &view, &Choices::new(), plot, image).unwrap()
}

/// The words in a plot's file, with its lines joined up again.
fn words_in(report: Report, plot: &str, view: &[(&str, &str)]) -> String {
    replace(&String::from_utf8(picture(report, plot, view, Image::Svg)).unwrap(), r"(\s|<[^>]*>)+", " ")
}

/// The first group of each match.
fn all<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

#[track_caller]
fn assert_links_lead_somewhere(page: &str) {
    let anchors = std::collections::HashSet::<_>::from_iter(all(r#" id="([^"]*)""#, page));
    for link in all(r#"<a [^>]*href="([^"]*)""#, page) {
        assert!(link.strip_prefix('#').is_some_and(|anchor| anchors.contains(anchor)), "{link}");
    }
}

#[test]
fn wins_and_losses_on_two_kinds_of_evidence() {
    let sweep = ReportBuilder::new(1).points([measured(0.8, 0.01), measured(1.05, 0.1), measured(2.0, 0.02)]);
    insta::assert_snapshot!(text(
        sweep.target("rvv-256").points([counted(1.0), counted(1.5), counted(3.0)]).build()
    ));
}

#[test]
fn miscompiles_come_first_and_a_partial_sweep_says_so() {
    let sweep =
        ReportBuilder::new(1).points([measured(2.0, 0.01), wrong(), crashed(Side::Variant)]).at(4, None);
    insta::assert_snapshot!(text(sweep.build()));
}

#[test]
fn a_top_ups_result_stands_among_the_sweeps_own() {
    let sweep = ReportBuilder::new(1).points([measured(0.5, 0.01), measured(1.1, 0.5)]).build();
    let top_up = ReportBuilder::new(2).top_up_of(1).at(2, measured(2.0, 0.01)).build();
    insta::assert_snapshot!(text(top_ups::merge(sweep, top_up).unwrap()));
}

#[test]
fn a_users_names_stay_text() {
    let page = html(
        ReportBuilder::new(1)
            .kernel("<script>")
            .variant("<b>")
            .points([measured(2.0, 0.01), measured(0.5, 0.01)])
            .build(),
    );
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script>") && !page.contains("<b>"));
}

#[test]
fn a_variant_that_is_wrong_or_crashes_at_one_point_pays_off_at_none() {
    for (fault, words) in [(wrong(), "gives wrong results"), (crashed(Side::Variant), "crashes")] {
        let sweep = ReportBuilder::new(1).at(1, measured(0.8, 0.01)).at(3, measured(2.0, 0.01)).at(64, fault);
        let page = html(sweep.build());
        assert!(!page.contains("pays off") && !page.contains("best gain"), "{page}");
        for plot in ["curves", "heat-map"] {
            let said = words_in(sweep.build(), plot, &[]);
            assert!(
                said.contains(&format!("head {words} on native (znver3) at 1 point, first at n=64")),
                "{said}"
            );
        }
        let means = words_in(sweep.build(), "targets", &[]);
        assert!(means.contains(words) && !means.contains("measured time"), "{means}");
    }
}

#[test]
fn a_picture_of_one_target_tells_of_a_miscompile_on_another() {
    let sweep = ReportBuilder::new(1).points([2.0, 3.0].map(|speedup| measured(speedup, 0.01)));
    let sweep = sweep.target("neon").points([counted(2.0), wrong()]);
    for plot in standalone::PLOTS {
        let said = words_in(sweep.build(), plot, &[("target", "native")]);
        assert!(said.contains("iscompiled") && said.contains("on neon"), "{plot}: {said}");
    }
}

#[test]
fn no_crossover_is_claimed_along_a_line_on_which_a_point_failed() {
    let lost = failed(Side::Baseline, Stage::Run, FailureKind::Timeout);
    let said = text(ReportBuilder::new(1).points([measured(0.8, 0.01), measured(2.0, 0.01), lost]).build());
    assert!(said.contains("at 1 of 3 points") && !said.contains("from n"), "{said}");
    assert!(said.contains("base has no result for k"), "{said}");
}

#[test]
fn a_profile_guided_report_shows_each_points_own_assembly() {
    let mut report = ReportBuilder::new(1).at(1, measured(0.5, 0.01)).at(256, measured(0.9, 0.01)).build();
    let Origin::User(plan) = &mut report.origin else { unreachable!() };
    plan.sweep.pgo = true;
    let mut artifacts = HashMap::new();
    for (mut build, n) in
        std::mem::take(&mut report.builds).into_iter().flat_map(|build| [(build.clone(), 1), (build, 256)])
    {
        let BuildOutcome::Built(built) = &mut build.outcome else { unreachable!() };
        let name = format!("{}_at_{n}", build.variant);
        built.artifacts.insert(ArtifactKind::Assembly, name.clone());
        artifacts.insert(name.clone(), name.into_bytes());
        report.builds.push(Build { params: Some([("n".to_owned(), Value::Int(n))].into()), ..build });
    }
    let page = html_of(report, &[], &artifacts);
    for n in [1, 256] {
        let link = all(&format!(r##"href="#([^"]*)">k n={n}<"##), &page)[0];
        let section =
            page.split_once(&format!(r#"id="{link}""#)).unwrap().1.split("<summary><strong>").next().unwrap();
        assert_eq!(all(r">(\w+_at_\d+)<", section), [format!("base_at_{n}"), format!("head_at_{n}")]);
    }
}

#[test]
fn a_report_of_one_target_has_no_other_but_owns_up_to_the_rests_faults() {
    let sweep = ReportBuilder::new(1).target("neon").points([0.5, 2.0].map(counted));
    let sweep = sweep.target("rvv-256").points([counted(2.0), wrong()]);
    let page = html_of(sweep.build(), &[("target", "neon")], &HashMap::new());
    assert!(page.contains("saves instructions on neon") && !page.contains("rvv-256"), "{page}");
    assert!(page.contains("The rest of the sweep has 1 wrong or failed result."), "{page}");
    assert_links_lead_somewhere(&page);
}

#[test]
fn targets_share_their_scales() {
    let sweep = ReportBuilder::new(1).target("neon").points([1.1, 1.2].map(counted));
    let page = html(sweep.target("rvv-256").points([0.25, 4.0].map(counted)).build());
    let ticks = Vec::from_iter(
        all(r#"(?s)<svg class="plot"(.*?)</svg>"#, &page)
            .into_iter()
            .map(|plot| all(r"(\S+%)\s*</text>", plot)),
    );
    assert!(ticks.len() == 2 && ticks[0] == ticks[1] && ticks[0].contains(&"+100%"), "{ticks:?}");
}

#[test]
fn a_picture_is_sharp_and_says_what_was_compared_and_how_to_run_it_again() {
    let sweep = ReportBuilder::new(1)
        .variant("loop-vectorize-interleave-2")
        .points([measured(0.8, 0.01), measured(2.0, 0.01)]);
    let mut report = sweep.variant("loop-vectorize-interleave-4").points([measured(2.0, 0.01)]).build();
    let Origin::User(plan) = &mut report.origin else { unreachable!() };
    (plan.command, plan.options.margin) = (vec!["payoff".into(), "run".into(), "s.toml".into()], 0.1);
    plan.sweep.variants[1].flags = vec!["-O3".into()];
    report.options.margin = 0.1;
    for plot in standalone::PLOTS {
        let said = words_in(report.clone(), plot, &[]);
        for part in [
            "Baseline: base · clang version 22",
            "-O3",
            "native (znver3)",
            "margin 10%",
            "Reproduce: payoff run s.toml",
        ] {
            assert!(said.contains(part), "{plot} lacks {part}: {said}");
        }
    }
    let means = words_in(report.clone(), "targets", &[]);
    assert!(
        ["2", "4"].iter().all(|end| means.contains(&format!("loop-vectorize-interleave-{end} on native"))),
        "{means}"
    );
    let png = picture(report, "curves", &[], Image::Png);
    assert_eq!(u32::from_be_bytes(png[16..20].try_into().unwrap()), 1600);
}

#[test]
fn a_report_of_many_comparisons_is_bounded_and_keeps_the_worst_and_the_best() {
    let mut sweep = ReportBuilder::new(1);
    for (kernel, n) in (0..100).flat_map(|kernel| (0..200).map(move |n| (kernel, n))) {
        let speedup = match (kernel, n) {
            (71, 7) => 0.25,
            (72, 8) => 8.0,
            _ => 0.9 + f64::from(n) / 1000.0,
        };
        sweep = sweep.target("neon").kernel(&format!("k{kernel}")).at(n.into(), counted(speedup));
    }
    let page = html(sweep.build());
    assert!(page.len() < 4 << 20, "{}", page.len());
    for part in ["20000 comparisons, worst first", ">k71 n=7<", ">k72 n=8<", "<h3>k71: head"] {
        assert!(page.contains(part), "{part}");
    }
    assert_links_lead_somewhere(&page);
}
