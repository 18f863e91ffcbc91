//! Times whole runs, one after the other.

use anyhow::Result;
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pair};

use super::google;
use super::launch::ProgramRunner;
use crate::run::counters::Tallies;
use crate::run::measure::{Sampler, leaders, plain_design};

/// A short program runs until both sides together have had this long.
const PAIR_NS: f64 = 40e6;
const MOST_TURNS: usize = 32;
/// Below this, starting a process is a large part of the time.
const SHORT_RUN_NS: f64 = 10e6;

pub struct InTurn<'a>(pub &'a ProgramRunner<'a>);

impl InTurn<'_> {
    /// For sides whose runs take these times.
    pub fn design(
        &self,
        [baseline_ns, variant_ns]: [f64; 2],
        unchecked: Option<Note>,
    ) -> (Design, Vec<Note>) {
        let (mut design, mut notes) = (plain_design(self.0.launchers.job), Vec::from_iter(unchecked));
        if self.0.times_itself() {
            // A block is in whole nanoseconds, so it stands for about as many iterations as were timed.
            design.calls = (google::TIMED_NS / baseline_ns.max(variant_ns)).ceil() as u64;
            return (design, notes);
        }
        design.turns =
            (2 * (PAIR_NS / (baseline_ns + variant_ns) / 2.0).ceil() as usize).clamp(2, MOST_TURNS);
        if baseline_ns < SHORT_RUN_NS {
            notes.push("it runs for under 10 ms, so starting it is much of its time".into());
        }
        (design, notes)
    }
}

impl Sampler for InTurn<'_> {
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        let (times, unchecked) = self.0.first_runs(tallies)?;
        Ok(self.design(times, unchecked))
    }

    fn sample(&self, design: Design, layout: usize) -> Result<Pair> {
        let copies = self.0.copies(layout, design.rotation)?;
        let mut pair = Pair::new(layout, [Vec::new(), Vec::new()]);
        for leader in leaders(design) {
            let [baseline, variant] =
                self.0.turn(&copies, leader)?.map(|ran| (ran.ns * design.calls as f64).round() as u64);
            pair.baseline_ns.push(baseline);
            pair.variant_ns.push(variant);
        }
        Ok(pair)
    }

    fn rounds_after_verdict(&self) -> f64 {
        self.0.cost_of_breakdown()
    }
}
