//! Sets a variant's inventory against its baseline's.

use std::cmp::Reverse;

use indexmap::IndexMap;
use payoff_model::change::{Bounds, Change, ChangedFunction, CodeChange, FunctionCounts, Trigger};

use crate::inventory::{Inventory, ListedFunction};
use crate::triggers;

/// Static functions may share a name. Those with equal code are partners, and the others pair up in link order.
fn compare_namesakes(
    [old, mut new]: [Vec<&ListedFunction>; 2],
    counts: &mut FunctionCounts,
    changed: &mut Vec<ChangedFunction>,
) {
    let mut unmatched = Vec::new();
    for old in old {
        match new.iter().position(|new| new.hash == old.hash).map(|place| new.remove(place)) {
            Some(new) if new.bytes == old.bytes => counts.same += 1,
            Some(_) => counts.resized += 1,
            None => unmatched.push(old),
        }
    }
    for place in 0.. {
        let (old, new) = (unmatched.get(place), new.get(place));
        let (count, name) = match (old, new) {
            (Some(old), Some(_)) => (&mut counts.changed, &old.name),
            (Some(old), None) => (&mut counts.vanished, &old.name),
            (None, Some(new)) => (&mut counts.appeared, &new.name),
            (None, None) => break,
        };
        *count += 1;
        let [baseline_bytes, bytes] = [old, new].map(|side| side.map(|function| function.bytes));
        changed.push(ChangedFunction { name: name.clone(), baseline_bytes, bytes });
    }
}

fn compare_functions(sides: [&Inventory; 2]) -> (FunctionCounts, Vec<ChangedFunction>) {
    let mut by_name = IndexMap::<&str, [Vec<_>; 2]>::new();
    for (side, inventory) in sides.into_iter().enumerate() {
        for function in &inventory.functions {
            by_name.entry(&function.name).or_default()[side].push(function);
        }
    }
    let (mut counts, mut changed) = (FunctionCounts::default(), Vec::new());
    for namesakes in by_name.into_values() {
        compare_namesakes(namesakes, &mut counts, &mut changed);
    }
    changed.sort_by_key(|function| Reverse(function.added_bytes().unsigned_abs()));
    (counts, changed)
}

/// Returns how many it drops.
fn keep_first<T>(all: &mut Vec<T>, most: usize) -> usize {
    all.drain(most.min(all.len())..).count()
}

/// No trigger takes more than a third of the sites that are left, so that the later ones get some.
fn bound_sites(triggers: &mut [Trigger], mut room: usize) {
    for trigger in triggers {
        trigger.sites_left_out = keep_first(&mut trigger.sites, room.div_ceil(3));
        room -= trigger.sites.len();
    }
}

pub fn change(baseline: &Inventory, variant: &Inventory, bounds: Bounds) -> Change {
    let (function_counts, mut functions) = compare_functions([baseline, variant]);
    let tallies = baseline.tally.as_ref().zip(variant.tally.as_ref()).map(<[_; 2]>::from);
    let mut triggers = tallies.map(triggers::of_builds).unwrap_or_default();
    let code = CodeChange {
        baseline_bytes: baseline.code_bytes,
        bytes: variant.code_bytes,
        function_counts,
        functions_left_out: keep_first(&mut functions, bounds.functions),
        functions,
        triggers_left_out: keep_first(&mut triggers, bounds.triggers),
        remarks_compared: tallies.is_some(),
        statistics_compared: tallies
            .is_some_and(|sides| sides.iter().all(|side| side.has_llvms_statistics())),
    };
    bound_sites(&mut triggers, bounds.sites);
    Change { code, triggers }
}
