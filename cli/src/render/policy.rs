//! Policies and their scores, for people.

use std::collections::BTreeSet;

use payoff_analysis::policy::cases::Scale;
use payoff_analysis::policy::check::RuleCheck;
use payoff_analysis::policy::evaluate::Evaluation;
use payoff_model::figures::{percent, speedup};
use payoff_model::policy::{self, MINIMIZES_INSTRUCTIONS, Policy, Topic};
use payoff_model::text::count;

use super::document::{Block, Document, Table, Text};

fn heading(topic: &Topic) -> Text {
    let profile = if topic.profiled { " with a profile" } else { "" };
    let caution = if topic.evidence.is_counted() {
        format!("; such a policy {MINIMIZES_INSTRUCTIONS}")
    } else {
        String::new()
    };
    Text::code(&topic.subject)
        + " on "
        + Text::code(&topic.core)
        + format!(" ({}){profile}, in {}{caution}", topic.arch, topic.evidence.describe())
}

/// For standard error, wherever a policy is put to use. With a `core`, only its rules are.
pub fn warn_if_counted(policy: &Policy, core: Option<&str>) {
    let cores = policy.counted_decisions().map(|decision| decision.topic.core.as_str());
    for own in BTreeSet::from_iter(cores.filter(|&own| core.is_none_or(|core| core == own))) {
        eprintln!("warning: on `{own}` this policy was learned from counts, so it {MINIMIZES_INSTRUCTIONS}");
    }
}

pub fn rules(policy: &Policy) -> Document {
    let mut blocks = Vec::new();
    for decision in &policy.decisions {
        let mut table =
            Table::new(&["rule", "when", "use", "points", "kernels", "mean", "worst"], &[0, 3, 4, 5, 6]);
        for (number, rule) in (1..).zip(&decision.rules) {
            let support = &rule.support;
            let figures = [
                support.points.to_string(),
                support.kernels.to_string(),
                speedup(support.mean_speedup),
                speedup(support.worst_speedup),
            ];
            let words = [
                Text::from(format!("{number}")),
                Text::code(policy::describe(&rule.when)),
                Text::code(&rule.action),
            ];
            table.push(words.into_iter().chain(figures.map(Text::from)));
        }
        blocks.push(Block::Heading(heading(&decision.topic)));
        if table.is_empty() {
            blocks.push(Block::Note("leave the code alone: nothing was shown to gain within the cap".into()));
        } else {
            let range = Text::from("otherwise leave the code alone, and also unless ")
                + Text::code(policy::describe(&decision.measured));
            blocks.extend([Block::Table(table), Block::Note(range)]);
        }
    }
    Document(blocks)
}

pub fn evaluations(evaluations: &[Evaluation], cap: f64) -> Document {
    let describe = |evaluation: &Evaluation| {
        let (part, whole) = match evaluation.scale {
            Scale::Point => ("point", "kernel"),
            Scale::Loop => ("loop", "program"),
        };
        let beyond = format!("{part}s shown over {} slower", percent(cap));
        let mut table = Table::new(
            &["strategy", "changed", "mean speedup", "of the oracle's gain", "worst loss", &beyond],
            &[1, 2, 3, 4, 5],
        );
        for score in &evaluation.scores {
            let gaps = if score.without_result > 0 {
                format!(" ({} without a result)", score.without_result)
            } else {
                String::new()
            };
            let figures = [
                score.changed.to_string(),
                speedup(score.speedup),
                score.share_of_oracle.map_or("-".into(), percent),
                percent(score.worst_loss),
                score.beyond_cap.to_string(),
            ];
            table.push([Text::code(&score.strategy) + gaps].into_iter().chain(figures.map(Text::from)));
        }
        let size = format!(
            "; {} of {} left out of learning",
            count(evaluation.points, part),
            count(evaluation.kernels, whole)
        );
        [Block::Heading(heading(&evaluation.topic) + size), Block::Table(table)]
    };
    Document(evaluations.iter().flat_map(describe).collect())
}

pub fn checks(checks: &[RuleCheck]) -> Document {
    let mut table = Table::new(&["rule", "points", "finding"], &[1]);
    for RuleCheck { rule, points, contradictions } in checks {
        let finding = match &contradictions[..] {
            [] if *points == 0 => "not tested".into(),
            [] => "holds".into(),
            [only] => Text::from("CONTRADICTED: ") + Text::code(only),
            [first, rest @ ..] => {
                Text::from("CONTRADICTED: ") + Text::code(first) + format!(", and {} more", rest.len())
            }
        };
        table.push([Text::code(rule), points.to_string().into(), finding]);
    }
    Document(vec![Block::Table(table)])
}
