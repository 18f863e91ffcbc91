//! Grows a short list of rules, each the box of features that saves most time without breaking the cap.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use payoff_model::param::{Point, Value};
use payoff_model::policy::{Condition, Conditions, Decision, FeatureSource, Rule, Support, Topic};
use payoff_model::run::Verdict;

use super::cases::{Case, Outcome};

const MOST_RULES: usize = 6;
const MOST_CONDITIONS: usize = 3;
const MOST_THRESHOLDS: usize = 16;
/// A rule, and each of its conditions, must earn this share of all that there is to gain.
const PRICE: f64 = 0.005;
/// With more source files than this, a rule that gains in only one describes that file and no kind of loop.
const FEW_SOURCES: usize = 4;

struct View<'a> {
    case: &'a Case<'a>,
    features: Point,
    weight: f64,
}

/// One condition, and for each view whether it meets it, and whether its loss would bar it.
struct Test {
    feature: String,
    condition: Condition,
    covers: Vec<bool>,
    reaches: Vec<bool>,
}

fn values_of<'a>(
    points: impl Iterator<Item = &'a Point>,
) -> IndexMap<&'a String, IndexMap<String, &'a Value>> {
    let mut values: IndexMap<_, IndexMap<_, _>> = IndexMap::new();
    for (name, value) in points.flatten() {
        values.entry(name).or_default().insert(value.to_string(), value);
    }
    values.values_mut().for_each(IndexMap::sort_keys);
    values
}

fn sorted_numbers(values: &IndexMap<String, &Value>) -> Option<Vec<f64>> {
    let mut numbers: Vec<_> = values.values().map(|value| value.number()).collect::<Option<_>>()?;
    numbers.sort_by(f64::total_cmp);
    Some(numbers)
}

fn conditions_on(values: &IndexMap<String, &Value>) -> Vec<Condition> {
    let Some(numbers) = sorted_numbers(values) else {
        let among = |keep: &dyn Fn(&&String) -> bool| Condition {
            among: Some(values.keys().filter(keep).cloned().collect()),
            ..Condition::default()
        };
        let chosen = values.keys().take(MOST_THRESHOLDS);
        return chosen
            .flat_map(|one| [among(&|value| *value == one), among(&|value| *value != one)])
            .collect();
    };
    let gaps = numbers.windows(2).step_by(numbers.len().div_ceil(MOST_THRESHOLDS));
    gaps.flat_map(|gap| {
        [
            Condition { min: Some(gap[1]), ..Condition::default() },
            Condition { max: Some(gap[0]), ..Condition::default() },
        ]
    })
    .collect()
}

fn tests(views: &[View<'_>], source: FeatureSource) -> Vec<Test> {
    let mut tests = Vec::new();
    for (feature, values) in
        values_of(views.iter().map(|view| &view.features)).into_iter().filter(|(_, values)| values.len() > 1)
    {
        let number = |view: &View<'_>| view.features.get(feature).and_then(Value::number);
        let mut grids: IndexMap<&str, Vec<f64>> = IndexMap::new();
        for view in views {
            grids.entry(view.case.kernel).or_default().extend(number(view));
        }
        for grid in grids.values_mut() {
            grid.sort_by(f64::total_cmp);
            grid.dedup();
        }
        for condition in conditions_on(&values) {
            let covers =
                |view: &View<'_>| view.features.get(feature).is_some_and(|value| condition.holds(value));
            // A loss may go on until the kernel's next measured value, whatever other kernels show in between.
            let borders = |view: &View<'_>| {
                let (at, grid) = (number(view)?, &grids[view.case.kernel]);
                let is_clear = match (condition.min, condition.max) {
                    (Some(min), _) => grid.iter().any(|&other| at < other && other <= min),
                    (_, max) => grid.iter().any(|&other| other < at && Some(other) >= max),
                };
                Some(grid.len() > 1 && !is_clear)
            };
            // The pass may find any value for what the sweep did not record.
            let is_unrecorded = |view: &View<'_>| {
                source == FeatureSource::Compiler && !view.case.features.contains_key(feature)
            };
            tests.push(Test {
                feature: feature.clone(),
                covers: views.iter().map(covers).collect(),
                reaches: views
                    .iter()
                    .map(|view| covers(view) || borders(view) == Some(true) || is_unrecorded(view))
                    .collect(),
                condition,
            });
        }
    }
    tests
}

fn sources<'a>(cases: impl Iterator<Item = &'a Case<'a>>) -> usize {
    cases.map(|case| &case.source).collect::<BTreeSet<_>>().len()
}

/// Branch and bound over conjunctions of tests, for one action.
struct Search<'a> {
    tests: &'a [Test],
    views: &'a [View<'a>],
    fewest_sources: usize,
    /// What each view would gain over its present answer.
    gains: Vec<f64>,
    price: f64,
    best: (f64, Option<Vec<usize>>),
}

