//! Times two kernels' processes in short turns.

use std::cell::Cell;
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
const SHORT_PAIR_NS: f64 = 1_000_000.0;
/// The scouting round has a few long pairs, to show what only later calls do.
const LONG_PAIR_NS: f64 = 20_000_000.0;
/// How many long pairs are run, while a doubt lasts, and how often chance may keep that doubt alive.
const DOUBTS: [(usize, f64); 3] = [(2, 0.5), (4, 0.25), (8, 0.05)];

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
        let turn_ns = TURN_NS.min(pair_ns / 2.0);
        let blocks_per_turn = (turn_ns / (both_ns * calls)).round().clamp(1.0, MOST_BLOCKS as f64);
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
        (0, calls) => calls.div_ceil(4),
        (_, 1) => 0,
        (_, calls) => calls.div_ceil(100),
    }
}

fn calls_in_turn(design: Design) -> u64 {
    design.calls * design.blocks_per_turn as u64
}

fn calls_in_pair(design: Design) -> u64 {
    (0..design.turns).map(|turn| warm_up(design, turn) + calls_in_turn(design)).sum()
}

/// Takes the turns of each of the `designs`, one after another.
fn take_turns(processes: &mut [Process<'_>; 2], designs: &[Design], layout: usize) -> Result<Pair> {
    let mut times = [Vec::new(), Vec::new()];
    for &design in designs {
        for (turn, leader) in leaders(design).into_iter().enumerate() {
            for side in [leader, 1 - leader] {
                let blocks =
                    processes[side].time(warm_up(design, turn), design.calls, design.blocks_per_turn)?;
                times[side].extend(blocks.iter().map(|block| block.calls_ns));
            }
        }
    }
    Ok(Pair::new(layout, times))
}

fn blocks_in_pair(design: Design) -> usize {
    design.turns * design.blocks_per_turn
}

pub struct KernelSampler<'a> {
    launchers: &'a Launchers<'a>,
    /// The design with long pairs, while short ones are on trial.
    in_reserve: Cell<Option<Design>>,
}

impl<'a> KernelSampler<'a> {
    pub fn new(launchers: &'a Launchers<'a>) -> Self {
        Self { launchers, in_reserve: Cell::new(None) }
    }

    fn run_pair(&self, designs: &[Design], layout: usize) -> Result<Pair> {
        let mut processes = self.launchers.start_pair(layout, designs[0].rotation, &mut rand::rng())?;
        take_turns(&mut processes, designs, layout)
    }

    /// Whether the first of the `designs` tells what all of them do in a row. Long pairs are dear, so only a doubt
    /// is worth more of them.
    fn is_steady(&self, designs: &[Design], mut long_pairs: Vec<Pair>) -> Result<bool> {
        let (blocks, margin) = (blocks_in_pair(designs[0]), self.launchers.job.rule.margin);
        for (count, false_alarms) in DOUBTS {
            while long_pairs.len() < count {
                long_pairs.push(self.run_pair(designs, long_pairs.len())?);
            }
            if scouting::start_shows_whole(&long_pairs, blocks, margin, false_alarms) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs a round that is never kept, since it chooses among the `designs`: a short one and a long one, or one
    /// that is both. It also counts events, and checks the outputs at each placement.
    fn scout(&self, designs: &[Design], checked: &Checked<'_>, tallies: &mut Tallies) -> Result<Design> {
        let (short, long, long_pairs) = (designs[0], designs[designs.len() - 1], DOUBTS[0].0);
        let (mut round, started) = (Samples { design: short, pairs: Vec::new() }, Instant::now());
        for (index, layout) in round_of_layouts(short, 0).into_iter().enumerate() {
            let mut processes = self.launchers.start_pair(layout, 0, &mut rand::rng())?;
            let designs = if index < long_pairs { designs } else { &designs[..1] };
            round.pairs.push(take_turns(&mut processes, designs, layout)?);
            checked.recheck(&mut processes)?;
            tallies.sample(|events| counters::per_call(&mut processes, events, calls_in_turn(long)))?;
        }
        let other_ns = nanoseconds_since(started).saturating_sub(round.measured_ns()) as f64;
        let blocks: usize = round.pairs.iter().map(|pair| pair.baseline_ns.len()).sum();
        let block_ns = round.measured_ns() as f64 / blocks as f64;
        let [short, long] = [short, long].map(|design| Design {
            rotation: scouting::best_rotation(&round),
            first_look: sequential::first_look(
                other_ns + block_ns * (blocks_in_pair(design) * design.round_size) as f64,
            ),
            ..design
        });
        if short == long || !self.is_steady(designs, round.pairs[..long_pairs].to_vec())? {
            return Ok(long);
        }
        self.in_reserve.set(Some(long));
        Ok(short)
    }
}

impl Sampler for KernelSampler<'_> {
    fn prepare(&self, tallies: &mut Tallies) -> Result<(Design, Vec<Note>)> {
        let check = Check::begin(self.launchers)?;
        let pace = pilot(&mut self.launchers.start_both()?, check.calls() - 1)?;
        // The first start is a cold one, and later ones take about half as long.
        let short_ns = (check.start_ns as f64 / 2.0).clamp(SHORT_PAIR_NS, LONG_PAIR_NS);
        let mut designs =
            Vec::from([short_ns, LONG_PAIR_NS].map(|pair_ns| self.launchers.design(&pace, pair_ns)));
        designs.dedup();
        let checked = check.finish(designs.iter().copied().map(calls_in_pair).sum())?;
        Ok((self.scout(&designs, &checked, tallies)?, checked.notes))
    }

    fn sample(&self, design: Design, layout: usize) -> Result<Pair> {
        self.run_pair(&[design], layout)
    }

    fn reconsider(&self, samples: &Samples) -> Option<Design> {
        self.in_reserve
            .take()
            .filter(|_| !scouting::halves_agree(&samples.pairs, self.launchers.job.rule.margin))
    }
}
