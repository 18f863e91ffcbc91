//! Grows a short list of rules, each the box of features that saves most time without breaking the cap.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use payoff_model::finding::Verdict;
use payoff_model::param::Value;
use payoff_model::policy::{
    BRANCH_PROBABILITY, Condition, Conditions, Decision, FeatureSource, Rule, Support, TRIP_COUNT, Topic,
};

use super::cases::{Case, PROBABILITY_STEP, Scale};
use super::conditions::{FORM, Family, Test, View, families, sorted_numbers, values_of};
use super::outcome::Outcome;
use super::search::{Goal, have_sources};
use super::versioning::toll;

const MOST_RULES: usize = 6;
/// A rule, and each of its conditions, must earn this share of all that there is to gain.
const PRICE: f64 = 0.005;
/// With more source files than this, a rule that gains in only one describes that file and no kind of loop.
const FEW_SOURCES: usize = 4;
/// Likewise with more programs than that, a rule's gain in real loops counts only if this many programs share it.
const FEWEST_PROGRAMS: usize = 3;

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
        let outcomes: IndexMap<_, _> = outcomes.map(|outcome| (outcome.identity(), outcome)).collect();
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

/// Each real loop's gain is a small share of its program's time. Together they get the weight of all the kernels' points.
fn weight_of_loops(cases: &[&Case<'_>]) -> f64 {
    let points = cases.iter().filter(|case| case.scale == Scale::Point).count();
    let shares = cases.iter().filter_map(|case| Some(case.outcomes.first()?.1.of_loop?.cost.share));
    Some(points as f64 / shares.sum::<f64>()).filter(|weight| weight.is_normal()).unwrap_or(1.0)
}

/// What the rules of one topic are learned from.
struct Lesson<'a> {
    topic: &'a Topic,
    cases: &'a [&'a Case<'a>],
    views: &'a [View<'a>],
    measured: &'a Conditions,
    weight_of_loops: f64,
    cap: f64,
    price: f64,
}

impl Lesson<'_> {
    fn tolls(&self, rules: &[Rule]) -> f64 {
        let weight = |case: &Case<'_>| if case.scale == Scale::Loop { self.weight_of_loops } else { 1.0 };
        self.cases.iter().map(|case| weight(case) * toll(rules, case)).sum()
    }

    fn total(&self, rules: &[Rule]) -> f64 {
        self.views.iter().map(|view| present_gain(view, rules)).sum::<f64>() - self.tolls(rules)
    }

    fn rule(&self, action: &str, chosen: &[Test]) -> Rule {
        let mut when = conjunction(chosen);
        let forms = self.measured.get(FORM).filter(|_| self.topic.features_from == FeatureSource::Compiler);
        if let Some(forms) = forms {
            when.entry(FORM.to_owned()).or_insert_with(|| forms.clone());
        }
        drop_unseen_values(&mut when, self.views, chosen);
        when.retain(|feature, condition| feature != FORM || Some(&*condition) != forms);
        let (id, sweeps, support) = Default::default();
        Rule { id, when, action: action.to_owned(), evidence: self.topic.evidence, sweeps, support }
    }

    fn goal(&self, action: &str, rules: &[Rule]) -> Goal<'_> {
        // A lowering that leaves a real loop alone has no result for it.
        let bars = |view: &View<'_>| match view.case.outcomes.get(action) {
            Some(outcome) => !outcome.is_within(self.cap),
            None => view.case.scale == Scale::Point,
        };
        let views = self.views;
        Goal {
            views,
            gains: views.iter().map(|view| gain(view, action) - present_gain(view, rules)).collect(),
            barring: (0..views.len()).filter(|&view| bars(&views[view])).collect(),
            fewest_sources: if have_sources(self.cases.iter().copied(), FEW_SOURCES + 1) { 2 } else { 1 },
            price: self.price,
        }
    }

    /// As [`Goal::best_rule`], but a gain in real loops that too few programs share is struck out, and the search redone.
    fn best_supported(&self, mut goal: Goal<'_>, families: &[&Family]) -> Option<(f64, Vec<Test>)> {
        let is_loop = |case: &&Case<'_>| case.scale == Scale::Loop;
        let has_many = have_sources(self.cases.iter().copied().filter(is_loop), FEW_SOURCES + 1);
        loop {
            let (worth, chosen) = goal.best_rule(families)?;
            let gains_there = |&view: &usize| {
                is_loop(&self.views[view].case)
                    && goal.gains[view] > 0.0
                    && chosen.iter().all(|test| test.covers[view])
            };
            let winners = Vec::from_iter((0..self.views.len()).filter(gains_there));
            if !has_many
                || winners.is_empty()
                || have_sources(winners.iter().map(|&view| self.views[view].case), FEWEST_PROGRAMS)
            {
                return Some((worth, chosen));
            }
            for view in winners {
                goal.gains[view] = 0.0;
            }
        }
    }

    /// The rule for this action that would add most at the top of the list, with its worth.
    fn next_rule(&self, action: &str, rules: &[Rule], families: &[Family]) -> Option<(f64, Rule)> {
        let search = |families: &[&Family]| {
            let (worth, chosen) = self.best_supported(self.goal(action, rules), families)?;
            let longer = [&[self.rule(action, &chosen)], rules].concat();
            let toll = self.tolls(&longer) - self.tolls(rules);
            Some((worth - toll, longer.into_iter().next()?, toll))
        };
        let (worth, rule, toll) = search(&Vec::from_iter(families))?;
        // The search does not know what versioning costs, so a rule that needs it is set against the best that does not.
        let is_free =
            |family: &&Family| !matches!(family, Family::Bounds(ladder) if ladder.feature == TRIP_COUNT);
        let untested =
            (toll > 0.0).then(|| search(&Vec::from_iter(families.iter().filter(is_free)))).flatten();
        Some(untested.filter(|other| other.0 > worth).map_or((worth, rule), |(worth, rule, _)| (worth, rule)))
    }
}

/// No rule covers a point at which its action looks more than `cap` slower, has no result, or ever gave a wrong one.
pub fn learn(topic: &Topic, cases: &[&Case<'_>], cap: f64) -> Decision {
    let weight_of_loops = weight_of_loops(cases);
    let views = cases.iter().flat_map(|&case| {
        let scale = if case.scale == Scale::Loop { weight_of_loops } else { 1.0 };
        let views = case.views(topic.features_from).into_iter();
        views.map(move |(features, weight)| View { case, features, weight: weight * scale })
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

    let mut measured = measured(cases);
    let lesson = Lesson { topic, cases, views: &views, measured: &measured, weight_of_loops, cap, price };
    let mut rules: Vec<Rule> = Vec::new();
    while rules.len() < MOST_RULES {
        let candidates =
            actions.iter().rev().filter_map(|action| lesson.next_rule(action, &rules, &families));
        let Some((_, rule)) = candidates.filter(|best| best.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            break;
        };
        rules.insert(0, rule);
    }
    // A later rule may have made an earlier one needless.
    for index in (0..rules.len()).rev() {
        let without = [&rules[..index], &rules[index + 1..]].concat();
        if lesson.total(&rules) - lesson.total(&without) < price {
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