impl Search<'_> {
    fn explore(&mut self, chosen: &mut Vec<usize>, covered: &[usize], barring: &[usize]) {
        let cost = self.price * (1 + chosen.len()) as f64;
        let worth = covered.iter().map(|&view| self.gains[view]).sum::<f64>() - cost;
        let winners =
            covered.iter().filter(|&&view| self.gains[view] > 0.0).map(|&view| self.views[view].case);
        if barring.is_empty() && worth > self.best.0 && sources(winners) >= self.fewest_sources {
            self.best = (worth, Some(chosen.clone()));
        }
        let most = covered.iter().map(|&view| self.gains[view].max(0.0)).sum::<f64>() - cost - self.price;
        for next in chosen.last().map_or(0, |last| last + 1)..self.tests.len() {
            if chosen.len() == MOST_CONDITIONS || most <= self.best.0 {
                return;
            }
            let keep = |views: &[usize], passes: &[bool]| {
                views.iter().copied().filter(|&view| passes[view]).collect::<Vec<_>>()
            };
            chosen.push(next);
            self.explore(
                chosen,
                &keep(covered, &self.tests[next].covers),
                &keep(barring, &self.tests[next].reaches),
            );
            chosen.pop();
        }
    }
}

fn conjunction(tests: &[&Test]) -> Conditions {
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

fn gain(view: &View<'_>, action: &str) -> f64 {
    view.weight * view.case.outcomes.get(action).map_or(0.0, Outcome::gain)
}

fn present_gain(view: &View<'_>, rules: &[Rule]) -> f64 {
    rules.iter().find(|rule| rule.holds(&view.features)).map_or(0.0, |rule| gain(view, &rule.action))
}

/// Names each rule, and records the points that it decides.
fn cite(rules: &mut [Rule], views: &[View<'_>], topic: &Topic) {
    for index in 0..rules.len() {
        let decides =
            |view: &&View<'_>| rules.iter().position(|rule| rule.holds(&view.features)) == Some(index);
        let outcomes =
            views.iter().filter(decides).filter_map(|view| view.case.outcomes.get(&rules[index].action));
        let outcomes: IndexMap<_, _> = outcomes.map(|outcome| (outcome.comparison.id, outcome)).collect();
        let logs = || outcomes.values().map(|outcome| outcome.finding().speedup.map_or(0.0, f64::ln));
        let rounded = |log: f64| (log.exp() * 1000.0).round() / 1000.0;
        let rule = &mut rules[index];
        rule.id = format!("{}/{}/{}", topic.subject, topic.core, index + 1);
        rule.sweeps =
            outcomes.values().map(|outcome| outcome.sweep).collect::<BTreeSet<_>>().into_iter().collect();
        rule.support = Support {
            points: outcomes.len(),
            kernels: outcomes
                .values()
                .map(|outcome| &outcome.comparison.kernel)
                .collect::<IndexSet<_>>()
                .len(),
            mean_speedup: rounded(logs().sum::<f64>() / outcomes.len() as f64),
            worst_speedup: rounded(logs().fold(f64::MAX, f64::min)),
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
    let (tests, price, everything) =
        (tests(&views, topic.features_from), PRICE * at_stake, (0..views.len()).collect::<Vec<_>>());

    let fewest_sources = if sources(cases.iter().copied()) > FEW_SOURCES { 2 } else { 1 };
    let mut rules: Vec<Rule> = Vec::new();
    while rules.len() < MOST_RULES {
        let (mut most, mut best) = (0.0, None);
        for &action in &actions {
            let is_safe = |view: &View<'_>| {
                view.case
                    .outcomes
                    .get(action)
                    .and_then(|outcome| outcome.finding().speedup)
                    .is_some_and(|speedup| speedup * (1.0 + cap) >= 1.0)
            };
            let barring: Vec<_> = everything.iter().copied().filter(|&view| !is_safe(&views[view])).collect();
            let gains = views.iter().map(|view| gain(view, action) - present_gain(view, &rules)).collect();
            let mut search =
                Search { tests: &tests, views: &views, fewest_sources, gains, price, best: (most, None) };
            search.explore(&mut Vec::new(), &everything, &barring);
            if let (worth, Some(chosen)) = search.best {
                (most, best) = (worth, Some((action, chosen)));
            }
        }
        let Some((action, chosen)) = best else { break };
        let when = conjunction(&chosen.iter().map(|&test| &tests[test]).collect::<Vec<_>>());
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
    Decision {
        topic: topic.clone(),
        kernels: kernels.into_iter().collect(),
        measured: measured(cases),
        rules,
    }
}
