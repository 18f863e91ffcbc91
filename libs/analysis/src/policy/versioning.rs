//! What it costs to test a trip count at run time, as the plugin does where the rules depend on one that it cannot know.

use payoff_model::evidence::Evidence;
use payoff_model::param::{Point, Value};
use payoff_model::policy::{Rule, TRIP_COUNT};

use super::cases::{Case, Scale};

/// Of each test, in the evidence's own unit. `docs/policies.md` says how they were found.
fn price(evidence: Evidence) -> f64 {
    match evidence {
        Evidence::Measured | Evidence::Imported => 0.2,
        Evidence::Counted => 6.0,
        Evidence::Modelled => 1.0,
    }
}

/// The actions that these rules choose at some trip count, in place of what they choose without knowing it.
fn tested_actions<'r>(rules: &'r [Rule], features: &Point) -> Vec<&'r String> {
    let bounds = rules.iter().filter_map(|rule| rule.when.get(TRIP_COUNT));
    let counts = Vec::from_iter(bounds.flat_map(|bounds| bounds.min.into_iter().chain(bounds.max)));
    if counts.is_empty() {
        return Vec::new();
    }
    let action = |features: &Point| rules.iter().find(|rule| rule.holds(features)).map(|rule| &rule.action);
    let mut features = features.clone();
    features.shift_remove(TRIP_COUNT);
    let anyway = action(&features);
    let at = |count| {
        features.insert(TRIP_COUNT.to_owned(), Value::Float(count));
        action(&features)
    };
    counts.into_iter().filter_map(at).filter(|&chosen| Some(chosen) != anyway).collect()
}

/// The log speedup that a case loses by being versioned under these rules, whichever copy then runs.
pub fn toll(rules: &[Rule], case: &Case<'_>) -> f64 {
    let actions =
        if case.may_be_versioned { tested_actions(rules, &case.usual_features) } else { Vec::new() };
    let Some(any) = case.outcomes.values().find(|each| each.finding().baseline_value.is_some()) else {
        return 0.0;
    };
    if actions.is_empty() {
        return 0.0;
    }
    let tests = any.of_loop.map_or(1.0, |own| own.entries as f64);
    let whole = any.comparison.finding.baseline_value.unwrap_or(f64::INFINITY);
    let testing = (tests * price(any.comparison.evidence) / whole).ln_1p();
    match case.scale {
        Scale::Point => testing,
        // A real loop's trip counts are not recorded, so its copy is taken to run whenever that would lose.
        Scale::Loop => {
            let losses = actions.into_iter().filter_map(|action| Some(-case.outcomes.get(action)?.gain()));
            testing + losses.fold(0.0, f64::max)
        }
    }
}
