//! Times two runs at once. They get the core in alternate slices, so both meet the same machine.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use payoff_host::scheduling::wake_promptly;
use payoff_model::failure::Failure;
use payoff_model::sample::Lane;

use super::launch::{ExecutableCopy, ProgramRunner, Room};
use super::running::{Ran, Running};

#[derive(Debug)]
pub enum CannotShare {
    /// Two copies may meet in a file outside their folders, say, or at a port. So only runs alone are blamed.
    RunWentWrong,
    SlowsDown,
    ChangesEffect,
    /// The smaller side may gain from a cache that the larger one would fill, by too little for runs alone to show.
    MemoryDiffers,
}

impl fmt::Display for CannotShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self {
            Self::RunWentWrong => "a run failed or gave other output when two ran at once",
            Self::SlowsDown => "sharing a core slows it too much",
            Self::ChangesEffect => {
                "sharing a core changes the speedup, as it may if only one side fits in a cache"
            }
            Self::MemoryDiffers => "one side uses more memory, and would crowd the other out of the caches",
        };
        write!(f, "{why}, so the sides ran one after the other, which is less precise")
    }
}

impl std::error::Error for CannotShare {}

/// The caller's thread must be on the lane's core.
pub struct SideBySide<'a> {
    pub runner: &'a ProgramRunner<'a>,
    pub lane: Lane,
}

impl SideBySide<'_> {
    /// Before each slice, `between` is told how far the runs have come.
    pub fn run_both(
        &self,
        copies: &[ExecutableCopy<'_>; 2],
        slice: Duration,
        mut between: impl FnMut(Duration),
    ) -> Result<[Ran; 2]> {
        wake_promptly();
        // The first room's run goes first, and chance decides whose that is.
        let mut order = [&copies[0], &copies[1]];
        let leader = usize::from(rand::random::<bool>());
        order.swap(0, leader);
        let rooms = match self.lane {
            Lane::First => [Room::First, Room::Second],
            Lane::Second => [Room::Third, Room::Fourth],
        };
        let begin = |place: usize| Running::new(self.runner, order[place], rooms[place]);
        let (mut current, mut waiting, mut place) = (begin(0)?, begin(1)?, 0);
        loop {
            between(current.progress);
            if let Err(error) = current.advance(slice) {
                // Killed halfway, it might leave a lock behind.
                drop(current);
                let _ = waiting.finish();
                return Err(error);
            }
            if current.has_ended() {
                break;
            }
            // A slice may overrun. The runs stay in step, so that they do the same work at the same time.
            if current.progress >= waiting.progress {
                (current, waiting, place) = (waiting, current, 1 - place);
            }
        }
        let first = current.finish()?;
        // Left alone, the slower side would keep its caches and seem less slow. So the other starts again.
        let (mut company, is_sound) = (None, self.runner.mismatch(&first, &first).is_none());
        while !waiting.has_ended() {
            between(waiting.progress);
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

    /// Runs that shared the core. The first is the one that the others must agree with.
    pub fn checked<const RUNS: usize>(&self, runs: Result<[Ran; RUNS]>) -> Result<[Ran; RUNS]> {
        match runs {
            Ok(runs) if runs.iter().all(|ran| self.runner.mismatch(ran, &runs[0]).is_none()) => Ok(runs),
            Err(error) if !error.is::<Failure>() => Err(error),
            _ => bail!(CannotShare::RunWentWrong),
        }
    }

    pub fn run_checked(&self, copies: &[ExecutableCopy<'_>; 2], slice: Duration) -> Result<[Ran; 2]> {
        self.checked(self.run_both(copies, slice, |_| ()))
    }
}
