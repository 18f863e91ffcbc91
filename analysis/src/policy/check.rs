//! Holds a policy's rules against recorded points.

use indexmap::IndexMap;
use payoff_model::policy::Decision;
use payoff_model::run::Verdict;
use payoff_model::{figures, param};
use serde::Serialize;

use super::cases::{Case, Outcome};

#[derive(Serialize)]
pub struct RuleCheck {
    pub rule: String,
    /// Those that it decides, and that have a decided result.
    pub points: usize,
    /// Empty if nothing contradicts it.
    pub contradictions: Vec<String>,
}

fn contradictions(outcomes: &[&Outcome<'_>], cap: f64) -> Vec<String> {
    let describe = |outcome: &&Outcome<'_>| {
        let (comparison, finding) = (outcome.comparison, outcome.finding());
        let what = match (finding.verdict, finding.speedup) {
            (Verdict::Wrong, _) => "is wrong".to_owned(),
            (Verdict::Slower, Some(speedup)) if outcome.is_shown_beyond(cap) => {
                format!("loses {}", figures::percent(1.0 / speedup - 1.0))
            }
            _ => return None,
        };
        Some(format!(
            "{} {} {what} in sweep {}",
            comparison.kernel,
            param::describe(&comparison.params),
            outcome.sweep
        ))
    };
    let mut found: Vec<_> = outcomes.iter().filter_map(describe).collect();
    if outcomes.iter().filter_map(|outcome| outcome.finding().high).map(f64::ln).sum::<f64>() < 0.0 {
        found.push("it loses on average".to_owned());
    }
    found
}

pub fn check(decision: &Decision, cases: &[Case<'_>], cap: f64) -> Vec<RuleCheck> {
    let mut decided: IndexMap<_, IndexMap<i64, &Outcome<'_>>> =
        decision.rules.iter().map(|rule| (&rule.id, IndexMap::new())).collect();
    for case in cases {
        for rule in case
            .views(decision.topic.features_from)
            .iter()
            .filter_map(|(features, _)| decision.decide(features))
        {
            decided[&rule.id]
                .extend(case.outcomes.get(&rule.action).map(|outcome| (outcome.comparison.id, outcome)));
        }
    }
    let judge = |(rule, outcomes): (&String, IndexMap<_, _>)| {
        let outcomes: Vec<&Outcome<'_>> = outcomes.into_values().collect();
        let points = outcomes
            .iter()
            .filter(|each| ![Verdict::Inconclusive, Verdict::Failed].contains(&each.finding().verdict))
            .count();
        RuleCheck { rule: rule.clone(), points, contradictions: contradictions(&outcomes, cap) }
    };
    decided.into_iter().map(judge).collect()
}
