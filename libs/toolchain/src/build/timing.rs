//! Measures a variant's compile time against its baseline's.

use std::path::Path;

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_model::build::{BuildJob, CompileTime};
use payoff_model::failure::Fault;
use payoff_stats::paired;

use super::compile::Compiled;
use super::units::Units;

const WANTED_NS: u64 = 3_000_000_000;
const FEWEST_PAIRS: u64 = 8;
const MOST_PAIRS: u64 = 40;

/// The sides take turns source by source, so that a slow spell of the machine strikes both.
/// A coin says which goes first: any fixed order can fall in step with some rhythm of the machine.
fn pair(sides: &[Vec<&Compiled>; 2], out: &Path) -> Result<[u64; 2]> {
    let mut totals = [0; 2];
    for place in 0..sides[0].len().max(sides[1].len()) {
        let first = usize::from(rand::random::<bool>());
        for side in [first, 1 - first] {
            totals[side] += sides[side].get(place).map_or(Ok(0), |compiled| compiled.time_ns(out))?;
        }
    }
    Ok(totals)
}

/// None if a side has nothing to compile, or the baseline does not compile, which its own build reports.
pub fn measure(baseline: &BuildJob, variant: &Units, cache: &Cache) -> Result<Option<CompileTime>> {
    let baseline = match Units::compile(baseline, &baseline.units(), cache) {
        Err(error) if error.is::<Fault>() => return Ok(None),
        baseline => baseline?,
    };
    let sides = [&baseline, variant].map(|units| Vec::from_iter(units.compiled()));
    if sides.iter().any(Vec::is_empty) {
        return Ok(None);
    }
    let scratch = tempfile::tempdir_in(cache.shelf("scratch")?)?;
    // Either build may have come from the cache, and left its compiler on the disk.
    for side in &sides {
        side[0].time_ns(scratch.path())?;
    }
    // The number is fixed beforehand, or the interval would not be true.
    let pair_ns = baseline.compile_ns() + variant.compile_ns();
    let count = (WANTED_NS / pair_ns.max(1)).clamp(FEWEST_PAIRS, MOST_PAIRS);
    let pairs = (0..count).map(|_| pair(&sides, scratch.path()));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    sides.iter().flatten().try_for_each(|compiled| compiled.ensure_unchanged(cache))?;
    Ok(paired::compile_time(pairs))
}
