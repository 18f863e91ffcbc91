//! What a sweep's page says, from reports that are built for the purpose. The browser tests show how it looks.

use std::collections::HashMap;

use payoff_analysis::policy::cases::Choices;
use payoff_analysis::{summary, top_ups};
use payoff_dashboards::standalone;
use payoff_dashboards::view::View;
use payoff_model::failure::Side;
use payoff_model::report::Report;
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, crashed, measured, wrong};
use regex::Regex;

fn html(report: Report) -> String {
    standalone::page(
        &summary::summarized(report).unwrap(),
        &View::default(),
        &Choices::new(),
        &HashMap::new(),
    )
    .unwrap()
}

/// Its words outside the plots, a line for each heading, paragraph and row.
fn text(report: Report) -> String {
    let replace =
        |text: &str, pattern: &str, by: &str| Regex::new(pattern).unwrap().replace_all(text, by).into_owned();
    let body = replace(&html(report), r"(?s)<head>.*?</head>|<svg.*?</svg>|<h2>Code</h2>.*", "");
    let words = replace(&replace(&body, r"</(h\d|p|li|tr|pre)>", "\n"), r"( |<[^>]*>)+", " ");
    Vec::from_iter(words.lines().map(str::trim).filter(|line| !line.is_empty())).join("\n")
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
