//! Times two kernels' processes in short turns.

use std::time::Instant;

use anyhow::{Context, Result};
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pair, Samples};
use payoff_stats::{scouting, sequential};
use rand::Rng;

use super::check::{Check, Checked};
use super::clock;
use super::counters::{self, Tallies};
use super::launchers::Launchers;
use super::measure::{Sampler, leaders, nanoseconds_since, plain_design, round_of_layouts};
use super::process::{MOST_BLOCKS, Process};

/// Both sides' turns together. Short, so that they meet the same machine.
const TURN_NS: f64 = 1_000_000.0;
/// Both sides' blocks together. So short that most escape every interrupt, even a host's.
const BLOCK_NS: f64 = 100_000.0;
/// The faster side's block must dwarf the clock's tick...
const TICKS_IN_A_BLOCK: f64 = 1000.0;
/// ...unless that makes the two blocks longer than this.
const LONGEST_BLOCK_NS: f64 = 4_000_000.0;
/// A process's luck outweighs the noise inside it, so a pair should run no longer than it takes to start.
const SHORT_PAIR_NS: f64 = 2_000_000.0;
/// The scouting round has a few long pairs, to show what only later calls do.
const LONG_PAIR_NS: f64 = 20_000_000.0;
const LONG_PAIRS: usize = 3;

/// What one call costs, on both sides together with their resets, and on the faster side without.
struct Pace {
    both_ns: f64,
    faster_ns: f64,
    reset_every: u64,
    tick_ns: u64,
}

/// Times blocks of growing length.
fn pilot([baseline, variant]: &mut [Process<'_>; 2], warm_up: u64) -> Result<Pace> {
    baseline.call(warm_up)?;
    variant.call(warm_up)?;
    let (mut calls, tick_ns) = (1, clock::tick_ns());
    loop {
        // The better of two, so that one interrupt does not set the design.
        let time = |process: &mut Process<'_>| {
            process.time(0, calls, 2)?.into_iter().min_by_key(|block| block.block_ns).context("no block")
        };
        let (baseline, variant) = (time(baseline)?, time(variant)?);
        let both = (baseline.block_ns + variant.block_ns) as f64;
        if both >= BLOCK_NS.max(10.0 * tick_ns as f64) {
            let faster = baseline.calls_ns.min(variant.calls_ns).max(1) as f64;
            return Ok(Pace {
                both_ns: both / calls as f64,
                faster_ns: faster / calls as f64,
                reset_every: baseline.reset_every,
                tick_ns,
            });
        }
        calls *= 4;
    }
}

