//! Finds by trial whether a program's sides can share a core, and in slices of what length.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use payoff_host::scheduling::wake_promptly;
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pairing};
use payoff_stats::sequential;

use super::in_turn::InTurn;
use super::launch::{ExecutableCopy, Room};
use super::running::{Ran, Running};
use super::side_by_side::{CannotShare, SideBySide};
use crate::run::counters::Tallies;
use crate::run::launcher::Launcher;

/// Shorter slices cancel more noise, and longer ones spend less of their time refilling the caches.
/// The shortest has two tries, since one reading of its cost is rough, and the next is half as precise.
const SLICES: [Duration; 4] = [
    Duration::from_micros(500),
    Duration::from_micros(500),
    Duration::from_millis(4),
    Duration::from_millis(32),
];
/// A run of fewer slices than this gains nothing from them.
const FEWEST_SLICES: u32 = 3;
/// Shorter runs are paired finely enough when they take turns.
const SHORTEST_RUN: Duration = Duration::from_millis(24);
/// A run in stretches of this length, and of at least four slices, is as good as alone.
const STRETCH: Duration = Duration::from_millis(64);
/// How much longer sharing may make the runs, before they are too unlike runs alone. Each slice pays alike
/// for its cold start, so that cost grows with a side's time, and mostly leaves the ratio as it was.
const MOST_SLOWING: f64 = 1.5;
const NOTABLE_SLOWING: f64 = 1.25;
/// A speedup of runs alone that is beyond this is more than the usual noise, so sharing should show it too...
const CLEAR_EFFECT: f64 = 1.25;
/// ...to within this.
const MOST_DISTORTION: f64 = 1.15;
/// On a shared machine, two turns in a row may stray that far by chance.
const CONFIRMING_TURNS: usize = 3;
const SLOWING_NOTE: &str = "sharing a core slows it by over 25%, so an effect on its use of the caches may differ when it runs alone";

impl SideBySide<'_> {
    /// One run in long stretches, between which two others take slices.
    fn run_three(&self, copies: &[ExecutableCopy<'_>; 3], slice: Duration) -> Result<[Ran; 3]> {
        wake_promptly();
        let begin = |place: usize, room| Running::new(self.runner, &copies[place], room);
        let mut runs = [begin(0, Room::First)?, begin(1, Room::Second)?, begin(2, Room::Third)?];
        let lengths = [STRETCH.max(4 * slice), slice, slice];
        while let Some((run, length)) = runs
            .iter_mut()
            .zip(lengths)
            .filter(|(run, _)| !run.has_ended())
            .min_by_key(|(run, _)| run.progress)
        {
            if let Err(error) = run.advance(length) {
                // Killed halfway, the others might leave a lock behind.
                run.abandon();
                drop(runs.map(Running::finish));
                return Err(error);
            }
        }
        let [first, second, third] = runs.map(Running::finish);
        Ok([first?, second?, third?])
    }

    /// How many times as long slices make a side's run. An earlier run alone would not tell, since
    /// the speed of a shared machine can change by half from one second to the next.
    fn slowing(&self, side: &Launcher<'_>, slice: Duration) -> Result<f64> {
        let copy = || ExecutableCopy::new(side, 0);
        let [alone, first, second] =
            self.checked(self.run_three(&[copy()?, copy()?, copy()?], slice))?.map(|ran| ran.ns);
        Ok(first.midpoint(second) / alone)
    }

    /// A side that fits in a cache loses that gain beside one that does not, though neither is slowed by its own
    /// copy. `alone` are the sides' times in one run each, and further turns must all bear out any doubt.
    fn changes_effect(&self, alone: [f64; 2], slice: Duration) -> Result<bool> {
        let effect = |[baseline, variant]: [f64; 2]| (baseline / variant).ln();
        if effect(alone).abs() < CLEAR_EFFECT.ln() {
            return Ok(false);
        }
        let copies = self.runner.copies(0, 0)?;
        let shared = effect(self.run_checked(&copies, slice)?.map(|ran| ran.ns));
        let gap = effect(alone) - shared;
        if gap.abs() < MOST_DISTORTION.ln() {
            return Ok(false);
        }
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
        // The slower side is the likelier to lean on the caches.
        let sides = self.runner.launchers;
        let slower = if alone[0] < alone[1] { &sides.variant } else { &sides.baseline };
        for slice in SLICES.into_iter().filter(|&slice| slice * FEWEST_SLICES <= shorter) {
            let slowing = self.slowing(slower, slice)?;
            if slowing <= MOST_SLOWING {
                ensure!(!self.changes_effect(alone, slice)?, CannotShare::ChangesEffect);
                notes.extend((slowing > NOTABLE_SLOWING).then(|| SLOWING_NOTE.into()));
                let pairing = Pairing::SideBySide { slice_ns: slice.as_nanos() as u64 };
                let first_look = sequential::first_look_side_by_side(alone.iter().sum());
                return Ok((Design { turns: 1, first_look, pairing, ..design }, notes));
            }
        }
        bail!(CannotShare::SlowsDown)
    }
}
