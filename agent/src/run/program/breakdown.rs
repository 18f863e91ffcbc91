//! Finds where a program's cost lies. A measured program is sampled in runs of its own, after its verdict is in.

use std::collections::HashMap;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use payoff_model::finding::{Finding, Sides, Verdict};
use payoff_model::model_check::Band;
use payoff_model::run::{Allowance, RunOutcome};
use payoff_model::sample::{Design, Lane, Pairing};
use payoff_profile::{DOUBTED_CYCLES, Executable, Place, Precision, Symbols, Tally};

use super::launch::{ExecutableCopy, ProgramRunner};
use super::running::Ran;
use super::side_by_side::SideBySide;
use crate::run::execution::Execution;
use crate::run::measure::nanoseconds_since;
use crate::run::model::Cycles;
use crate::run::sampling::{self, Sampling, Spot, Subject};
use crate::run::wrong::WrongOutput;

/// Pairs come in rounds of this many, so that each placement is seen equally often.
const ROUND: usize = 4;
const MOST_ROUNDS: usize = 4;
/// A further round is run only if all fit in this time, or in the longer one if there is a change to explain.
const TIME_NS: f64 = 1e9;
const TIME_FOR_A_CHANGE_NS: f64 = 4e9;
/// A sampled round takes about this many times as long as a timed one.
const COST_OF_SAMPLING: f64 = 1.25;
/// Each switch between two sampled runs sets the timers anew, which is slow on a virtual machine.
const SHORTEST_SLICE_NS: u64 = 4_000_000;
/// Each tick is an interrupt, and a faster clock would change what it looks at.
const SHORTEST_PERIOD_NS: f64 = 100e3;
/// How many times a pair is run, each with half the samples of the last, before its losses are final.
const ATTEMPTS: i32 = 3;
/// Every machine has this clock, so rows are judged alike on all.
const CLOCK: &str = "task-clock";
/// A core with a PMU samples these too. Each comes with the most that it counts in a nanosecond.
const EVENTS: [(&str, f64); 2] = [("cycles", 4.0), ("branch-misses", 0.1)];
const NO_LISTING: &str = "no hot blocks: the builder has no llvm-objdump that reads this code";

fn values(finding: &Finding) -> Result<Sides> {
    let (baseline, variant) =
        finding.baseline_value.zip(finding.value).context("the program has no figure")?;
    Ok(Sides { baseline, variant })
}

fn pairs_wanted(verdict: Verdict, times: Sides, left: Allowance) -> usize {
    let wanted_ns = if verdict.is_change() { TIME_FOR_A_CHANGE_NS } else { TIME_NS };
    let time_ns = wanted_ns.min(left.for_explaining_ns() / COST_OF_SAMPLING);
    ((time_ns / (times.baseline + times.variant)) as usize / ROUND).clamp(1, MOST_ROUNDS) * ROUND
}

/// Where one side's samples lie in its first layout.
struct Translation<'a> {
    layout: Symbols,
    first: &'a Symbols,
}

impl Translation<'_> {
    fn places(&self, samples: HashMap<Spot, u64>, weight: u64) -> HashMap<Place, u64> {
        let mut places = HashMap::new();
        for (spot, count) in samples {
            let place = match spot {
                // No function lies at the last address.
                Spot::Executable(offset) => {
                    Place::Code(self.layout.address_in(self.first, offset).unwrap_or(u64::MAX))
                }
                Spot::Elsewhere(name) => Place::Elsewhere(name),
                Spot::Kernel => Place::System,
            };
            *places.entry(place).or_default() += count * weight;
        }
        places
    }
}

