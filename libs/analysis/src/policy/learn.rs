//! Grows a short list of rules, each the box of features that saves most time without breaking the cap.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use payoff_model::finding::Verdict;
use payoff_model::param::Value;
use payoff_model::policy::{
    BRANCH_PROBABILITY, Condition, Conditions, Decision, FeatureSource, Rule, Support, Topic,
};

use super::cases::{Case, Outcome, PROBABILITY_STEP};
use super::conditions::{FORM, Test, View, families, sorted_numbers, values_of};
use super::search::{Goal, have_sources};

const MOST_RULES: usize = 6;
/// A rule, and each of its conditions, must earn this share of all that there is to gain.
const PRICE: f64 = 0.005;
/// With more source files than this, a rule that gains in only one describes that file and no kind of loop.
const FEW_SOURCES: usize = 4;

fn conjunction(tests: &[Test]) -> Conditions {
    let mut all = Conditions::new();
    for Test { feature, condition, .. } in tests {
        let merged = all.entry(feature.clone()).or_insert_with(|| condition.clone());
        merged.min = merged.min.into_iter().chain(condition.min).reduce(f64::max);
        merged.max = merged.max.into_iter().chain(condition.max).reduce(f64::min);
        if let Some((among, also)) = merged.among.as_mut().zip(condition.among.as_ref()) {
            among.retain(|value| also.contains(value));
        }
    }
    all
}

