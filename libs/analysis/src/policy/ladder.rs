//! Every lower bound on a numeric feature, or every upper one, and how to pick among very many.

use std::collections::{BTreeSet, HashMap};

use payoff_model::policy::Condition;

use super::conditions::{MOST_THRESHOLDS, Test, View};
use super::search::Goal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    AtLeast,
    AtMost,
}

/// How many of a ladder's bounds cover a view, and how many its loss would bar.
#[derive(Clone, Copy)]
struct Height {
    covered: usize,
    reached: usize,
}

pub struct Ladder {
    pub feature: String,
    side: Side,
    /// The loosest comes first, so each covers a part of what the one before does.
    bounds: Vec<f64>,
    heights: Vec<Height>,
}

impl Ladder {
    /// `numbers` are the feature's values in ascending order. `unrecorded` marks views that may have any.
    pub fn new(feature: &str, side: Side, numbers: &[f64], views: &[View<'_>], unrecorded: &[bool]) -> Self {
        let top = numbers.len() - 1;
        let rank = |view: &View<'_>| {
            let number = view.features.get(feature)?.number()?;
            let below = numbers.partition_point(|&other| other < number);
            Some(if side == Side::AtLeast { below } else { top - below })
        };
        let ranks = Vec::from_iter(views.iter().map(rank));
        let mut grids: HashMap<&str, Vec<usize>> = HashMap::new();
        for (view, &rank) in views.iter().zip(&ranks) {
            grids.entry(&view.case.workload).or_default().extend(rank);
        }
        for grid in grids.values_mut() {
            grid.sort_unstable();
            grid.dedup();
        }
        let height = |view: usize| {
            let grid = &grids[views[view].case.workload.as_str()];
            let reached = match ranks[view] {
                _ if unrecorded[view] => top,
                // A loss may go on until the kernel's next measured value, whatever other kernels show in between.
                Some(rank) if grid.len() > 1 => {
                    grid.get(grid.partition_point(|&other| other <= rank)).map_or(top, |next| next - 1)
                }
                rank => rank.unwrap_or(0),
            };
            Height { covered: ranks[view].unwrap_or(0), reached }
        };
        let bounds = match side {
            Side::AtLeast => numbers[1..].to_vec(),
            Side::AtMost => numbers[..top].iter().rev().copied().collect(),
        };
        Self { feature: feature.to_owned(), side, bounds, heights: (0..views.len()).map(height).collect() }
    }

    fn test(&self, step: usize) -> Test {
        let bound = Some(self.bounds[step]);
        Test {
            feature: self.feature.clone(),
            condition: match self.side {
                Side::AtLeast => Condition { min: bound, ..Condition::default() },
                Side::AtMost => Condition { max: bound, ..Condition::default() },
            },
            is_free: false,
            covers: self.heights.iter().map(|height| step < height.covered).collect(),
            reaches: self.heights.iter().map(|height| step < height.reached).collect(),
        }
    }

    /// Whether the search cannot try every bound.
    pub fn is_long(&self) -> bool {
        self.bounds.len() >= MOST_THRESHOLDS
    }

    /// The bounds for the search to try, the loosest first.
    pub fn tests(&self, goal: &Goal<'_>) -> Vec<Test> {
        let steps =
            if self.is_long() { self.equal_shares(goal) } else { Vec::from_iter(0..self.bounds.len()) };
        steps.into_iter().map(|step| self.test(step)).collect()
    }

    /// Steps that split what there is to gain evenly. Splitting the values would pass over a narrow range of wins.
    fn equal_shares(&self, goal: &Goal<'_>) -> Vec<usize> {
        let mut gains = vec![0.0; self.bounds.len() + 1];
        for (height, gain) in self.heights.iter().zip(&goal.gains) {
            gains[height.covered] += gain.max(0.0);
        }
        // What each step is the last to cover.
        let gains = &gains[1..];
        let share = gains.iter().sum::<f64>() / MOST_THRESHOLDS as f64;
        let (mut steps, mut passed, mut next) = (Vec::new(), 0.0, 0.0);
        for (step, gain) in gains.iter().enumerate() {
            passed += gain;
            if passed > next && steps.len() < MOST_THRESHOLDS {
                steps.push(step);
                next = passed.max((passed / share).ceil() * share);
            }
        }
        steps
    }

    /// The bound that gains most together with the `others`, and the tightest of equals. None if no bound is allowed.
    pub fn best_beside(&self, others: &[&Test], goal: &Goal<'_>) -> Option<Test> {
        let barring = goal.barring.iter().filter(|&&view| others.iter().all(|test| test.reaches[view]));
        let loosest = barring.map(|&view| self.heights[view].reached).max().unwrap_or(0);
        let covered = (0..goal.views.len()).filter(|&view| others.iter().all(|test| test.covers[view]));
        let mut covered = Vec::from_iter(covered);
        covered.sort_by_key(|&view| self.heights[view].covered);

        let (mut gain, mut sources, mut best) = (0.0, BTreeSet::new(), None);
        for step in (loosest..self.bounds.len()).rev() {
            while let Some(view) = covered.pop_if(|view| step < self.heights[*view].covered) {
                gain += goal.gains[view];
                if goal.gains[view] > 0.0 && sources.len() < goal.fewest_sources {
                    sources.insert(&goal.views[view].case.source);
                }
            }
            if sources.len() >= goal.fewest_sources && best.is_none_or(|(most, _)| gain > most) {
                best = Some((gain, step));
            }
        }
        best.map(|(_, step)| self.test(step))
    }
}
