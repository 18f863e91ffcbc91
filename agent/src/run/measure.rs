//! Times the two sides in turns, round after round, until the rule is satisfied or time is up.

use std::time::Instant;

use anyhow::{Context, Result};
use payoff_model::run::{Effort, Finding, RunOutcome, Verdict};
use payoff_model::sample::{Design, Pair, Samples};
use payoff_stats::matching;
use payoff_stats::sequential::{self, Look};
use rand::Rng;
use rand::seq::SliceRandom;

use super::Contest;
use super::counters::{self, Tallies};
use super::process::{MOST_BLOCKS, Process};
use crate::machine::Core;

/// Both sides' turns together. Short, so that they meet the same machine.
const TURN_NS: f64 = 1_500_000.0;
/// Both sides' blocks together. So short that most escape every interrupt, even a host's.
const BLOCK_NS: f64 = 100_000.0;
/// The faster side's block must dwarf the cost of reading the clock...
const SHORTEST_BLOCK_NS: f64 = 10_000.0;
/// ...unless that makes the two blocks longer than this.
const LONGEST_BLOCK_NS: f64 = 4_000_000.0;
/// A pair runs this many times as long as it takes to start, within the two bounds.
const AMORTISATION: f64 = 11.0;
const SHORTEST_PAIR_NS: f64 = 22_000_000.0;
const LONGEST_PAIR_NS: f64 = 80_000_000.0;
/// Aligned code has one placement, but a look still needs pairs to learn the noise from.
const SMALLEST_ROUND: usize = 4;

fn nanoseconds_since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

/// What one call costs, on both sides together with their resets, and on the faster side without.
struct Pace {
    both_ns: f64,
    faster_ns: f64,
}

/// Times blocks of growing length.
fn pilot([baseline, variant]: &mut [Process<'_>; 2]) -> Result<Pace> {
    let mut calls = 1;
    loop {
        // The better of two, so that one interrupt does not set the design.
        let time = |process: &mut Process<'_>| {
            process.time(0, calls, 2)?.into_iter().min_by_key(|block| block.block_ns).context("no block")
        };
        let (baseline, variant) = (time(baseline)?, time(variant)?);
        let both = (baseline.block_ns + variant.block_ns) as f64;
        if both >= BLOCK_NS {
            let faster = baseline.calls_ns.min(variant.calls_ns).max(1) as f64;
            return Ok(Pace { both_ns: both / calls as f64, faster_ns: faster / calls as f64 });
        }
        calls *= 4;
    }
}

impl Contest<'_> {
    fn design(&self, Pace { both_ns: both, faster_ns }: Pace, start_ns: f64) -> Design {
        let for_the_faster = (SHORTEST_BLOCK_NS / faster_ns).min(LONGEST_BLOCK_NS / both);
        let calls = (BLOCK_NS / both).max(for_the_faster).round().max(1.0);
        let blocks_per_turn = (TURN_NS / (both * calls)).round().clamp(1.0, MOST_BLOCKS as f64);
        let pair_ns = (AMORTISATION * start_ns).clamp(SHORTEST_PAIR_NS, LONGEST_PAIR_NS);
        let (baseline_placements, variant_placements) =
            (self.job.baseline.placements, self.job.variant.placements);
        Design {
            round_size: baseline_placements.max(variant_placements).max(SMALLEST_ROUND),
            baseline_placements,
            variant_placements,
            calls: calls as u64,
            rotation: 0,
            blocks_per_turn: blocks_per_turn as usize,
            // Even, so that each side goes first equally often.
            turns: 2 * (pair_ns / (both * calls * blocks_per_turn) / 2.0).ceil() as usize,
        }
    }

    /// Starts a fresh process for each side, in random order and with the same data placement.
    fn start_pair(&self, layout: usize, rotation: usize, random: &mut impl Rng) -> Result<[Process<'_>; 2]> {
        let seed = random.random();
        let (baseline, variant) =
            (|| self.baseline.start(layout, seed), || self.variant.start(layout + rotation, seed));
        if random.random() {
            Ok([baseline()?, variant()?])
        } else {
            let variant = variant()?;
            Ok([baseline()?, variant])
        }
    }
}

