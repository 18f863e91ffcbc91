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
