//! Samples the two sides, round after round, until the rule is satisfied or time is up.

use std::time::Instant;

use anyhow::{Context, Result};
use payoff_host::machine::Core;
use payoff_model::finding::{Effort, Finding, Verdict};
use payoff_model::note::Note;
use payoff_model::run::{RunJob, RunOutcome};
use payoff_model::sample::{Design, Pair, Samples};
use payoff_stats::sequential;
use rand::seq::SliceRandom;

use super::counters::{self, Tallies};

pub fn nanoseconds_since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

pub fn plain_design(job: &RunJob) -> Design {
    Design::plain(job.baseline.placements, job.variant.placements)
}

/// The side that goes first in each turn: both equally often, in random order.
pub fn leaders(design: Design) -> Vec<usize> {
    let mut leaders: Vec<_> = (0..design.turns).map(|turn| turn % 2).collect();
    leaders.shuffle(&mut rand::rng());
    leaders
}

/// A round's layouts, one for each placement, in random order.
pub fn round_of_layouts(design: Design, first: usize) -> Vec<usize> {
    let mut layouts: Vec<_> = (first..first + design.round_size).collect();
    layouts.shuffle(&mut rand::rng());
    layouts
}

/// Two kernels, or two programs. Each method fails if the variant is wrong.
pub trait Sampler {
    /// Checks the outputs, counts events, and gives the design and any notes. Nothing that it times is a sample.
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)>;
    fn sample(&self, design: Design, layout: usize) -> Result<Pair>;

    /// On a second core too, if it can. The pairs are in the order of their `layouts`.
    fn sample_in_lanes(&self, design: Design, layouts: &[usize]) -> Result<Vec<Pair>> {
        one_at_a_time(self, design, layouts)
    }

    /// The design to start over with, if the first look's samples show that theirs misleads.
    fn reconsider(&self, _: &Samples) -> Option<Design> {
        None
    }

    /// The time that the job still needs once sampling has stopped, in rounds on one core.
    fn rounds_after_verdict(&self) -> f64 {
        0.0
    }
}

fn one_at_a_time(sampler: &(impl Sampler + ?Sized), design: Design, layouts: &[usize]) -> Result<Vec<Pair>> {
    layouts.iter().map(|&layout| sampler.sample(design, layout)).collect()
}

/// No samples yet, and the counters and notes, which outlast each look's figures.
fn begin(job: &RunJob, sampler: &dyn Sampler, core: Core) -> Result<(Samples, Finding)> {
    let mut tallies = Tallies::new(&job.events);
    let (design, mut notes) = sampler.prepare(&mut tallies)?;
    let (counters, missing_counters) = tallies.finish();
    notes.extend(counters::caveat(&counters, core).map(Note::from));
    let kept = Finding { counters, missing_counters, notes, ..Finding::bare(Verdict::Inconclusive) };
    Ok((Samples { design, pairs: Vec::new() }, kept))
}

pub fn measure(job: &RunJob, sampler: &dyn Sampler, core: Core) -> Result<RunOutcome> {
    let started = Instant::now();
    let (mut samples, kept) = match job.earlier.clone() {
        Some(RunOutcome { finding, samples: Some(samples), .. }) => (samples, finding),
        _ => begin(job, sampler, core)?,
    };
    let mut goal = sequential::next_look(&samples).context("a comparison was resumed after its last look")?;
    let (look, next_look_ns) = loop {
        let (sampling, rounds_to_run) = (Instant::now(), (goal - samples.rounds()) as u64);
        let design = samples.design;
        let rounds =
            (samples.rounds()..goal).map(|round| round_of_layouts(design, round * design.round_size));
        let layouts = Vec::from_iter(rounds.flatten());
        samples.pairs.extend(if sequential::allows_second_core(&samples) {
            sampler.sample_in_lanes(design, &layouts)?
        } else {
            one_at_a_time(sampler, design, &layouts)?
        });
        if goal == design.first_look
            && let Some(design) = sampler.reconsider(&samples)
        {
            (samples, goal) = (Samples { design, pairs: Vec::new() }, design.first_look);
            continue;
        }
        let round_ns = nanoseconds_since(sampling) / rounds_to_run;
        let look = sequential::look(&samples, job.rule).context("sampling stopped between two looks")?;
        let Some(next) = sequential::next_look(&samples).filter(|_| !look.settled) else {
            break (look, None);
        };
        let cost = (next - goal) as u64 * round_ns;
        let reserve = match look.finding.verdict {
            // A verdict matters more than keeping to the budget with the runs that explain it.
            Verdict::Inconclusive => 0,
            _ => {
                (sampler.rounds_after_verdict() * round_ns.max(samples.measured_ns() / goal as u64) as f64)
                    as u64
            }
        };
        if nanoseconds_since(started) + cost + reserve > job.allowance.ns {
            break (look, Some(cost));
        }
        goal = next;
    };
    let Finding { counters, missing_counters, mut notes, effort: earlier, .. } = kept;
    notes.retain(|note| *note != sequential::UNTRIMMED_NOTE.into());
    notes.extend_from_slice(&look.finding.notes);
    let effort = Effort {
        cpu: core.cpu,
        rounds: goal,
        pairs: samples.pairs.len(),
        measured_ns: samples.measured_ns(),
        machine_ns: nanoseconds_since(started),
        explaining_ns: 0,
    }
    .after(earlier);
    let finding = Finding { counters, missing_counters, notes, effort: Some(effort), ..look.finding };
    Ok(RunOutcome { finding, samples: Some(samples), next_look_ns })
}
