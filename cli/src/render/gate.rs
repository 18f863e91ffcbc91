//! A gate's judgement, for a terminal, a review or a CI system.

use anyhow::Result;
use payoff_analysis::gate::{Judgement, Status};
use payoff_model::text::count;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::document::{Block, Document, Table, Text};
use crate::args::common::Format;
use crate::args::deciding::GateFormat;
use crate::output;

/// A review comment has a size limit.
const MOST_ROWS: usize = 100;

fn word(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Waived => "waived",
        Status::Undecided => "not enough evidence",
        Status::Fail => "fail",
    }
}

fn document(judgement: &Judgement, name: &str) -> Document {
    let title = Text::from(format!("{}: sweep {}, ", word(judgement.status).to_uppercase(), judgement.sweep))
        + Text::code(name);
    let mut table = Table::new(&["", "rule", "where", "evidence", "what"], &[]);
    let shown: Vec<_> = judgement.checks.iter().filter(|check| check.status != Status::Pass).collect();
    for check in shown.iter().take(MOST_ROWS) {
        let evidence = check.evidence.map_or("-", |evidence| evidence.as_str());
        table.push([
            word(check.status).into(),
            Text::code(check.rule.as_str()),
            Text::code(&check.subject),
            evidence.into(),
            Text::code(&check.detail),
        ]);
    }
    let passed = format!(
        "{} of {} passed: {}",
        judgement.checks.len() - shown.len(),
        count(judgement.checks.len(), "check"),
        judgement.rules
    );
    let mut blocks = vec![Block::Title(title)];
    blocks.extend((!table.is_empty()).then_some(Block::Table(table)));
    blocks.extend(
        (shown.len() > MOST_ROWS)
            .then(|| Block::Note(format!("{} more are in --format json", shown.len() - MOST_ROWS).into())),
    );
    blocks.push(Block::Note(passed.into()));
    blocks.extend(judgement.notes.iter().map(|note| Block::Note(Text::code(note))));
    Document(blocks)
}

/// An undecided check is an error, so that no viewer shows it as green.
fn junit(judgement: &Judgement, name: &str) -> Result<String> {
    let mut suite = TestSuite::new(name);
    for check in &judgement.checks {
        let mut status = match check.status {
            Status::Pass => TestCaseStatus::success(),
            Status::Waived => TestCaseStatus::skipped(),
            Status::Undecided => TestCaseStatus::non_success(NonSuccessKind::Error),
            Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        status.set_message(check.detail.as_str());
        let mut case = TestCase::new(check.subject.as_str(), status);
        case.set_classname(check.evidence.map_or_else(
            || check.rule.as_str().to_owned(),
            |evidence| format!("{}.{evidence}", check.rule.as_str()),
        ));
        suite.add_test_case(case);
    }
    let mut report = quick_junit::Report::new(format!("payoff gate {}", judgement.sweep));
    Ok(report.add_test_suite(suite).to_string()?)
}

pub fn judgement(judgement: &Judgement, name: &str, format: GateFormat) -> Result<String> {
    match format {
        GateFormat::Text => document(judgement, name).render(Format::Table),
        GateFormat::Markdown => document(judgement, name).render(Format::Markdown),
        GateFormat::Json => output::json(judgement),
        GateFormat::Junit => junit(judgement, name),
    }
}
