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
/// Each is two pairs, one in either order.
const FEWEST_ROUNDS: u64 = 4;
const MOST_ROUNDS: u64 = 20;

fn cpu_ns(compiled: &Compiled, out: &Path) -> Result<u64> {
    let steps = compiled.recipe.steps(&compiled.source, out);
    steps.iter().map(|tool| Ok(tool.run()?.cpu_time.as_nanos() as u64)).sum()
}

/// The sides take turns source by source, so that a slow spell of the machine strikes both.
fn pair(sides: &[Vec<&Compiled>; 2], number: usize, out: &Path) -> Result<[u64; 2]> {
    let mut totals = [0; 2];
    for place in 0..sides[0].len().max(sides[1].len()) {
        let first = (number + place) % 2;
        for side in [first, 1 - first] {
            totals[side] += sides[side].get(place).map_or(Ok(0), |compiled| cpu_ns(compiled, out))?;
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
        cpu_ns(side[0], scratch.path())?;
    }
    // The number is fixed beforehand, or the interval would not be true.
    let round_ns = 2 * (baseline.compile_ns() + variant.compile_ns());
    let rounds = (WANTED_NS / round_ns.max(1)).clamp(FEWEST_ROUNDS, MOST_ROUNDS) as usize;
    let pairs = (0..2 * rounds).map(|number| pair(&sides, number, scratch.path()));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    sides.iter().flatten().try_for_each(|compiled| compiled.ensure_unchanged(cache))?;
    Ok(paired::compile_time(pairs))
}
