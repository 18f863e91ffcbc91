//! A kernel's parameters, and the points that crossing them gives.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Value {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(String),
}

impl Value {
    /// As it is typed on a command line.
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_else(|_| Self::Text(text.to_owned()))
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Int(int) => Some(*int as f64),
            Self::Float(float) => Some(*float),
            Self::Bool(_) | Self::Text(_) => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => int.fmt(f),
            Self::Float(float) => float.fmt(f),
            Self::Bool(flag) => flag.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// One value for each parameter, in the sweep file's order.
pub type Point = IndexMap<String, Value>;

/// "n=4 taken=0.5"
pub fn describe(point: &Point) -> String {
    let settings: Vec<_> = point.iter().map(|(name, value)| format!("{name}={value}")).collect();
    settings.join(" ")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a parameter is a list such as [1, 4, 16], one value, or a range such as { from = 1, to = 4096 }"
)]
pub enum Axis {
    List(Vec<Value>),
    One(Value),
    Search(Range),
}

impl Axis {
    /// `8,64` is a list, and `1..512` a range.
    pub fn parse(text: &str) -> Self {
        match text.split_once("..") {
            Some((from, to)) => Self::Search(Range {
                from: Value::parse(from),
                to: Value::parse(to),
                steps: Range::default_steps(),
            }),
            None => Self::List(text.split(',').map(Value::parse).collect()),
        }
    }

    /// The values known before anything has run.
    pub fn first_values(&self) -> Vec<Value> {
        match self {
            Self::List(values) => values.clone(),
            Self::One(value) => vec![value.clone()],
            Self::Search(range) => range.coarse_grid(),
        }
    }

    pub fn most_values(&self) -> usize {
        match self {
            Self::List(values) => values.len(),
            Self::One(_) => 1,
            Self::Search(range) => range.most_points(),
        }
    }
}

/// A range in which to search for the points where the verdict flips.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Range {
    pub from: Value,
    pub to: Value,
    /// Points in the first, even pass.
    #[serde(default = "Range::default_steps")]
    pub steps: usize,
}

impl Range {
    /// The search narrows a flip to this share of the range, on the range's scale.
    const RESOLUTION: f64 = 1.0 / 256.0;
    const REFINING_POINTS: usize = 40;

    fn default_steps() -> usize {
        9
    }

    pub fn most_points(&self) -> usize {
        self.steps.saturating_add(Self::REFINING_POINTS)
    }

    fn ends(&self) -> (f64, f64) {
        (self.from.number().unwrap_or(0.0), self.to.number().unwrap_or(0.0))
    }

    /// Sizes that span orders of magnitude are searched on a log scale.
    fn is_logarithmic(&self) -> bool {
        let (from, to) = self.ends();
        from > 0.0 && to / from >= 16.0
    }

    fn share_of(&self, value: f64) -> f64 {
        let (from, to) = self.ends();
        if self.is_logarithmic() { (value / from).log(to / from) } else { (value - from) / (to - from) }
    }

    fn value_at(&self, share: f64) -> Value {
        let (from, to) = self.ends();
        let value =
            if self.is_logarithmic() { from * (to / from).powf(share) } else { from + (to - from) * share };
        if let (Value::Int(_), Value::Int(_)) = (&self.from, &self.to) {
            return Value::Int(value.round() as i64);
        }
        // Round to what a person would type, well inside the resolution.
        let scale = if self.is_logarithmic() { value } else { to - from };
        let decimals = (4.0 - scale.log10().floor()).max(0.0) as usize;
        Value::Float(format!("{value:.decimals$}").parse().unwrap_or(value))
    }

    fn coarse_grid(&self) -> Vec<Value> {
        let last = self.steps - 1;
        let mut grid: Vec<_> = (0..=last).map(|step| self.value_at(step as f64 / last as f64)).collect();
        grid.dedup();
        grid
    }

    /// The value halfway between two, unless they are as close as the search goes.
    pub fn between(&self, low: f64, high: f64) -> Option<Value> {
        let (start, end) = (self.share_of(low), self.share_of(high));
        let middle = self.value_at(f64::midpoint(start, end));
        let inside = middle.number().is_some_and(|value| low < value && value < high);
        (inside && end - start > Self::RESOLUTION).then_some(middle)
    }
}

/// Every combination of the axes' first values, the last axis varying fastest.
pub fn cross(axes: &IndexMap<String, Axis>) -> Vec<Point> {
    axes.iter().fold(vec![Point::new()], |points, (name, axis)| {
        let values = axis.first_values();
        let extend = |point: &Point, value: &Value| {
            let mut point = point.clone();
            point.insert(name.clone(), value.clone());
            point
        };
        points.iter().flat_map(|point| values.iter().map(|value| extend(point, value))).collect()
    })
}

/// The point that [`cross`] has at `place`.
pub fn nth_point(axes: &IndexMap<String, Axis>, mut place: usize) -> Point {
    let digit = |(name, axis): (&String, &Axis)| {
        let mut values = axis.first_values();
        let index = place % values.len();
        place /= values.len();
        (name.clone(), values.swap_remove(index))
    };
    let mut point: Point = axes.iter().rev().map(digit).collect();
    point.reverse();
    point
}

/// Where [`cross`] has `point`.
pub fn place_of(axes: &IndexMap<String, Axis>, point: &Point) -> Option<usize> {
    axes.iter().try_fold(0, |place, (name, axis)| {
        let values = axis.first_values();
        Some(place * values.len() + values.iter().position(|value| Some(value) == point.get(name))?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_numbered_as_they_are_crossed() {
        let axes = toml::from_str("a = [3, 1, 2]\nb = 'x'\nc = [0.5, 1]").unwrap();
        let points = cross(&axes);
        assert_eq!(points.len(), 6);
        for (place, point) in points.iter().enumerate() {
            assert_eq!(describe(&nth_point(&axes, place)), describe(point));
            assert_eq!(place_of(&axes, point), Some(place));
        }
    }
}