/// "Any type but `float`" would vouch for `double` too, though no loop that the rule covers had it.
fn drop_unseen_values(when: &mut Conditions, views: &[View<'_>], tests: &[Test]) {
    let covered = views.iter().enumerate().filter(|&(view, _)| tests.iter().all(|test| test.covers[view]));
    let seen = values_of(covered.map(|(_, view)| &view.features));
    for (feature, condition) in when {
        if let Some(among) = &mut condition.among {
            among.retain(|value| seen.get(feature).is_some_and(|seen| seen.contains_key(value)));
        }
    }
}

fn gain(view: &View<'_>, action: &str) -> f64 {
    view.weight * view.case.outcomes.get(action).map_or(0.0, Outcome::gain)
}

fn present_gain(view: &View<'_>, rules: &[Rule]) -> f64 {
    rules.iter().find(|rule| rule.holds(&view.features)).map_or(0.0, |rule| gain(view, &rule.action))
}

/// Names each rule, and records the points that it decides.
fn cite(rules: &mut [Rule], views: &[View<'_>], topic: &Topic) {
    let kind = if topic.profiled { "profiled/" } else { "" };
    for index in 0..rules.len() {
        let decides =
            |view: &&View<'_>| rules.iter().position(|rule| rule.holds(&view.features)) == Some(index);
        let outcomes =
            views.iter().filter(decides).filter_map(|view| view.case.outcomes.get(&rules[index].action));
        let outcomes: IndexMap<_, _> = outcomes.map(|outcome| (outcome.comparison.id, outcome)).collect();
        let speedups = || outcomes.values().map(|outcome| outcome.finding().speedup.unwrap_or(1.0));
        let rounded = |speedup: f64| (speedup * 1000.0).round() / 1000.0;
        let rule = &mut rules[index];
        rule.id = format!("{}/{}/{kind}{}", topic.subject, topic.core, index + 1);
        rule.sweeps =
            outcomes.values().map(|outcome| outcome.sweep).collect::<BTreeSet<_>>().into_iter().collect();
        rule.support = Support {
            points: outcomes.len(),
            kernels: outcomes
                .values()
                .map(|outcome| &outcome.comparison.kernel)
                .collect::<IndexSet<_>>()
                .len(),
            mean_speedup: rounded(payoff_stats::mean::geometric(speedups()).unwrap_or(1.0)),
            worst_speedup: rounded(speedups().fold(f64::MAX, f64::min)),
        };
    }
}

fn measured(cases: &[&Case<'_>]) -> Conditions {
    let range = |(name, values): (&String, IndexMap<String, &Value>)| {
        let condition = match sorted_numbers(&values) {
            Some(numbers) => {
                Condition { min: numbers.first().copied(), max: numbers.last().copied(), among: None }
            }
            None => Condition { among: Some(values.into_keys().collect()), ..Condition::default() },
        };
        (name.clone(), condition)
    };
    values_of(cases.iter().map(|case| &case.features)).into_iter().map(range).collect()
}

/// The pass does not round, so a bound takes in every probability that was rounded to it.
fn undo_rounding(conditions: &mut Conditions) {
    let Some(Condition { min, max, .. }) = conditions.get_mut(BRANCH_PROBABILITY) else { return };
    for (bound, steps) in [(min, -0.5), (max, 0.5)] {
        *bound = bound.map(|share| ((share + steps * PROBABILITY_STEP).clamp(0.0, 1.0) * 1e3).round() / 1e3);
    }
}

/// No rule covers a point at which its action looks more than `cap` slower, has no result, or ever gave a wrong one.
pub fn learn(topic: &Topic, cases: &[&Case<'_>], cap: f64) -> Decision {
    let views = cases.iter().flat_map(|&case| {
        case.views(topic.features_from).into_iter().map(move |(features, weight)| View {
            case,
            features,
            weight,
        })
    });
    let views: Vec<_> = views.collect();
    let mut actions: BTreeSet<_> = cases.iter().flat_map(|case| case.outcomes.keys()).collect();
    let miscompiles = |case: &&Case<'_>, action: &String| {
        case.outcomes.get(action).is_some_and(|outcome| outcome.finding().verdict == Verdict::Wrong)
    };
    actions.retain(|action| !cases.iter().any(|case| miscompiles(case, action)));
    let at_stake: f64 =
        views.iter().map(|view| actions.iter().map(|action| gain(view, action)).fold(0.0, f64::max)).sum();
    let (families, price) = (families(&views, topic.features_from), PRICE * at_stake);

    let fewest_sources = if have_sources(cases.iter().copied(), FEW_SOURCES + 1) { 2 } else { 1 };
    let mut measured = measured(cases);
    let mut rules: Vec<Rule> = Vec::new();
    while rules.len() < MOST_RULES {
        let (mut most, mut best) = (0.0, None);
        for &action in &actions {
            let is_safe = |view: &View<'_>| {
                view.case.outcomes.get(action).is_some_and(|outcome| outcome.is_within(cap))
            };
            let barring: Vec<_> = (0..views.len()).filter(|&view| !is_safe(&views[view])).collect();
            let gains = views.iter().map(|view| gain(view, action) - present_gain(view, &rules)).collect();
            let goal = Goal { views: &views, gains, barring, fewest_sources, price };
            if let Some((worth, chosen)) = goal.best_rule(&families).filter(|&(worth, _)| worth > most) {
                (most, best) = (worth, Some((action, chosen)));
            }
        }
        let Some((action, chosen)) = best else { break };
        let mut when = conjunction(&chosen);
        let forms = measured.get(FORM).filter(|_| topic.features_from == FeatureSource::Compiler);
        if let Some(forms) = forms {
            when.entry(FORM.to_owned()).or_insert_with(|| forms.clone());
        }
        drop_unseen_values(&mut when, &views, &chosen);
        when.retain(|feature, condition| feature != FORM || Some(&*condition) != forms);
        rules.insert(
            0,
            Rule {
                id: String::new(),
                when,
                action: action.clone(),
                evidence: topic.evidence,
                sweeps: Vec::new(),
                support: Support::default(),
            },
        );
    }
    // A later rule may have made an earlier one needless.
    let total = |rules: &[Rule]| views.iter().map(|view| present_gain(view, rules)).sum::<f64>();
    for index in (0..rules.len()).rev() {
        let without = [&rules[..index], &rules[index + 1..]].concat();
        if total(&rules) - total(&without) < price {
            rules = without;
        }
    }
    cite(&mut rules, &views, topic);
    let kernels: BTreeSet<_> = cases.iter().map(|case| case.kernel.to_owned()).collect();
    if topic.profiled && topic.features_from == FeatureSource::Compiler {
        rules.iter_mut().map(|rule| &mut rule.when).chain([&mut measured]).for_each(undo_rounding);
    }
    Decision { topic: topic.clone(), kernels: kernels.into_iter().collect(), measured, rules }
}
