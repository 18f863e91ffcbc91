//! Estimates a changed program's compile time against its baseline's.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;

use anyhow::{Context, Result, anyhow};
use payoff_host::cache::Cache;
use payoff_host::machine::{Core, allowed_cpus};
use payoff_model::build::CompileEstimate;
use payoff_stats::compile_estimate::{Design, Step};
use rand::seq::SliceRandom;

use super::object_file::Code;
use super::units::{TimedStep, Units};

fn is_source(step: TimedStep) -> bool {
    matches!(step, TimedStep::Source(_))
}

/// A core that an estimate is using. Two estimates on one core would leave another idle.
struct Claim(Arc<usize>);

impl Claim {
    fn least_used(cpus: &[usize]) -> Option<Self> {
        static CLAIMS: Mutex<Vec<Weak<usize>>> = Mutex::new(Vec::new());
        let mut claims = CLAIMS.lock().unwrap_or_else(PoisonError::into_inner);
        claims.retain(|claim| claim.strong_count() > 0);
        let users =
            |cpu: &&usize| claims.iter().filter_map(Weak::upgrade).filter(|used| **used == **cpu).count();
        let claim = Arc::new(*cpus.iter().min_by_key(users)?);
        claims.push(Arc::downgrade(&claim));
        Some(Self(claim))
    }
}

/// The scheduler gives the two compilers one core in slices, so both meet the same state of the machine.
/// That is why this need not stop other builds.
fn side_by_side(steps: [TimedStep; 2], core: Core, scratch: &Path) -> Result<[u64; 2]> {
    let time = |step: TimedStep| core.run(|| step.time_ns(tempfile::tempdir_in(scratch)?.path()));
    let [baseline, variant] = thread::scope(|scope| {
        let running = steps.map(|step| scope.spawn(move || time(step)));
        running.map(|side| side.join().map_err(|_| anyhow!("a timing thread panicked"))?)
    });
    Ok([baseline?, variant?])
}

/// None if the code is the same, or if the two builds have unlike steps.
pub fn estimate(baseline: &Units, variant: &Units, cache: &Cache) -> Result<Option<CompileEstimate>> {
    let (old, new) = (baseline.timed_steps(), variant.timed_steps());
    let are_alike = old.iter().copied().map(is_source).eq(new.iter().copied().map(is_source));
    if !are_alike || Code::of_all(&baseline.objects())?.hash == Code::of_all(&variant.objects())?.hash {
        return Ok(None);
    }
    let mut pairs = Vec::from_iter(old.into_iter().zip(new).map(<[_; 2]>::from));
    pairs.shuffle(&mut rand::rng());
    let step = |pair: &[TimedStep; 2]| Step {
        first_ns: pair.map(|side| side.first_run().cpu_ns),
        is_source: is_source(pair[0]),
    };
    let Some(design) = Design::new(&Vec::from_iter(pairs.iter().map(step))) else { return Ok(None) };

    let mut cpus = allowed_cpus()?;
    // Other processes' claims are unknown, so no core is favoured.
    cpus.shuffle(&mut rand::rng());
    let claim = Claim::least_used(&cpus).context("this process may use no core")?;
    let (core, scratch) = (Core { cpu: *claim.0, ..Core::default() }, cache.shelf("scratch")?);
    let time = |place: usize| side_by_side(pairs[place], core, &scratch);
    // Either build may have come from the cache, and left its compiler on the disk.
    design.steps().min_by_key(|&place| step(&pairs[place]).first_ns).map(time).transpose()?;
    let times = design.steps().map(time).collect::<Result<Vec<_>>>()?;
    pairs.iter().flatten().try_for_each(|side| side.ensure_unchanged(cache))?;
    Ok(design.estimate(&times))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_share_no_core_while_another_is_free() {
        let claim = || Claim::least_used(&[7, 9]).unwrap();
        let (first, second) = (claim(), claim());
        assert_eq!([*first.0, *second.0], [7, 9]);
        drop(second);
        assert_eq!(*claim().0, 9);
    }
}
