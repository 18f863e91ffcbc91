//! Holds a policy's rules against recorded points.

use indexmap::IndexMap;
use payoff_model::figures;
use payoff_model::finding::Verdict;
use payoff_model::param::{Point, Value};
use payoff_model::policy::{BRANCH_PROBABILITY, Decision, FeatureSource, Rule, TRIP_COUNT};
use serde::Serialize;

use super::cases::Case;
use super::outcome::Outcome;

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
        let finding = outcome.finding();
        let what = match (finding.verdict, finding.speedup) {
            (Verdict::Wrong, _) => "is wrong".to_owned(),
            _ if finding.shows_a_miscompile() => "does not run to its end".to_owned(),
            (Verdict::Slower, Some(speedup)) if outcome.is_shown_beyond(cap) => {
                format!("loses {}", figures::percent(1.0 / speedup - 1.0))
            }
            _ => return None,
        };
        Some(format!("{} {what} in sweep {}", outcome.describe(), outcome.sweep))
    };
    let mut found: Vec<_> = outcomes.iter().filter_map(describe).collect();
    if payoff_stats::mean::of(
        outcomes.iter().filter(|each| each.of_loop.is_none()).map(|each| each.finding()),
    )
    .is_some_and(|mean| mean.high < 1.0)
    {
        found.push("it loses on average".to_owned());
    }
    found
}

/// The pass may find any trip count or probability where the sweep recorded none, so also one that meets `rule`.
fn at_worst(case: &Case<'_>, rule: &Rule) -> Point {
    let mut features = case.features.clone();
    for name in [TRIP_COUNT, BRANCH_PROBABILITY] {
        if let Some(value) = rule.when.get(name).and_then(|condition| condition.min.or(condition.max)) {
            features.entry(name.to_owned()).or_insert(Value::Float(value));
        }
    }
    features
}

pub fn check(decision: &Decision, cases: &[Case<'_>], cap: f64) -> Vec<RuleCheck> {
    let mut decided: IndexMap<_, IndexMap<_, &Outcome<'_>>> =
        decision.rules.iter().map(|rule| (&rule.id, IndexMap::new())).collect();
    for case in cases {
        let views = case.views(decision.topic.features_from).into_iter().map(|(features, _)| features);
        let guesses = decision
            .rules
            .iter()
            .filter(|_| decision.topic.features_from == FeatureSource::Compiler && !case.is_profiled)
            .map(|rule| at_worst(case, rule));
        for rule in views.chain(guesses).filter_map(|features| decision.decide(&features)) {
            decided[&rule.id]
                .extend(case.outcomes.get(&rule.action).map(|outcome| (outcome.identity(), outcome)));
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
