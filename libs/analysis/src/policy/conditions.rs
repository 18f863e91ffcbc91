//! The conditions that a rule can be made of, and the recorded points that each takes in.

use indexmap::IndexMap;
use payoff_model::param::{Point, Value};
use payoff_model::policy::{Condition, FeatureSource};

use super::cases::Case;

const MOST_THRESHOLDS: usize = 16;
/// The kind of loop. What holds for one kind says nothing of another, so every rule is kept to its own.
pub const FORM: &str = "form";

/// One way that a compiler may meet a case.
pub struct View<'a> {
    pub case: &'a Case<'a>,
    pub features: Point,
    pub weight: f64,
}

/// One condition, and for each view whether it meets it, and whether its loss would bar it.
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

pub fn tests(views: &[View<'_>], source: FeatureSource) -> Vec<Test> {
    let mut tests = Vec::new();
    for (feature, values) in
        values_of(views.iter().map(|view| &view.features)).into_iter().filter(|(_, values)| values.len() > 1)
    {
        let number = |view: &View<'_>| view.features.get(feature).and_then(Value::number);
        let mut grids: IndexMap<_, Vec<f64>> = IndexMap::new();
        for view in views {
            grids.entry(view.case.workload.as_str()).or_default().extend(number(view));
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
                let (at, grid) = (number(view)?, &grids[view.case.workload.as_str()]);
                let is_clear = match (condition.min, condition.max) {
                    (Some(min), _) => grid.iter().any(|&other| at < other && other <= min),
                    (_, max) => grid.iter().any(|&other| other < at && Some(other) >= max),
                };
                Some(grid.len() > 1 && !is_clear)
            };
            // The pass may find any value for what the sweep did not record.
            let is_unrecorded = |view: &View<'_>| {
                source == FeatureSource::Compiler
                    && !view.case.is_profiled
                    && !view.case.features.contains_key(feature)
            };
            tests.push(Test {
                feature: feature.clone(),
                is_free: source == FeatureSource::Compiler && feature == FORM,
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
