//! Finds where the verdict flips along a parameter, by halving every gap that holds a flip.

use indexmap::IndexMap;
use payoff_model::finding::Verdict;
use payoff_model::param::{Point, Range, Value};
use payoff_model::report::Crossover;

/// The verdicts along a searched parameter in rising order, the other parameters held fixed.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// Any one of the line's points.
    pub point: Point,
    pub verdicts: Vec<(Value, Verdict)>,
}

fn number(value: &Value) -> f64 {
    value.number().unwrap_or(f64::NAN)
}

/// Sorts one kernel, target and variant's results into lines along `param`.
pub fn lines<'a>(param: &str, results: impl IntoIterator<Item = (&'a Point, Verdict)>) -> Vec<Line> {
    let mut lines: IndexMap<Vec<String>, Line> = IndexMap::new();
    for (point, verdict) in results {
        let fixed =
            point.iter().filter(|(name, _)| *name != param).map(|(_, value)| value.to_string()).collect();
        let line = lines.entry(fixed).or_insert_with(|| Line { point: point.clone(), verdicts: Vec::new() });
        line.verdicts.push((point[param].clone(), verdict));
    }
    for line in lines.values_mut() {
        line.verdicts.sort_by(|a, b| number(&a.0).total_cmp(&number(&b.0)));
    }
    lines.into_values().collect()
}

impl Line {
    /// The indices of neighbouring decided points that disagree.
    fn flips(&self) -> Vec<(usize, usize)> {
        let is_decided = |&index: &usize| {
            matches!(self.verdicts[index].1, Verdict::Faster | Verdict::Slower | Verdict::Same)
        };
        let decided: Vec<_> = (0..self.verdicts.len()).filter(is_decided).collect();
        let neighbours = decided.windows(2).map(|pair| (pair[0], pair[1]));
        neighbours.filter(|&(low, high)| self.verdicts[low].1 != self.verdicts[high].1).collect()
    }

    /// The values to try next; none once every flip is as narrow as it can be made.
    pub fn refine(&self, range: &Range) -> Vec<Value> {
        // Undecided points can fill the middle of a flip, so it is narrowed from both ends.
        let mut gaps: Vec<_> = self.flips().into_iter().flat_map(|(low, high)| [low, high - 1]).collect();
        gaps.dedup();
        let halve =
            |gap: usize| range.between(number(&self.verdicts[gap].0), number(&self.verdicts[gap + 1].0));
        gaps.into_iter()
            .filter_map(halve)
            .take(range.most_points().saturating_sub(self.verdicts.len()))
            .collect()
    }

    pub fn crossovers(&self) -> Vec<Crossover> {
        let crossover = |(low, high): (usize, usize)| {
            let ((low, below), (high, above)) = (self.verdicts[low].clone(), self.verdicts[high].clone());
            Crossover { low, high, below, above }
        };
        self.flips().into_iter().map(crossover).collect()
    }
}
