//! The conditions that a rule can be made of, and the recorded points that each takes in.

use indexmap::IndexMap;
use payoff_model::param::{Point, Value};
use payoff_model::policy::{Condition, FeatureSource};

use super::cases::Case;
use super::ladder::{Ladder, Side};

pub const MOST_THRESHOLDS: usize = 16;
/// The kind of loop. What holds for one kind says nothing of another, so every rule is kept to its own.
pub const FORM: &str = "form";

/// These go with a gain or a loss only by chance. So no rule tests them, if the pass reports the causes.
const PROXIES: [&str; 2] = ["loop_size", "loop_depth"];
const A_CAUSE: &str = "cost_ratio";

/// One way that a compiler may meet a case.
pub struct View<'a> {
    pub case: &'a Case<'a>,
    pub features: Point,
    pub weight: f64,
}

/// One condition, and for each view whether it meets it, and whether its loss would bar it.
#[derive(Clone)]
pub struct Test {
    pub feature: String,
    pub condition: Condition,
    /// It chooses among forms, which a rule must do anyway.
    pub is_free: bool,
    pub covers: Vec<bool>,
    pub reaches: Vec<bool>,
}

pub fn values_of<'a>(
    points: impl Iterator<Item = &'a Point>,
) -> IndexMap<&'a String, IndexMap<String, &'a Value>> {
    let mut values: IndexMap<_, IndexMap<_, _>> = IndexMap::new();
    for (name, value) in points.flatten() {
        values.entry(name).or_default().insert(value.to_string(), value);
    }
    values.values_mut().for_each(IndexMap::sort_keys);
    values
}

pub fn sorted_numbers(values: &IndexMap<String, &Value>) -> Option<Vec<f64>> {
    let mut numbers: Vec<_> = values.values().map(|value| value.number()).collect::<Option<_>>()?;
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    Some(numbers)
}

/// Conditions on one feature.
pub enum Family {
    /// Each value that is not a number, and all but each.
    Kinds(Vec<Test>),
    Bounds(Ladder),
}

fn conditions_on_kinds(values: &IndexMap<String, &Value>) -> Vec<Condition> {
    let among = |keep: &dyn Fn(&&String) -> bool| Condition {
        among: Some(values.keys().filter(keep).cloned().collect()),
        ..Condition::default()
    };
    let chosen = values.keys().take(MOST_THRESHOLDS);
    chosen.flat_map(|one| [among(&|value| *value == one), among(&|value| *value != one)]).collect()
}

pub fn families(views: &[View<'_>], source: FeatureSource) -> Vec<Family> {
    let mut families = Vec::new();
    let mut recorded = values_of(views.iter().map(|view| &view.features));
    let has_causes = source == FeatureSource::Compiler && recorded.keys().any(|&feature| feature == A_CAUSE);
    recorded
        .retain(|feature, values| values.len() > 1 && !(has_causes && PROXIES.contains(&feature.as_str())));
    for (feature, values) in recorded {
        // The pass may find any value for what the sweep did not record.
        let unrecorded = Vec::from_iter(views.iter().map(|view| {
            source == FeatureSource::Compiler
                && !view.case.is_profiled
                && !view.case.features.contains_key(feature)
        }));
        if let Some(numbers) = sorted_numbers(&values) {
            let ladder = |side| Family::Bounds(Ladder::new(feature, side, &numbers, views, &unrecorded));
            families.extend([Side::AtLeast, Side::AtMost].map(ladder));
            continue;
        }
        let test = |condition: Condition| {
            let covers =
                |view: &View<'_>| view.features.get(feature).is_some_and(|value| condition.holds(value));
            let covers = Vec::from_iter(views.iter().map(covers));
            Test {
                feature: feature.clone(),
                is_free: source == FeatureSource::Compiler && feature == FORM,
                reaches: covers.iter().zip(&unrecorded).map(|(covered, any)| covered | any).collect(),
                covers,
                condition,
            }
        };
        families.push(Family::Kinds(conditions_on_kinds(&values).into_iter().map(test).collect()));
    }
    families
}
