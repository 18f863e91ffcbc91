//! Finds by trial whether a program's sides can share a core, and in slices of what length.

use std::time::Duration;

use anyhow::{Result, ensure};
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pairing};
use payoff_stats::sequential;

use super::in_turn::InTurn;
use super::launch::{ExecutableCopy, Room};
use super::running::{Ran, Running};
use super::side_by_side::{CannotShare, SideBySide};
use crate::run::counters::Tallies;

/// Shorter slices cancel more noise, and longer ones spend less of their time refilling the caches.
const SLICES: [Duration; 3] =
    [Duration::from_micros(500), Duration::from_millis(4), Duration::from_millis(32)];
/// A run of fewer slices than this gains nothing from them.
const FEWEST_SLICES: u32 = 3;
/// Shorter runs are paired finely enough when they take turns.
const SHORTEST_RUN: Duration = Duration::from_millis(24);
/// A run in stretches of this length, and of at least four slices, is as good as alone.
const STRETCH: Duration = Duration::from_millis(64);
/// How much slices may add to a run, before it is too unlike one alone. Up to here the interval allows for it.
const MOST_SLOWING_PERCENT: u32 = 100;
const NOTABLE_SLOWING_PERCENT: u32 = 25;
/// The noise of longer slices widens an interval by about this much, so a smaller dilution is no reason to take them.
const MOST_DILUTION: f64 = 0.05;
/// A speedup of runs alone that is beyond this is more than the usual noise, so sharing should show it too...
const CLEAR_EFFECT: f64 = 1.25;
/// ...to within this.
const MOST_DISTORTION: f64 = 1.15;
/// On a shared machine, two turns in a row may stray that far by chance.
const CONFIRMING_TURNS: usize = 3;
const SLOWING_NOTE: &str = "sharing a core slows it by over 25%, so an effect on its use of the caches may differ when it runs alone";

fn effect([baseline, variant]: [f64; 2]) -> f64 {
    (baseline / variant).ln()
}

/// What one pair in slices showed.
struct Trial {
    slice: Duration,
    effect: f64,
    slowing_percent: u32,
}

impl Trial {
    fn pairing(&self) -> Pairing {
        Pairing::SideBySide { slice_ns: self.slice.as_nanos() as u64, slowing_percent: self.slowing_percent }
    }

    fn is_bearable(&self) -> bool {
        self.slowing_percent <= MOST_SLOWING_PERCENT
    }

    fn is_good(&self) -> bool {
        self.is_bearable() && self.pairing().dilution(self.effect) <= MOST_DILUTION
    }
}

impl SideBySide<'_> {
    /// A pair in slices, and between those a third run in long stretches. An earlier run alone would not show
    /// the slowing, since the speed of a shared machine can change by half from one second to the next.
    fn run_three(
        &self,
        pair: &[ExecutableCopy<'_>; 2],
        third: &ExecutableCopy<'_>,
        slice: Duration,
    ) -> Result<[Ran; 3]> {
        let (mut run, mut outcome) = (Running::new(self.runner, third, Room::Third)?, Ok(()));
        let pair = self.run_both(pair, slice, |progress| {
            if outcome.is_ok() && run.progress <= progress {
                outcome = run.advance(STRETCH.max(4 * slice));
            }
        });
        // Killed halfway, it might leave a lock behind.
        let third = outcome.and_then(|()| run.finish());
        let [baseline, variant] = pair?;
        Ok([baseline, variant, third?])
    }

    /// `alone` are the sides' times in one run each.
    fn try_slice(&self, alone: [f64; 2], slice: Duration) -> Result<Trial> {
        // The slower side is the likelier to lean on the caches.
        let (copies, slower) = (self.runner.copies(0, 0)?, usize::from(alone[0] < alone[1]));
        let third = ExecutableCopy::new(copies[slower].side, 0)?;
        let runs = self.checked(self.run_three(&copies, &third, slice))?;
        ensure!(!runs[0].footprint.is_unlike(runs[1].footprint), CannotShare::MemoryDiffers);
        let slowing_percent = (100.0 * (runs[slower].ns / runs[2].ns - 1.0)).round() as u32;
        Ok(Trial { slice, effect: effect([runs[0].ns, runs[1].ns]), slowing_percent })
    }

    /// The shortest slices that are good, or else the longest that the runs fill.
    fn choose_slice(&self, alone: [f64; 2], shorter_run: Duration) -> Result<Trial> {
        let mut trial = self.try_slice(alone, SLICES[0])?;
        for &slice in &SLICES[1..] {
            if !trial.is_good() && slice * FEWEST_SLICES <= shorter_run {
                trial = self.try_slice(alone, slice)?;
            }
        }
        ensure!(trial.is_bearable(), CannotShare::SlowsDown);
        Ok(trial)
    }

    /// A side that fits in a cache loses that gain beside one that does not, though neither is slowed by its own
    /// copy. Further turns must all bear out any doubt.
    fn changes_effect(&self, alone: f64, shared: f64) -> Result<bool> {
        let gap = alone - shared;
        if alone.abs() < CLEAR_EFFECT.ln() || gap.abs() < MOST_DISTORTION.ln() {
            return Ok(false);
        }
        let copies = self.runner.copies(0, 0)?;
        for turn in 1..=CONFIRMING_TURNS {
            let gap_again = effect(self.runner.turn(&copies, turn % 2)?.map(|ran| ran.ns)) - shared;
            if gap_again * gap.signum() < MOST_DISTORTION.ln() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Also checks the first runs and counts events.
    pub fn design(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        let (alone, unchecked) = self.runner.first_runs(tallies)?;
        let (design, mut notes) = InTurn(self.runner).design(alone, unchecked);
        let shorter = Duration::from_nanos(alone[0].min(alone[1]) as u64);
        // Google Benchmark times a moment of its run, and may do so by the wall clock.
        if self.runner.times_itself() || shorter < SHORTEST_RUN {
            return Ok((design, notes));
        }
        let trial = self.choose_slice(alone, shorter)?;
        ensure!(!self.changes_effect(effect(alone), trial.effect)?, CannotShare::ChangesEffect);
        notes.extend((trial.slowing_percent > NOTABLE_SLOWING_PERCENT).then(|| SLOWING_NOTE.into()));
        let first_look = sequential::first_look_side_by_side(alone.iter().sum());
        Ok((Design { turns: 1, first_look, pairing: trial.pairing(), ..design }, notes))
    }
}
