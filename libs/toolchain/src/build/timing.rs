//! Measures a variant's compile time against its baseline's.

use std::path::Path;

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_model::build::{BuildJob, CompileEstimate, CompileTime, CompileTiming};
use payoff_model::failure::Fault;
use payoff_stats::paired;

use super::compile_estimate;
use super::units::{TimedStep, Units};

const WANTED_NS: u64 = 3_000_000_000;
const FEWEST_PAIRS: u64 = 8;
const MOST_PAIRS: u64 = 40;

/// The sides take turns step by step, so that a slow spell of the machine strikes both.
/// A coin says which goes first: any fixed order can fall in step with some rhythm of the machine.
fn pair(sides: &[Vec<TimedStep>; 2], out: &Path) -> Result<[u64; 2]> {
    let mut totals = [0; 2];
    for place in 0..sides[0].len().max(sides[1].len()) {
        let first = usize::from(rand::random::<bool>());
        for side in [first, 1 - first] {
            totals[side] += sides[side].get(place).map_or(Ok(0), |step| step.time_ns(out))?;
        }
    }
    Ok(totals)
}

/// None if a side has nothing to compile.
fn in_turn(baseline: &Units, variant: &Units, cache: &Cache) -> Result<Option<CompileTime>> {
    let sides = [baseline, variant].map(Units::timed_steps);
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
    sides.iter().flatten().try_for_each(|step| step.ensure_unchanged(cache))?;
    Ok(paired::compile_time(pairs))
}

#[derive(Default)]
pub struct Timed {
    pub whole: Option<CompileTime>,
    pub estimate: Option<CompileEstimate>,
}

/// As the job asks. There is no figure if the baseline does not compile, which its own build reports.
pub fn measure(job: &BuildJob, variant: &Units, cache: &Cache) -> Result<Timed> {
    let (CompileTiming::Whole(baseline) | CompileTiming::Estimate(baseline)) = &job.compile_timing else {
        return Ok(Timed::default());
    };
    let baseline = job.placed_alike(baseline);
    let baseline = match Units::compile(&baseline, &baseline.units(), cache) {
        Err(error) if error.is::<Fault>() => return Ok(Timed::default()),
        baseline => baseline?,
    };
    Ok(if matches!(job.compile_timing, CompileTiming::Whole(_)) {
        Timed { whole: in_turn(&baseline, variant, cache)?, estimate: None }
    } else {
        Timed { whole: None, estimate: compile_estimate::estimate(&baseline, variant, cache)? }
    })
}
