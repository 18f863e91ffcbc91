//! Times two kernels' processes in short turns.

use anyhow::{Context, Result};
use payoff_model::note::Note;
use payoff_model::sample::{Design, Pair};
use rand::Rng;

use super::check::{Check, Checked};
use super::counters::{self, Tallies};
use super::launchers::Launchers;
use super::measure::{Sampler, leaders, plain_design};
use super::process::{MOST_BLOCKS, Process};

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

/// What one call costs, on both sides together with their resets, and on the faster side without.
struct Pace {
    both_ns: f64,
    faster_ns: f64,
    reset_every: u64,
}

/// Times blocks of growing length.
fn pilot([baseline, variant]: &mut [Process<'_>; 2], warm_up: u64) -> Result<Pace> {
    baseline.call(warm_up)?;
    variant.call(warm_up)?;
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
            return Ok(Pace {
                both_ns: both / calls as f64,
                faster_ns: faster / calls as f64,
                reset_every: baseline.reset_every,
            });
        }
        calls *= 4;
    }
}

impl Launchers<'_> {
    fn design(&self, Pace { both_ns: both, faster_ns, reset_every }: Pace, start_ns: f64) -> Design {
        let for_the_faster = (SHORTEST_BLOCK_NS / faster_ns).min(LONGEST_BLOCK_NS / both);
        let calls = (BLOCK_NS / both).max(for_the_faster).round().max(1.0);
        let blocks_per_turn = (TURN_NS / (both * calls)).round().clamp(1.0, MOST_BLOCKS as f64);
        let pair_ns = (AMORTISATION * start_ns).clamp(SHORTEST_PAIR_NS, LONGEST_PAIR_NS);
        Design {
            calls: calls as u64,
            blocks_per_turn: blocks_per_turn as usize,
            // Even, so that each side goes first equally often.
            turns: 2 * (pair_ns / (both * calls * blocks_per_turn) / 2.0).ceil() as usize,
            reset_every,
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

pub struct KernelSampler<'a> {
    launchers: &'a Launchers<'a>,
    /// None in a job that adds rounds to an earlier job's.
    checked: Option<Checked<'a>>,
}

impl<'a> KernelSampler<'a> {
    pub fn new(launchers: &'a Launchers<'a>) -> Self {
        Self { launchers, checked: None }
    }
}

impl Sampler for KernelSampler<'_> {
    fn prepare(&mut self) -> Result<(Design, Vec<Note>)> {
        let check = Check::begin(self.launchers)?;
        let pace = pilot(&mut self.launchers.start_both()?, check.calls() - 1)?;
        let design = self.launchers.design(pace, check.start_ns as f64);
        let calls = (0..design.turns).map(|turn| warm_up(design, turn) + calls_in_turn(design)).sum();
        Ok((design, self.checked.insert(check.finish(calls)?).notes.clone()))
    }

    fn sample(&self, design: Design, layout: usize, tallies: Option<&mut Tallies>) -> Result<Pair> {
        let random = &mut rand::rng();
        let mut processes = self.launchers.start_pair(layout, design.rotation, random)?;
        let pair = take_turns(&mut processes, design, layout)?;
        if let Some(tallies) = tallies {
            self.checked.iter().try_for_each(|checked| checked.recheck(&mut processes))?;
            tallies.sample(|events| counters::per_call(&mut processes, events, calls_in_turn(design)))?;
        }
        Ok(pair)
    }
}
