//! Holds rules that were learned from instruction counts against evidence that knows of time.

use payoff_model::evidence::Evidence;
use payoff_model::policy::{Decision, Policy, Topic};

use super::cases::Topics;
use super::check::check;

fn knows_of_time(evidence: Evidence) -> bool {
    match evidence {
        Evidence::Measured | Evidence::Modelled => true,
        Evidence::Counted | Evidence::Imported => false,
    }
}

fn of_decision(decision: &Decision, topics: &Topics<'_>, cap: f64) -> Vec<String> {
    let own = &decision.topic;
    let is_witness = |topic: &Topic| {
        knows_of_time(topic.evidence)
            && *own == Topic { core: own.core.clone(), evidence: own.evidence, ..topic.clone() }
    };
    let (mut warnings, mut is_tested) = (Vec::new(), false);
    for (topic, cases) in topics.iter().filter(|(topic, _)| is_witness(topic)) {
        is_tested |= cases.iter().any(|case| decision.decide(&case.features).is_some());
        for rule in check(decision, cases, cap) {
            let Some((first, rest)) = rule.contradictions.split_first() else { continue };
            let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
            warnings.push(format!(
                "rule {} saves instructions, but `{}` contradicts it in {}: {first}{more}",
                rule.rule,
                topic.core,
                topic.evidence.describe()
            ));
        }
    }
    if !is_tested {
        warnings.push(format!(
            "no model has checked the rules for {} on `{}`; to do that, learn from a sweep that also has a modelled \
             {} core with such vectors",
            own.subject, own.core, own.arch
        ));
    }
    warnings
}

/// For each counted rule that a model or a measurement contradicts, and for those that none has tested.
pub fn warnings(policy: &Policy, topics: &Topics<'_>) -> Vec<String> {
    policy
        .counted_decisions()
        .flat_map(|decision| of_decision(decision, topics, policy.max_slowdown))
        .collect()
}
