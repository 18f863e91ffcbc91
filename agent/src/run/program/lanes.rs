//! Samples a program side by side. If its first look leaves a doubt and it is small, two cores each run pairs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use payoff_host::machine::{Core, SecondCore};
use payoff_model::note::Note;
use payoff_model::sample::{Design, Lane, Pair, Pairing};

use super::in_turn::InTurn;
use super::launch::ProgramRunner;
use super::running::Ran;
use super::side_by_side::SideBySide;
use super::usage::Footprint;
use crate::run::counters::Tallies;
use crate::run::measure::Sampler;

/// A run that has the core for less of its slices than this is sharing it with some other process.
const LEAST_SHARE: f64 = 0.7;

/// Whether the pairs of this job show that two may run at once. One that does not settles it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outlook {
    Unseen,
    Two,
    One,
}

pub struct Lanes<'a> {
    runner: &'a ProgramRunner<'a>,
    outlook: Mutex<Outlook>,
}

impl<'a> Lanes<'a> {
    pub fn new(runner: &'a ProgramRunner<'a>) -> Self {
        Self { runner, outlook: Mutex::new(Outlook::Unseen) }
    }

    fn outlook(&self) -> MutexGuard<'_, Outlook> {
        self.outlook.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn second_core(&self) -> Option<SecondCore> {
        self.runner.launchers.baseline.core.second
    }

    /// Two pairs that do not both fit in their common cache would take it from each other, which may change the speedup.
    /// And on a machine with no core to spare, a second pair adds as much noise as it removes.
    fn outlook_after(&self, runs: &[Ran; 2]) -> Outlook {
        let footprint = runs.iter().fold(Footprint::default(), |sum, ran| sum + ran.footprint + ran.files);
        let fits = |second: SecondCore| footprint <= Footprint::Bytes(second.shared_cache_bytes / 2);
        let had_the_core = runs.iter().all(|ran| ran.ns >= LEAST_SHARE * ran.given.as_nanos() as f64);
        if had_the_core && self.second_core().is_some_and(fits) { Outlook::Two } else { Outlook::One }
    }

    fn sample_on(&self, lane: Lane, design: Design, layout: usize) -> Result<Pair> {
        let Pairing::SideBySide { slice_ns, .. } = design.pairing else {
            return InTurn(self.runner).sample(design, layout);
        };
        let copies = self.runner.copies(layout, design.rotation)?;
        let runs =
            SideBySide { runner: self.runner, lane }.run_checked(&copies, Duration::from_nanos(slice_ns))?;
        let mut outlook = self.outlook();
        *outlook = self.outlook_after(&runs).max(*outlook);
        Ok(Pair { lane, ..Pair::new(layout, runs.map(|ran| vec![ran.ns as u64])) })
    }
}

impl Sampler for Lanes<'_> {
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        SideBySide { runner: self.runner, lane: Lane::First }.design(tallies)
    }

    fn sample(&self, design: Design, layout: usize) -> Result<Pair> {
        self.sample_on(Lane::First, design, layout)
    }

    /// Whichever core is free takes the next pair.
    fn sample_in_lanes(&self, design: Design, layouts: &[usize]) -> Result<Vec<Pair>> {
        // A job that takes up an earlier one's samples has yet to see a pair.
        let is_unseen = *self.outlook() == Outlook::Unseen;
        let opening = Vec::from_iter(is_unseen.then(|| self.sample(design, layouts[0])).transpose()?);
        let next = AtomicUsize::new(opening.len());
        let work = |lane| {
            let is_open = || lane == Lane::First || *self.outlook() == Outlook::Two;
            let places = std::iter::from_fn(|| is_open().then(|| next.fetch_add(1, Ordering::Relaxed)));
            let sample = |place: usize| Ok((place, self.sample_on(lane, design, layouts[place])?));
            let pairs =
                places.take_while(|&place| place < layouts.len()).map(sample).collect::<Result<Vec<_>>>();
            pairs.inspect_err(|_| next.store(layouts.len(), Ordering::Relaxed))
        };
        let (first, second) = std::thread::scope(|scope| {
            let second = self.second_core().map(|SecondCore { cpu, .. }| {
                scope.spawn(move || Core { cpu, ..Core::default() }.run(|| work(Lane::Second)))
            });
            (work(Lane::First), second.map(|thread| thread.join().expect("a panic on the core is an error")))
        });
        let mut pairs = [first?, second.transpose()?.unwrap_or_default()].concat();
        pairs.sort_by_key(|&(place, _)| place);
        Ok(opening.into_iter().chain(pairs.into_iter().map(|(_, pair)| pair)).collect())
    }

    fn rounds_after_verdict(&self) -> f64 {
        self.runner.cost_of_breakdown()
    }
}
