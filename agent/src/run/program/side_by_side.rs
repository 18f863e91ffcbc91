//! Times two runs at once. They get the core in alternate slices, so both meet the same machine.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use payoff_host::wakeup::wake_promptly;
use payoff_model::failure::Failure;
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pair, Pairing};
use payoff_stats::sequential;

use super::in_turn::InTurn;
use super::launch::{ExecutableCopy, ProgramRunner, Room};
use super::running::{Ran, Running};
use crate::run::counters::Tallies;
use crate::run::launcher::Launcher;
use crate::run::measure::Sampler;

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

#[derive(Debug)]
pub enum CannotShare {
    /// Two copies may meet in a file outside their folders, say, or at a port. So only runs alone are blamed.
    RunWentWrong,
    SlowsDown,
    ChangesEffect,
}

impl fmt::Display for CannotShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self {
            Self::RunWentWrong => "a run failed or gave other output when two ran at once",
            Self::SlowsDown => "sharing a core slows it too much",
            Self::ChangesEffect => {
                "sharing a core changes the speedup, as it may if only one side fits in a cache"
            }
        };
        write!(f, "{why}, so the sides ran one after the other, which is less precise")
    }
}

impl std::error::Error for CannotShare {}

pub struct SideBySide<'a>(pub &'a ProgramRunner<'a>);

impl SideBySide<'_> {
    fn run_both(&self, copies: &[ExecutableCopy<'_>; 2], slice: Duration) -> Result<[Ran; 2]> {
        wake_promptly();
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
            // A slice may overrun. The runs stay in step, so that they do the same work at the same time.
            if current.progress >= waiting.progress {
                (current, waiting, place) = (waiting, current, 1 - place);
            }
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

    /// Runs that shared the core. The first is the one that the others must agree with.
    fn checked<const RUNS: usize>(&self, runs: Result<[Ran; RUNS]>) -> Result<[Ran; RUNS]> {
        match runs {
            Ok(runs) if runs.iter().all(|ran| self.0.mismatch(ran, &runs[0]).is_none()) => Ok(runs),
            Err(error) if !error.is::<Failure>() => Err(error),
            _ => bail!(CannotShare::RunWentWrong),
        }
    }

    pub fn run_checked(&self, copies: &[ExecutableCopy<'_>; 2], slice: Duration) -> Result<[Ran; 2]> {
        self.checked(self.run_both(copies, slice))
    }

    /// One run in long stretches, between which two others take slices.
    fn run_three(&self, copies: &[ExecutableCopy<'_>; 3], slice: Duration) -> Result<[Ran; 3]> {
        wake_promptly();
        let begin = |place: usize, room| Running::new(self.0, &copies[place], room);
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
        let copies = self.0.copies(0, 0)?;
        let shared = effect(self.run_checked(&copies, slice)?.map(|ran| ran.ns));
        let gap = effect(alone) - shared;
        if gap.abs() < MOST_DISTORTION.ln() {
            return Ok(false);
        }
        for turn in 1..=CONFIRMING_TURNS {
            let gap_again = effect(self.0.turn(&copies, turn % 2)?.map(|ran| ran.ns)) - shared;
            if gap_again * gap.signum() < MOST_DISTORTION.ln() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Sampler for SideBySide<'_> {
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        let (alone, unchecked) = self.0.first_runs(tallies)?;
        let (design, mut notes) = InTurn(self.0).design(alone, unchecked);
        let shorter = Duration::from_nanos(alone[0].min(alone[1]) as u64);
        // Google Benchmark times a moment of its run, and may do so by the wall clock.
        if self.0.times_itself() || shorter < SHORTEST_RUN {
            return Ok((design, notes));
        }
        // The slower side is the likelier to lean on the caches.
        let slower = if alone[0] < alone[1] { &self.0.launchers.variant } else { &self.0.launchers.baseline };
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

    fn sample(&self, design: Design, layout: usize) -> Result<Pair> {
        let Pairing::SideBySide { slice_ns } = design.pairing else {
            return InTurn(self.0).sample(design, layout);
        };
        let copies = self.0.copies(layout, design.rotation)?;
        let runs = self.run_checked(&copies, Duration::from_nanos(slice_ns))?;
        let [baseline_ns, variant_ns] = runs.map(|ran| vec![ran.ns as u64]);
        Ok(Pair { layout, baseline_ns, variant_ns })
    }

    fn rounds_after_verdict(&self) -> f64 {
        self.0.cost_of_breakdown()
    }
}
