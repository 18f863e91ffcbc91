//! Which sources and functions to try first, by where the comparison's own cost moved.

use std::collections::HashMap;

use payoff_inventory::readable_name;
use payoff_model::breakdown::FunctionCost;
use payoff_model::finding::Finding;
use payoff_toolchain::build::stages::Pass;

/// The weight that all places share evenly, so that a wrong hint costs only two or three steps.
const EVEN_WEIGHT: f64 = 0.2;

/// The changed functions whose cost moved the way that the program's did, each with its share of that.
pub struct HotCode<'a> {
    all: &'a [FunctionCost],
    moved: Vec<(&'a FunctionCost, f64)>,
}

fn with_even_weight(hints: Vec<f64>) -> Vec<f64> {
    let even = EVEN_WEIGHT / hints.len() as f64;
    hints.into_iter().map(|hint| hint + even).collect()
}

impl<'a> HotCode<'a> {
    /// Empty for a kernel or a miscompile.
    pub fn of(finding: &'a Finding) -> Self {
        let all = finding.breakdown.as_ref().map_or(&[][..], |breakdown| &breakdown.functions);
        let change =
            finding.value.zip(finding.baseline_value).map_or(f64::NAN, |(value, baseline)| value - baseline);
        let shares = all.iter().filter(|row| row.cost.changed).map(|row| (row, row.cost.change() / change));
        Self { all, moved: shares.filter(|(_, share)| *share > 0.0).collect() }
    }

    /// A function of a header is compiled with those that it is inlined into.
    fn is_in(&self, function: &FunctionCost, source: &str) -> bool {
        let hosts = self.all.iter().filter(|row| function.inlined_into.contains(&row.name));
        let mut places = [function].into_iter().chain(hosts).filter_map(|row| row.source.as_ref());
        places.any(|lines| lines.file == source)
    }

    pub fn weights_of_sources(&self, sources: &[String]) -> Vec<f64> {
        let hint = |source: &String| {
            self.moved.iter().filter(|(row, _)| self.is_in(row, source)).map(|(_, share)| share).sum()
        };
        with_even_weight(sources.iter().map(hint).collect())
    }

    /// A function's share is divided among the steps that run a pass on it.
    pub fn weights_of_steps(&self, steps: &[&Pass]) -> Vec<f64> {
        let mut places = HashMap::<&str, Vec<usize>>::new();
        for (place, pass) in steps.iter().enumerate() {
            for symbol in pass.scope.functions() {
                places.entry(symbol).or_default().push(place);
            }
        }
        let mut hints = vec![0.0; steps.len()];
        for (symbol, places) in places {
            let name = readable_name(symbol);
            let moved =
                self.moved.iter().filter(|(row, _)| row.name == name || row.inlined_into.contains(&name));
            let share = moved.map(|(_, share)| share).sum::<f64>() / places.len() as f64;
            for place in places {
                hints[place] += share;
            }
        }
        with_even_weight(hints)
    }
}
