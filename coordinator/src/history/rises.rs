//! Decides which rises make one regression, and which earlier regression it continues. Nothing here does I/O.

use std::collections::HashMap;

use indexmap::IndexMap;
use payoff_model::history::{Change, History};
use payoff_model::revision::order_key;

use crate::types::rise::{EarlierRise, RevisionRange, Rise};

pub fn of_line(history: History) -> impl Iterator<Item = Rise> {
    let line = history.line.id;
    let changes = history.segments.into_iter().flat_map(|segment| segment.changes);
    changes.filter(Change::is_regression).map(move |change| Rise { line, change })
}

/// Each group is one regression. They are in the order of their first rises.
pub fn by_range(rises: Vec<Rise>) -> IndexMap<RevisionRange, Vec<Rise>> {
    let mut ranges: IndexMap<_, Vec<_>> = IndexMap::new();
    for rise in rises {
        let range = RevisionRange { from: rise.change.from.clone(), to: rise.change.to.clone() };
        ranges.entry(range).or_default().push(rise);
    }
    ranges
}

fn overlaps(range: &RevisionRange, change: &Change) -> bool {
    order_key(&range.from) < order_key(&change.to) && order_key(&change.from) < order_key(&range.to)
}

/// The first regression that held one of these rises' lines over an overlapping range. `earlier` is by line.
pub fn inherited_regression(rises: &[Rise], earlier: &HashMap<i64, Vec<EarlierRise>>) -> Option<i64> {
    rises.iter().find_map(|rise| {
        let overlapping = earlier.get(&rise.line)?.iter().find(|old| overlaps(&old.range, &rise.change))?;
        Some(overlapping.regression)
    })
}

#[cfg(test)]
mod tests {
    use payoff_model::evidence::Evidence;
    use payoff_model::history::{Line, Observation};
    use payoff_model::param::Point;

    use super::*;

    /// A counted line, with a digit for its cost at each of the revisions 1, 2, 3... A space was not run.
    fn rises(id: i64, costs: &str) -> Vec<Rise> {
        let observe = |(revision, cost): (i64, char)| {
            Some(Observation {
                revision: revision.to_string(),
                value: cost.to_digit(10)?.into(),
                code: Some(cost.to_string()),
                ..Observation::default()
            })
        };
        let observations: Vec<_> = (1..).zip(costs.chars()).filter_map(observe).collect();
        let line = Line {
            id,
            series: "s".into(),
            kernel: "k".into(),
            target: "t".into(),
            variant: "v".into(),
            params: Point::new(),
            evidence: Evidence::Counted,
            metric: "instructions".into(),
        };
        of_line(History { line, segments: payoff_stats::history::segments(&observations, true) }).collect()
    }

    #[test]
    fn lines_that_rise_over_one_range_are_one_regression() {
        for (lines, expected) in [
            (&["1111", "2211"][..], ""),
            (&["1122", "3355"], "2-3 of 2"),
            (&["1122", "1112"], "2-3 of 1, 3-4 of 1"),
            (&["1  2"], "1-4 of 1"),
        ] {
            let all = (1..).zip(lines).flat_map(|(id, costs)| rises(id, costs)).collect();
            let found = by_range(all)
                .into_iter()
                .map(|(range, rises)| format!("{}-{} of {}", range.from, range.to, rises.len()));
            assert_eq!(Vec::from_iter(found).join(", "), expected, "{lines:?}");
        }
    }

    #[test]
    fn a_backfilled_revision_narrows_a_regression_and_makes_no_new_one() {
        let range = RevisionRange { from: "1".into(), to: "4".into() };
        let earlier = HashMap::from([(1, vec![EarlierRise { regression: 7, range }])]);
        for (line, costs, expected) in
            [(1, "11 2", Some(7)), (1, "1222", Some(7)), (1, "11112", None), (2, "11 2", None)]
        {
            assert_eq!(inherited_regression(&rises(line, costs), &earlier), expected, "{costs}");
        }
    }
}