impl Launchers<'_> {
    /// A design whose pairs take about `pair_ns`.
    fn design(&self, pace: &Pace, pair_ns: f64) -> Design {
        let &Pace { both_ns, faster_ns, reset_every, tick_ns } = pace;
        let for_the_faster = (TICKS_IN_A_BLOCK * tick_ns as f64 / faster_ns).min(LONGEST_BLOCK_NS / both_ns);
        let calls = (BLOCK_NS / both_ns).max(for_the_faster).round().max(1.0);
        let blocks_per_turn = (TURN_NS / (both_ns * calls)).round().clamp(1.0, MOST_BLOCKS as f64);
        Design {
            calls: calls as u64,
            blocks_per_turn: blocks_per_turn as usize,
            // Even, so that each side goes first equally often.
            turns: 2 * (pair_ns / (both_ns * calls * blocks_per_turn) / 2.0).round().max(1.0) as usize,
            reset_every,
            tick_ns,
            ..plain_design(self.job)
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

/// A new process has page faults to take; later, a side only has to win its caches back.
/// A call that fills a turn by itself hardly notices that.
fn warm_up(design: Design, turn: usize) -> u64 {
    match (turn, calls_in_turn(design)) {
        (0, calls) => calls.div_ceil(8),
        (_, 1) => 0,
        (_, calls) => calls.div_ceil(100),
    }
}

fn calls_in_turn(design: Design) -> u64 {
    design.calls * design.blocks_per_turn as u64
}

fn take_turns(processes: &mut [Process<'_>; 2], design: Design, layout: usize) -> Result<Pair> {
    let mut times = [Vec::new(), Vec::new()];
    for (turn, leader) in leaders(design).into_iter().enumerate() {
        for side in [leader, 1 - leader] {
            let blocks = processes[side].time(warm_up(design, turn), design.calls, design.blocks_per_turn)?;
            times[side].extend(blocks.iter().map(|block| block.calls_ns));
        }
    }
    let [baseline_ns, variant_ns] = times;
    Ok(Pair { layout, baseline_ns, variant_ns })
}

pub struct KernelSampler<'a>(pub &'a Launchers<'a>);

impl KernelSampler<'_> {
    /// Whether short pairs tell what the `long_pairs` do. Long pairs are dear, so a doubt is worth as many again.
    fn is_steady(&self, [long, short]: [Design; 2], mut long_pairs: Vec<Pair>) -> Result<bool> {
        let (blocks, margin) = (short.turns * short.blocks_per_turn, self.0.job.rule.margin);
        if long == short || scouting::start_shows_whole(&long_pairs, blocks, margin, 0.3) {
            return Ok(true);
        }
        for layout in 0..LONG_PAIRS {
            long_pairs.push(self.sample(long, layout)?);
        }
        Ok(scouting::start_shows_whole(&long_pairs, blocks, margin, 0.05))
    }

    /// Runs a round that is never kept, since it chooses the design. It also counts events, and
    /// checks the outputs at each placement.
    fn scout(
        &self,
        [long, short]: [Design; 2],
        checked: &Checked<'_>,
        tallies: &mut Tallies,
    ) -> Result<Design> {
        let (mut round, started) = (Samples { design: long, pairs: Vec::new() }, Instant::now());
        for (index, layout) in round_of_layouts(long, 0).into_iter().enumerate() {
            let design = if index < LONG_PAIRS { long } else { short };
            let mut processes = self.0.start_pair(layout, 0, &mut rand::rng())?;
            round.pairs.push(take_turns(&mut processes, design, layout)?);
            checked.recheck(&mut processes)?;
            tallies.sample(|events| counters::per_call(&mut processes, events, calls_in_turn(design)))?;
        }
        let other_ns = nanoseconds_since(started).saturating_sub(round.measured_ns()) as f64;
        let is_steady = self.is_steady([long, short], round.pairs[..LONG_PAIRS].to_vec())?;
        let design = if is_steady { short } else { long };

        let turns_taken = LONG_PAIRS * long.turns + (long.round_size - LONG_PAIRS) * short.turns;
        let timed_ns =
            round.measured_ns() as f64 * (design.turns * design.round_size) as f64 / turns_taken as f64;
        let round_ns = timed_ns + other_ns;
        Ok(Design {
            rotation: scouting::best_rotation(&round),
            first_look: sequential::first_look(round_ns),
            ..design
        })
    }
}

impl Sampler for KernelSampler<'_> {
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        let check = Check::begin(self.0)?;
        let pace = pilot(&mut self.0.start_both()?, check.calls() - 1)?;
        let short_ns = (check.start_ns as f64).clamp(SHORT_PAIR_NS, LONG_PAIR_NS);
        let [long, short] = [LONG_PAIR_NS, short_ns].map(|pair_ns| self.0.design(&pace, pair_ns));
        let checked =
            check.finish((0..long.turns).map(|turn| warm_up(long, turn) + calls_in_turn(long)).sum())?;
        Ok((self.scout([long, short], &checked, tallies)?, checked.notes))
    }

    fn sample(&self, design: Design, layout: usize) -> Result<Pair> {
        take_turns(&mut self.0.start_pair(layout, design.rotation, &mut rand::rng())?, design, layout)
    }
}