impl ProgramRunner<'_> {
    pub(super) fn run_pair(&self, copies: &[ExecutableCopy<'_>; 2], pairing: Pairing) -> Result<[Ran; 2]> {
        match pairing {
            Pairing::InTurn => self.turn(copies, usize::from(rand::random::<bool>())),
            Pairing::SideBySide { slice_ns, .. } => SideBySide { runner: self, lane: Lane::First }
                .run_checked(copies, Duration::from_nanos(slice_ns)),
        }
    }

    /// None if some of the clock's samples were lost.
    fn sample_pair(
        &self,
        copies: &[ExecutableCopy<'_>; 2],
        translations: &[Translation<'_>; 2],
        pairing: Pairing,
        period_ns: f64,
    ) -> Result<Option<[Tally; 2]>> {
        let core = self.launchers.baseline.core;
        let clock = Sampling::begin(CLOCK, period_ns as u64, core)
            .map_err(|why| anyhow!("it cannot be sampled: {why}"))?;
        let events = EVENTS.map(|(name, most_per_ns)| {
            let period = (period_ns * most_per_ns) as u64;
            Some((name, period, Sampling::begin(name, period, core).ok()?))
        });
        let runs = self.run_pair(copies, pairing)?;
        let subjects =
            [0, 1].map(|side| Subject { processes: &runs[side].processes, executable: &copies[side].file });
        let (Some(ticks), mut tallies) = (clock.finish(&subjects)?, <[Tally; 2]>::default()) else {
            return Ok(None);
        };
        for (side, ticks) in ticks.into_iter().enumerate() {
            // A tick that falls in the kernel is not reported, but its time is in the run's.
            let unreported =
                ((runs[side].ns / period_ns).round() as u64).saturating_sub(ticks.values().sum());
            tallies[side].cost = translations[side].places(ticks, 1);
            *tallies[side].cost.entry(Place::System).or_default() += unreported;
        }
        for (name, period, sampling) in events.into_iter().flatten() {
            // Some PMUs accept a period and never interrupt.
            let samples =
                sampling.finish(&subjects)?.filter(|sides| sides.iter().any(|side| !side.is_empty()));
            for (side, samples) in samples.into_iter().flatten().enumerate() {
                tallies[side].events.insert(name.to_owned(), translations[side].places(samples, period));
            }
        }
        Ok(Some(tallies))
    }

    fn sample_pairs(
        &self,
        executables: &[Executable<'_>; 2],
        design: Design,
        times: Sides,
        pairs: usize,
    ) -> Result<Vec<[Tally; 2]>> {
        let slower_ns = times.baseline.max(times.variant);
        let period_ns = (slower_ns / sampling::MOST_SAMPLES_OF_A_RUN)
            .max(SHORTEST_PERIOD_NS)
            .max(sampling::shortest_period_ns());
        let pairing = match design.pairing {
            Pairing::InTurn => Pairing::InTurn,
            Pairing::SideBySide { slice_ns, slowing_percent } => {
                Pairing::SideBySide { slice_ns: slice_ns.max(SHORTEST_SLICE_NS), slowing_percent }
            }
        };
        let pair = |layout| {
            let copies = self.copies(layout, design.rotation)?;
            let translation = |side: usize| {
                let layout =
                    Symbols::new(&fs::read(copies[side].side.executables.path(copies[side].layout))?)?;
                anyhow::Ok(Translation { layout, first: &executables[side].symbols })
            };
            let translations = [translation(0)?, translation(1)?];
            for attempt in 0..ATTEMPTS {
                // One period might keep step with a loop of the program in every run.
                let period_ns = (period_ns * 2f64.powi(attempt) * rand::random_range(1.0..1.1)).round();
                if let Some(tallies) = self.sample_pair(&copies, &translations, pairing, period_ns)? {
                    return Ok(tallies);
                }
            }
            bail!("Linux lost some of its samples")
        };
        (0..pairs).map(pair).collect()
    }

    /// The verdict stands if there can be no breakdown, unless a run for it showed the variant to be wrong.
    fn break_down(
        &self,
        finding: &mut Finding,
        tally: impl FnOnce(&[Executable<'_>; 2], Sides) -> Result<Vec<[Tally; 2]>>,
    ) -> Result<()> {
        let attempt = || {
            let sides = [&self.launchers.baseline, &self.launchers.variant];
            let [baseline, variant] = sides.map(|side| fs::read(side.executables.path(0)));
            let (baseline, variant, values) = (baseline?, variant?, values(finding)?);
            let executables = [Executable::new(&baseline)?, Executable::new(&variant)?];
            let breakdown = payoff_profile::break_down(&executables, &tally(&executables, values)?, values)?;
            anyhow::Ok((breakdown, executables.iter().all(Executable::has_listing)))
        };
        match attempt() {
            Ok((breakdown, has_listings)) => {
                finding.breakdown = Some(Box::new(breakdown));
                let note = NO_LISTING.into();
                finding.notes.extend((!has_listings && !finding.notes.contains(&note)).then_some(note));
            }
            Err(error) if error.is::<WrongOutput>() => return Err(error),
            Err(_) if finding.breakdown.is_some() => {}
            Err(error) => {
                let why = error.to_string();
                finding.notes.push(
                    format!("no functions or loops: {}", why.lines().next().unwrap_or_default()).into(),
                );
            }
        }
        Ok(())
    }

    pub(super) fn add_counted_breakdown(
        &self,
        finding: &mut Finding,
        executions: &[Execution; 2],
    ) -> Result<()> {
        let tally = |execution: &Execution| {
            let cost = execution.sites.iter().map(|(&address, site)| (Place::Code(address), site.count));
            Tally { cost: cost.collect(), ..Tally::default() }
        };
        self.break_down(finding, |_, _| Ok(vec![executions.each_ref().map(tally)]))?;
        payoff_profile::judge(finding, Precision::Exact, self.launchers.job.rule.margin);
        Ok(())
    }

    pub(super) fn add_modelled_breakdown(
        &self,
        finding: &mut Finding,
        cycles: &[Cycles; 2],
        band: Band,
    ) -> Result<()> {
        let whole = |(address, cycles): (u64, f64)| (Place::Code(address), cycles.round() as u64);
        let has_doubts = cycles.iter().any(|side| side.doubted_by_address().next().is_some());
        let tally = |cycles: &Cycles| {
            let doubted = (DOUBTED_CYCLES.to_owned(), cycles.doubted_by_address().map(whole).collect());
            Tally {
                cost: cycles.by_address.clone().into_iter().map(whole).collect(),
                events: has_doubts.then_some(doubted).into_iter().collect(),
            }
        };
        self.break_down(finding, |_, _| Ok(vec![cycles.each_ref().map(tally)]))?;
        payoff_profile::judge(finding, Precision::Modelled(band), self.launchers.job.rule.margin);
        Ok(())
    }

    /// The least that sampling takes, in timed rounds.
    pub(super) fn cost_of_breakdown(&self) -> f64 {
        if self.launchers.job.earlier.is_none() && !self.times_itself() { COST_OF_SAMPLING } else { 0.0 }
    }

    /// A comparison that is granted more time keeps its earlier ticks, unless a change that it then shows needs more.
    pub(super) fn add_sampled_breakdown(&self, outcome: &mut RunOutcome, left: Allowance) -> Result<()> {
        let (job, started) = (self.launchers.job, Instant::now());
        // Google Benchmark runs for as long however fast the code is.
        let Some(samples) = outcome.samples.as_ref().filter(|_| !self.times_itself()) else { return Ok(()) };
        let finding = &mut outcome.finding;
        let (verdict, earlier) = (finding.verdict, job.earlier.as_ref().map(|earlier| &earlier.finding));
        finding.breakdown = earlier.and_then(|earlier| earlier.breakdown.clone());
        let needs_more = |earlier: &Finding| {
            let kept = earlier.breakdown.as_ref().zip(values(earlier).ok());
            kept.is_some_and(|(kept, times)| {
                verdict != earlier.verdict
                    && kept.changed_code.ticks.len() < pairs_wanted(verdict, times, left)
            })
        };
        if earlier.is_none_or(needs_more) {
            self.break_down(finding, |executables, times| {
                self.sample_pairs(executables, samples.design, times, pairs_wanted(verdict, times, left))
            })?;
        }
        payoff_profile::judge(finding, Precision::Sampled, job.rule.margin);
        if let Some(effort) = &mut finding.effort {
            effort.add_explaining(nanoseconds_since(started));
        }
        Ok(())
    }
}
