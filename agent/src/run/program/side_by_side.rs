//! Times two runs at once. They get the core in alternate slices, so both meet the same machine.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use payoff_model::failure::Failure;
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pair, Pairing};

use super::in_turn::InTurn;
use super::launch::{ExecutableCopy, ProgramRunner, Room};
use super::running::{Ran, Running};
use crate::run::counters::Tallies;
use crate::run::measure::Sampler;

/// Shorter slices cancel more noise, and longer ones spend less of their time refilling the caches.
const SLICES: [Duration; 2] = [Duration::from_millis(8), Duration::from_millis(32)];
/// A run of fewer slices than this gains nothing from them.
const FEWEST_SLICES: u32 = 3;
/// How much longer sharing may make the runs, before they are too unlike runs alone.
const MOST_SLOWING: f64 = 1.2;

#[derive(Debug)]
pub enum CannotShare {
    /// Two copies may meet in a file outside their folders, say, or at a port. So only runs alone are blamed.
    RunWentWrong,
    SlowsDown,
}

impl fmt::Display for CannotShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self {
            Self::RunWentWrong => "a run failed or gave other output when two ran at once",
            Self::SlowsDown => "sharing a core slows it too much",
        };
        write!(f, "{why}, so the sides ran one after the other, which is less precise")
    }
}

impl std::error::Error for CannotShare {}

pub struct SideBySide<'a>(pub &'a ProgramRunner<'a>);

impl SideBySide<'_> {
    fn run_both(&self, copies: &[ExecutableCopy<'_>; 2], slice: Duration) -> Result<[Ran; 2]> {
        // The first room's run goes first, and chance decides whose that is.
        let mut order = [&copies[0], &copies[1]];
        let leader = usize::from(rand::random::<bool>());
        order.swap(0, leader);
        let begin = |place: usize| Running::new(self.0, order[place], [Room::First, Room::Second][place]);
        let (mut current, mut waiting, mut place) = (begin(0)?, begin(1)?, 0);
        loop {
            if let Err(error) = current.advance(slice) {
                // Killed halfway, it might leave a lock behind.
                drop(current);
                let _ = waiting.finish();
                return Err(error);
            }
            if current.has_ended() {
                break;
            }
            (current, waiting, place) = (waiting, current, 1 - place);
        }
        let first = current.finish()?;
        // Left alone, the slower side would keep its caches and seem less slow. So the other starts again.
        let (mut company, is_sound) = (None, self.0.mismatch(&first, &first).is_none());
        while !waiting.has_ended() {
            waiting.advance(slice)?;
            if !waiting.has_ended() && is_sound {
                let mut again =
                    company.filter(|run: &Running<'_>| !run.has_ended()).map_or_else(|| begin(place), Ok)?;
                again.advance(slice)?;
                company = Some(again);
            }
        }
        let mut runs = [first, waiting.finish()?];
        runs.swap(0, place ^ leader);
        Ok(runs)
    }

    /// The two sides' times.
    fn time(&self, copies: &[ExecutableCopy<'_>; 2], slice: Duration) -> Result<[f64; 2]> {
        match self.run_both(copies, slice) {
            Ok(runs) if runs.iter().all(|ran| self.0.mismatch(ran, &runs[0]).is_none()) => {
                Ok(runs.map(|ran| ran.ns))
            }
            Err(error) if !error.is::<Failure>() => Err(error),
            _ => bail!(CannotShare::RunWentWrong),
        }
    }
}

impl Sampler for SideBySide<'_> {
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        let (mut alone, unchecked) = self.0.first_runs(tallies)?;
        let (design, notes) = InTurn(self.0).design(alone, unchecked);
        let fills =
            |slice: &Duration| alone.iter().all(|&ns| ns >= (*slice * FEWEST_SLICES).as_nanos() as f64);
        let slices = Vec::from_iter(SLICES.into_iter().filter(fills));
        // Google Benchmark times a moment of its run, and may do so by the wall clock.
        if self.0.times_itself() || slices.is_empty() {
            return Ok((design, notes));
        }
        let copies = self.0.copies(0, 0)?;
        for (attempt, slice) in slices.into_iter().enumerate() {
            if attempt > 0 {
                alone = self.0.turn(&copies, 0)?.map(|ran| ran.ns);
            }
            if self.time(&copies, slice)?.iter().sum::<f64>() <= MOST_SLOWING * alone.iter().sum::<f64>() {
                let pairing = Pairing::SideBySide { slice_ns: slice.as_nanos() as u64 };
                return Ok((Design { turns: 1, pairing, ..design }, notes));
            }
        }
        bail!(CannotShare::SlowsDown)
    }

    fn sample(&self, design: Design, layout: usize) -> Result<Pair> {
        let Pairing::SideBySide { slice_ns } = design.pairing else {
            return InTurn(self.0).sample(design, layout);
        };
        let times = self.time(&self.0.copies(layout, design.rotation)?, Duration::from_nanos(slice_ns))?;
        let [baseline_ns, variant_ns] = times.map(|ns| vec![ns as u64]);
        Ok(Pair { layout, baseline_ns, variant_ns })
    }
}
