//! One kernel, variant and target, laid out over two parameters. Nothing is averaged, since that would hide a loss.

use std::collections::HashMap;

use indexmap::IndexMap;
use payoff_model::param::{Point, Value};
use payoff_model::report::{Comparison, Crossover};
use payoff_stats::crossover;

/// What the reader has chosen. Whatever is absent, or not in the sweep, is chosen for them.
#[derive(Clone, Default)]
pub struct Choice {
    pub x: String,
    pub y: String,
    /// Values for the remaining parameters.
    pub held: IndexMap<String, String>,
}

#[derive(Clone)]
pub struct Dimension {
    pub name: String,
    /// Numbers rise; other values keep the sweep file's order.
    pub values: Vec<Value>,
}

impl Dimension {
    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.values.iter().map(Value::number).collect()
    }

    fn places(&self) -> HashMap<String, usize> {
        self.values.iter().map(ToString::to_string).zip(0..).collect()
    }
}

pub struct Slice<'a> {
    pub first: &'a Comparison,
    pub x: Option<Dimension>,
    pub y: Option<Dimension>,
    /// The parameters that vary and are on neither axis.
    pub others: Vec<Dimension>,
    pub held: Point,
    /// By the place on `y`, and then on `x`.
    pub cells: Vec<Vec<Option<&'a Comparison>>>,
    /// The wrong and failed points, whether they are in `cells` or have other values than those held.
    pub broken: Vec<&'a Comparison>,
}

/// The parameters that vary: numbers first, and then the one with most values.
pub fn dimensions(rows: &[&Comparison]) -> Vec<Dimension> {
    let mut found: IndexMap<&String, IndexMap<String, &Value>> = IndexMap::new();
    for (name, value) in rows.iter().flat_map(|each| &each.params) {
        found.entry(name).or_default().insert(value.to_string(), value);
    }
    let dimension = |(name, values): (&String, IndexMap<String, &Value>)| {
        let mut values: Vec<_> = values.into_values().cloned().collect();
        if values.iter().all(|value| value.number().is_some()) {
            values.sort_by(|a, b| a.number().unwrap_or_default().total_cmp(&b.number().unwrap_or_default()));
        }
        Dimension { name: name.clone(), values }
    };
    let mut dimensions: Vec<_> =
        found.into_iter().map(dimension).filter(|each| each.values.len() > 1).collect();
    dimensions.sort_by_key(|each| std::cmp::Reverse((each.numbers().is_some(), each.values.len())));
    dimensions
}

impl<'a> Slice<'a> {
    /// One for each of `targets`, none of which is empty. They all have the same axes.
    pub fn side_by_side(targets: &[Vec<&'a Comparison>], choice: &Choice) -> Vec<Self> {
        let mut others = dimensions(&targets.concat());
        let mut take =
            |name: &str| others.iter().position(|each| each.name == name).map(|index| others.remove(index));
        let (x, y) = (take(&choice.x), take(&choice.y));
        let mut next = || (!others.is_empty()).then(|| others.remove(0));
        let (x, y) = match (x.or_else(&mut next), y.or_else(next)) {
            (None, only) => (only, None),
            both => both,
        };
        let hold = |each: &Dimension| {
            let chosen =
                each.values.iter().find(|value| choice.held.get(&each.name) == Some(&value.to_string()));
            (each.name.clone(), chosen.unwrap_or(&each.values[0]).clone())
        };
        let held: Point = others.iter().map(hold).collect();
        let places = [&x, &y].map(|axis| axis.as_ref().map(|axis| (&axis.name, axis.places())));
        let [columns, lines] = [&x, &y].map(|axis| axis.as_ref().map_or(1, |axis| axis.values.len()));
        let slice = |rows: &Vec<&'a Comparison>| {
            let mut cells = vec![vec![None; columns]; lines];
            for &row in
                rows.iter().filter(|row| held.iter().all(|(name, value)| row.params.get(name) == Some(value)))
            {
                let place = |(name, places): &(&String, HashMap<String, usize>)| {
                    places.get(&row.params.get(*name)?.to_string()).copied()
                };
                let [column, line] = places.each_ref().map(|axis| axis.as_ref().and_then(place).unwrap_or(0));
                cells[line][column] = Some(row);
            }
            let broken = rows.iter().copied().filter(|each| each.finding.verdict.is_broken()).collect();
            let (x, y, others, held) = (x.clone(), y.clone(), others.clone(), held.clone());
            Self { first: rows[0], x, y, others, held, cells, broken }
        };
        targets.iter().map(slice).collect()
    }

    pub fn is_miscompiled(&self) -> bool {
        self.broken.iter().any(|each| each.finding.shows_a_miscompile())
    }

    /// Where the verdict flips along `x`, for one place on `y`. Nothing is claimed of miscompiled code, or along a
    /// line on which a point has failed.
    pub fn crossovers(&self, line: usize) -> Vec<Crossover> {
        let is_whole = self.cells[line].iter().flatten().all(|each| !each.finding.verdict.is_broken());
        let can_claim = is_whole && !self.is_miscompiled();
        let Some(x) = self.x.as_ref().filter(|x| can_claim && x.numbers().is_some()) else {
            return Vec::new();
        };
        let results = self.cells[line].iter().flatten().map(|each| (&each.params, each.finding.verdict));
        crossover::lines(&x.name, results).iter().flat_map(crossover::Line::crossovers).collect()
    }
}