fn take_turns(
    processes: &mut [Process<'_>; 2],
    design: Design,
    layout: usize,
    random: &mut impl Rng,
) -> Result<Pair> {
    let mut leaders: Vec<_> = (0..design.turns).map(|turn| turn % 2).collect();
    leaders.shuffle(random);
    let mut times = [Vec::new(), Vec::new()];
    for (turn, leader) in leaders.into_iter().enumerate() {
        // A new process has page faults to take; later, a side only has to win its caches back.
        // A call that fills a turn by itself hardly notices that.
        let warm_up = match (turn, design.calls * design.blocks_per_turn as u64) {
            (0, calls) => calls.div_ceil(8),
            (_, 1) => 0,
            (_, calls) => calls.div_ceil(100),
        };
        for side in [leader, 1 - leader] {
            let blocks = processes[side].time(warm_up, design.calls, design.blocks_per_turn)?;
            times[side].extend(blocks.iter().map(|block| block.calls_ns));
        }
    }
    let [baseline_ns, variant_ns] = times;
    Ok(Pair { layout, baseline_ns, variant_ns })
}

/// A comparison under way.
struct Measurement<'a> {
    contest: &'a Contest<'a>,
    samples: Samples,
    /// Counters and notes, which outlast each look's figures.
    kept: Finding,
}

impl<'a> Measurement<'a> {
    /// Gives the finding in place of a measurement if the variant is wrong.
    fn begin(contest: &'a Contest<'a>) -> Result<Result<Self, Finding>> {
        let mut checked = match contest.check()? {
            Ok(checked) => checked,
            Err(wrong) => return Ok(Err(wrong)),
        };
        let pace = pilot(&mut checked.processes)?;
        let design = contest.design(pace, checked.start_ns as f64);
        if let Some(wrong) = contest.recheck(&mut checked.processes)? {
            return Ok(Err(wrong));
        }
        let kept = Finding { notes: checked.notes, ..Finding::bare(Verdict::Inconclusive) };
        Ok(Ok(Self { contest, samples: Samples { design, pairs: Vec::new() }, kept }))
    }

    /// Runs every placement once. The first round also counts events and checks outputs again.
    fn round(&mut self, turns: usize) -> Result<Option<Finding>> {
        let (design, done) = (Design { turns, ..self.samples.design }, self.samples.pairs.len());
        let random = &mut rand::rng();
        let mut layouts: Vec<_> = (done..done + design.round_size).collect();
        layouts.shuffle(random);
        let mut tallies = (done == 0).then(|| Tallies::new(&self.contest.job.events));
        for layout in layouts {
            let mut processes = self.contest.start_pair(layout, design.rotation, random)?;
            self.samples.pairs.push(take_turns(&mut processes, design, layout, random)?);
            if let Some(tallies) = &mut tallies {
                if let Some(wrong) = self.contest.recheck(&mut processes)? {
                    return Ok(Some(wrong));
                }
                tallies.sample(&mut processes, design.calls * design.blocks_per_turn as u64)?;
            }
        }
        if let Some(tallies) = tallies {
            (self.kept.counters, self.kept.missing_counters) = tallies.finish();
            self.kept.notes.extend(counters::caveat(&self.kept.counters, self.contest.baseline.core));
        }
        if done == 0 && design.rotation == 0 {
            self.samples.design.rotation = matching::best_rotation(&self.samples);
            // A round that chose the pairing cannot be a sample of it.
            if self.samples.design.rotation != 0 {
                self.samples.pairs.clear();
            }
        }
        Ok(None)
    }

    fn look(&mut self) -> Result<Look> {
        let look = sequential::look(&self.samples, self.contest.job.rule)
            .context("sampling stopped between two looks")?;
        self.kept.notes.retain(|note| note != sequential::UNTRIMMED_NOTE);
        self.kept.notes.extend_from_slice(&look.finding.notes);
        Ok(look)
    }

    fn conclude(self, look: Look, effort: Effort, next_look_ns: Option<u64>) -> RunOutcome {
        let Finding { counters, missing_counters, notes, .. } = self.kept;
        let finding = Finding { counters, missing_counters, notes, effort: Some(effort), ..look.finding };
        RunOutcome { finding, samples: Some(self.samples), next_look_ns }
    }
}

pub fn measure(contest: &Contest<'_>, core: Core) -> Result<RunOutcome> {
    let (job, started) = (contest.job, Instant::now());
    let mut measurement = match job.earlier.clone() {
        Some(RunOutcome { finding, samples: Some(samples), .. }) => {
            Measurement { contest, samples, kept: finding }
        }
        _ => match Measurement::begin(contest)? {
            Ok(measurement) => measurement,
            Err(wrong) => return Ok(wrong.into()),
        },
    };
    let earlier_ns = measurement.kept.effort.map_or(0, |effort| effort.machine_ns);
    let mut goal = sequential::next_look(measurement.samples.rounds())
        .context("a comparison was resumed after its last look")?;
    loop {
        let turns = sequential::next_turns(&measurement.samples, job.rule.margin);
        let (sampling, mut rounds_run) = (Instant::now(), 0);
        while measurement.samples.rounds() < goal {
            if let Some(wrong) = measurement.round(turns)? {
                return Ok(wrong.into());
            }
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
