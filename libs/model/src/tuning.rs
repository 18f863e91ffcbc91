//! A variant that has parameters, and the plain variants that its values make.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::param::{self, Axis, Point, Range, Value};
use crate::program::filled;
use crate::sweep::Variant;

/// A search halves the steps on both sides of the best value this often.
const HALVINGS: usize = 2;
/// The values that a search adds on one target.
const MOST_ADDED: usize = 2 * HALVINGS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tuning {
    /// As it was written, with `{name}` for each parameter.
    pub template: Variant,
    /// In the order of their values.
    pub settings: Vec<Setting>,
}

/// One value for each parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setting {
    /// The variant of the sweep that has these values.
    pub variant: String,
    pub params: Point,
    pub tried: Tried,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tried {
    Always,
    /// Only when these two variants have been tried, and one of them is the best so far.
    Between([String; 2]),
}

impl Variant {
    /// The texts in which `{name}` stands for a parameter's value.
    pub(crate) fn templates_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let flags = self.flags.iter_mut().chain(self.target_flags.values_mut().flatten());
        flags.chain(&mut self.passes).chain(&mut self.transforms)
    }

    fn name_at(&self, params: &Point) -> String {
        format!("{} {}", self.name, param::describe(params))
    }
}

/// Each value that a search may try, in order, and the two that each added one lies between.
fn searchable(range: &Range, mut values: Vec<Value>) -> (Vec<Value>, IndexMap<String, [Value; 2]>) {
    let mut neighbours = IndexMap::new();
    for _ in 0..HALVINGS {
        for place in (1..values.len()).rev() {
            let ends = [values[place - 1].clone(), values[place].clone()];
            let numbers = ends[0].number().zip(ends[1].number());
            if let Some(middle) = numbers.and_then(|(low, high)| range.between(low, high)) {
                neighbours.insert(middle.to_string(), ends);
                values.insert(place, middle);
            }
        }
    }
    (values, neighbours)
}

impl Tuning {
    /// The axes must have passed [`Variant::check_params`].
    pub fn new(template: Variant, mut axes: IndexMap<String, Axis>) -> Self {
        let mut searched = None;
        for (name, axis) in &mut axes {
            if let Axis::Search(range) = &*axis {
                let (values, neighbours) = searchable(range, axis.first_values());
                (*axis, searched) = (Axis::List(values), Some((name.clone(), neighbours)));
            }
        }
        let setting = |params: Point| {
            let between = searched.as_ref().and_then(|(name, neighbours)| {
                Some(neighbours.get(&params[name].to_string())?.clone().map(|value| {
                    let mut neighbour = params.clone();
                    neighbour[name] = value;
                    template.name_at(&neighbour)
                }))
            });
            Setting {
                variant: template.name_at(&params),
                tried: between.map_or(Tried::Always, Tried::Between),
                params,
            }
        };
        let settings = param::cross(&axes).into_iter().map(setting).collect();
        Self { template, settings }
    }

    pub fn name(&self) -> &str {
        &self.template.name
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant> {
        self.settings.iter().map(|setting| {
            let mut variant = Variant { name: setting.variant.clone(), ..self.template.clone() };
            variant.templates_mut().for_each(|text| *text = filled(text, &setting.params));
            variant
        })
    }

    fn held_back(&self) -> impl Iterator<Item = &Setting> {
        self.settings.iter().filter(|setting| setting.tried != Tried::Always)
    }

    /// How many values a search may add on one target.
    pub fn most_added(&self) -> usize {
        self.held_back().count().min(MOST_ADDED)
    }

    /// What a search tries next on a target, where these variants have been `tried`.
    pub fn next_to_try(&self, best: &str, tried: &HashSet<&str>) -> Vec<&Setting> {
        let added = self.held_back().filter(|setting| tried.contains(&*setting.variant)).count();
        let is_due = |setting: &&Setting| match &setting.tried {
            Tried::Always => false,
            Tried::Between(ends) => {
                !tried.contains(&*setting.variant)
                    && ends.iter().any(|end| end == best)
                    && ends.iter().all(|end| tried.contains(&**end))
            }
        };
        self.settings.iter().filter(is_due).take(MOST_ADDED.saturating_sub(added)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_closes_in_on_the_best_value_and_holds_the_other_parameters() {
        let template = Variant { name: "v".into(), flags: vec!["-t={t},{on}".into()], ..Variant::default() };
        let axes = toml::from_str("t = { from = 0, to = 160, steps = 3 }\non = [true, false]").unwrap();
        let tuning = Tuning::new(template, axes);
        assert_eq!(tuning.variants().nth(3).unwrap().flags, ["-t=20,false"]);

        let first = tuning.settings.iter().filter(|setting| setting.tried == Tried::Always);
        let mut tried = HashSet::from_iter(first.map(|setting| &*setting.variant));
        assert_eq!(tried.len(), 6);
        for (best, expected) in [(80, &[40, 120][..]), (120, &[100, 140]), (80, &[])] {
            let next = tuning.next_to_try(&format!("v t={best} on=true"), &tried);
            let next = Vec::from_iter(next.into_iter().map(|setting| &*setting.variant));
            assert_eq!(next, Vec::from_iter(expected.iter().map(|value| format!("v t={value} on=true"))));
            tried.extend(next);
        }
    }
}
