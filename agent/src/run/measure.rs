//! Samples the two sides, round after round, until the rule is satisfied or time is up.

use std::time::Instant;

use anyhow::{Context, Result};
use payoff_model::run::{RunJob, RunOutcome};
use payoff_model::sample::{Design, Pair, Samples};
use payoff_stats::matching;
use payoff_stats::sequential::{self, Look};
use rand::seq::SliceRandom;

use super::counters::{self, Tallies};
use super::launchers::Launchers;
use payoff_host::machine::Core;
use payoff_model::finding::{Effort, Finding, Verdict};
use payoff_model::note::Note;

/// Aligned code has one placement, but a look still needs pairs to learn the noise from.
const SMALLEST_ROUND: usize = 4;

fn nanoseconds_since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

/// One call of each side, then one in the other order, at each placement.
pub fn plain_design(job: &RunJob) -> Design {
    let (baseline_placements, variant_placements) = (job.baseline.placements, job.variant.placements);
    let round_size = baseline_placements.max(variant_placements).max(SMALLEST_ROUND);
    Design {
        round_size,
        baseline_placements,
        variant_placements,
        calls: 1,
        rotation: 0,
        blocks_per_turn: 1,
        turns: 2,
        reset_every: 0,
    }
}

/// The side that goes first in each turn: both equally often, in random order.
pub fn leaders(design: Design) -> Vec<usize> {
    let mut leaders: Vec<_> = (0..design.turns).map(|turn| turn % 2).collect();
    leaders.shuffle(&mut rand::rng());
    leaders
}

/// Two kernels, or two programs. Each method fails if the variant is wrong.
pub trait Sampler {
    /// Checks the outputs, and gives the design and any notes.
    fn prepare(&mut self) -> Result<(Design, Vec<Note>)>;
    fn sample(&self, design: Design, layout: usize, tallies: Option<&mut Tallies>) -> Result<Pair>;
}

/// A comparison under way.
struct Measurement<'a> {
    launchers: &'a Launchers<'a>,
    sampler: &'a dyn Sampler,
    samples: Samples,
    /// Counters and notes, which outlast each look's figures.
    kept: Finding,
}

impl Measurement<'_> {
    /// Runs every placement once. The first round also counts events and checks outputs again.
    fn round(&mut self, turns: usize) -> Result<()> {
        let (design, done) = (Design { turns, ..self.samples.design }, self.samples.pairs.len());
        let mut layouts: Vec<_> = (done..done + design.round_size).collect();
        layouts.shuffle(&mut rand::rng());
        let mut tallies = (done == 0).then(|| Tallies::new(&self.launchers.job.events));
        for layout in layouts {
            self.samples.pairs.push(self.sampler.sample(design, layout, tallies.as_mut())?);
        }
        if let Some(tallies) = tallies {
            (self.kept.counters, self.kept.missing_counters) = tallies.finish();
            self.kept
                .notes
                .extend(counters::caveat(&self.kept.counters, self.launchers.baseline.core).map(Note::from));
        }
        if done == 0 && design.rotation == 0 {
            self.samples.design.rotation = matching::best_rotation(&self.samples);
            // A round that chose the pairing cannot be a sample of it.
            if self.samples.design.rotation != 0 {
                self.samples.pairs.clear();
            }
        }
        Ok(())
    }

    fn look(&mut self) -> Result<Look> {
        let look = sequential::look(&self.samples, self.launchers.job.rule)
            .context("sampling stopped between two looks")?;
        self.kept.notes.retain(|note| *note != sequential::UNTRIMMED_NOTE.into());
        self.kept.notes.extend_from_slice(&look.finding.notes);
        Ok(look)
    }

    fn conclude(self, look: Look, effort: Effort, next_look_ns: Option<u64>) -> RunOutcome {
        let Finding { counters, missing_counters, notes, .. } = self.kept;
        let finding = Finding { counters, missing_counters, notes, effort: Some(effort), ..look.finding };
        RunOutcome { finding, samples: Some(self.samples), next_look_ns }
    }
}

pub fn measure(launchers: &Launchers<'_>, sampler: &mut dyn Sampler, core: Core) -> Result<RunOutcome> {
    let (job, started) = (launchers.job, Instant::now());
    let mut measurement =
        if let Some(RunOutcome { finding, samples: Some(samples), .. }) = job.earlier.clone() {
            Measurement { launchers, sampler, samples, kept: finding }
        } else {
            let (design, notes) = sampler.prepare()?;
            let kept = Finding { notes, ..Finding::bare(Verdict::Inconclusive) };
            Measurement { launchers, sampler, samples: Samples { design, pairs: Vec::new() }, kept }
        };
    let earlier_ns = measurement.kept.effort.map_or(0, |effort| effort.machine_ns);
    let mut goal = sequential::next_look(measurement.samples.rounds())
        .context("a comparison was resumed after its last look")?;
    loop {
        let turns = sequential::next_turns(&measurement.samples, job.rule.margin);
        let (sampling, mut rounds_run) = (Instant::now(), 0);
        while measurement.samples.rounds() < goal {
            measurement.round(turns)?;
            rounds_run += 1;
        }
        let round_ns = nanoseconds_since(sampling) / rounds_run;
        let look = measurement.look()?;
        let samples = &measurement.samples;
        let next = sequential::next_look(goal)
            .filter(|_| !look.settled)
            .map(|next| (next, (next - goal) as u64 * round_ns));
        match next {
            Some((next, cost)) if nanoseconds_since(started) + cost <= job.allowance_ns => goal = next,
            _ => {
                let effort = Effort {
                    cpu: core.cpu,
                    rounds: goal,
                    pairs: samples.pairs.len(),
                    measured_ns: samples.measured_ns(),
                    machine_ns: earlier_ns + nanoseconds_since(started),
                };
                return Ok(measurement.conclude(look, effort, next.map(|(_, cost)| cost)));
            }
        }
    }
}
