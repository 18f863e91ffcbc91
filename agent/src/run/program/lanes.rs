//! Samples a program side by side. If its first look leaves a doubt and it is small, two cores each run pairs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use payoff_host::machine::Core;
use payoff_model::note::Note;
use payoff_model::sample::{Design, Lane, Pair, Pairing};

use super::in_turn::InTurn;
use super::launch::ProgramRunner;
use super::side_by_side::SideBySide;
use super::usage::Footprint;
use crate::run::counters::Tallies;
use crate::run::measure::Sampler;

pub struct Lanes<'a> {
    runner: &'a ProgramRunner<'a>,
    /// Of the pairs that have run side by side in this job.
    largest: Mutex<Option<Footprint>>,
}

impl<'a> Lanes<'a> {
    pub fn new(runner: &'a ProgramRunner<'a>) -> Self {
        Self { runner, largest: Mutex::default() }
    }

    fn largest(&self) -> MutexGuard<'_, Option<Footprint>> {
        self.largest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Two pairs that do not both fit in their common cache would take it from each other, which may change the speedup.
    fn second_core(&self) -> Option<Core> {
        let second = self.runner.launchers.baseline.core.second?;
        ((*self.largest())? <= Footprint::Bytes(second.shared_cache_bytes / 2))
            .then(|| Core { cpu: second.cpu, ..Core::default() })
    }

    fn sample_on(&self, lane: Lane, design: Design, layout: usize) -> Result<Pair> {
        let Pairing::SideBySide { slice_ns } = design.pairing else {
            return InTurn(self.runner).sample(design, layout);
        };
        let copies = self.runner.copies(layout, design.rotation)?;
        let runs =
            SideBySide { runner: self.runner, lane }.run_checked(&copies, Duration::from_nanos(slice_ns))?;
        let mut largest = self.largest();
        *largest = largest.max(Some(runs[0].footprint + runs[1].footprint));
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

    /// Whichever core is free takes the next pair, since another process may hold one of them up.
    fn sample_further(&self, design: Design, layouts: &[usize]) -> Result<Vec<Pair>> {
        // A job that takes up an earlier one's samples has yet to see how large a pair is.
        let is_unseen = self.largest().is_none();
        let opening = Vec::from_iter(is_unseen.then(|| self.sample(design, layouts[0])).transpose()?);
        let next = AtomicUsize::new(opening.len());
        let work = |lane| {
            let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let sample = |place: usize| Ok((place, self.sample_on(lane, design, layouts[place])?));
            let pairs =
                places.take_while(|&place| place < layouts.len()).map(sample).collect::<Result<Vec<_>>>();
            pairs.inspect_err(|_| next.store(layouts.len(), Ordering::Relaxed))
        };
        let (first, second) = std::thread::scope(|scope| {
            let second = self.second_core().map(|core| scope.spawn(move || core.run(|| work(Lane::Second))));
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
