//! Compares two builds of a whole program. A call is one run of it, and every run is checked.

pub mod google;
mod launch;
mod text;

use std::path::Path;

use anyhow::Result;
use payoff_model::build::Failure;
use payoff_model::program::Script;
use payoff_model::run::{Difference, Finding, Verdict};
use payoff_model::sample::{Design, Pair};
use tempfile::TempDir;

use self::launch::{Entrant, Ran};
use self::text::{Mismatch, first_mismatch};
use super::counters::{self, Tallies};
use super::emulator::Emulator;
use super::measure::{Rivals, leaders, plain_design};
use super::profile::Profile;
use super::{Contest, count, perf};

/// A short program runs until both sides together have had this long.
const PAIR_NS: f64 = 40e6;
const MOST_TURNS: usize = 32;
/// Below this, starting a process is a large part of the time.
const SHORT_RUN_NS: f64 = 10e6;
/// An output that holds a time or an address may repeat by chance.
const BASELINE_REPEATS: usize = 4;
const TIMES_ITSELF: &str = "Google Benchmark chooses how often to run, so events have no count per iteration";

pub(super) struct Programs<'a> {
    contest: &'a Contest<'a>,
    script: &'a Script,
    /// QEMU's, when counting.
    plugin: Option<&'a Path>,
    scratch: TempDir,
    references: Vec<Option<Vec<u8>>>,
}

impl<'a> Programs<'a> {
    pub fn new(contest: &'a Contest<'a>, script: &'a Script) -> Result<Self> {
        let programs =
            Self { contest, script, plugin: None, scratch: tempfile::tempdir()?, references: Vec::new() };
        Ok(Self { references: programs.read_references()?, ..programs })
    }

    fn entrants(&self, layout: usize, rotation: usize) -> Result<[Entrant<'a>; 2]> {
        Ok([
            Entrant::new(&self.contest.baseline, layout)?,
            Entrant::new(&self.contest.variant, layout + rotation)?,
        ])
    }

    /// The first way in which a run departs from the references, or from `baseline` where there are none.
    fn fault(&self, ran: &Ran, baseline: &Ran) -> Option<(String, Option<Difference>)> {
        // A transcript's reference holds the status.
        let status = if self.script.transcript { baseline.status } else { self.script.exit_status.into() };
        if ran.status != status {
            return Some((format!("it exited with status {}, not {status}\n{}", ran.status, ran.log), None));
        }
        self.script.checks.iter().enumerate().find_map(|(output, check)| {
            let name =
                check.output.as_ref().map_or("its output".to_owned(), |file| file.display().to_string());
            let Some(actual) = &ran.outputs[output] else {
                return Some((format!("it did not write {name}"), None));
            };
            let expected = self.references[output].as_ref().or(baseline.outputs[output].as_ref())?;
            let Mismatch { line, expected, actual } = first_mismatch(expected, actual, check)?;
            let source =
                check.expected.as_ref().map_or("the baseline".to_owned(), |file| file.display().to_string());
            let message = format!("line {line} of {name} is {actual}, and {source} has {expected}");
            Some((message, Some(Difference { call: 0, output, index: line, expected, actual })))
        })
    }

    /// One run of each side, the `leader` first.
    fn turn(&self, entrants: &[Entrant<'_>; 2], leader: usize) -> Result<Result<[Ran; 2], Finding>> {
        let mut runs = [self.launch(&entrants[leader])?, self.launch(&entrants[1 - leader])?];
        runs.swap(0, leader);
        let vouch_for = |run: &Ran, preface: &str| match self.fault(run, &runs[0]) {
            Some((what, _)) => {
                let error = format!("{preface}: {}", what.trim_end());
                Err(Failure { error, reproduce: Some(self.reproducer(&entrants[0])?) }.into())
            }
            None => anyhow::Ok(()),
        };
        vouch_for(&runs[0], "the baseline fails its own check")?;
        let Some((what, difference)) = self.fault(&runs[1], &runs[0]) else { return Ok(Ok(runs)) };
        for layout in 0..BASELINE_REPEATS {
            let again = self.launch(&Entrant::new(&self.contest.baseline, layout)?)?;
            vouch_for(&again, "the baseline disagrees with itself, so nothing can be checked")?;
        }
        let [baseline, variant] = [self.reproducer(&entrants[0])?, self.reproducer(&entrants[1])?];
        Ok(Err(Finding {
            error: Some(what.trim_end().to_owned()),
            reproduce: Some(format!("diff <({baseline}) <({variant})")),
            difference,
            ..Finding::bare(Verdict::Wrong)
        }))
    }

    fn unchecked_note(&self) -> Option<String> {
        self.script.checks.is_empty().then(|| "only the exit status was checked".to_owned())
    }

    /// Every instruction from its start to its exit.
    pub fn count(self, emulator: &Emulator, plugin: &'a Path) -> Result<Finding> {
        let programs = Self { plugin: Some(plugin), ..self };
        let (job, entrants) = (programs.contest.job, programs.entrants(0, 0)?);
        let profile = |ran: &Ran| Profile::parse(&ran.counts, 1, &(0..0));
        let profiles = match programs.turn(&entrants, 0)? {
            Ok([baseline, variant]) => [profile(&baseline)?, profile(&variant)?],
            Err(wrong) => return Ok(wrong),
        };
        let [first, second] =
            [&profiles[0], &profile(&programs.launch(&entrants[0])?)?].map(Profile::instructions_per_call);
        anyhow::ensure!(
            (second / first - 1.0).abs() <= job.rule.margin / 10.0,
            Failure::new(format!(
                "the baseline executed {first} instructions and then {second}, so it has no exact count"
            ))
        );
        let mut finding = count::counted(job, &profiles);
        finding.notes.extend(programs.unchecked_note());
        Ok(Finding { emulator: Some(emulator.describe()), ..finding })
    }

    fn count_events(&self, entrant: &Entrant<'_>, events: &[String]) -> Result<Vec<perf::Reading>> {
        if self.script.google_benchmark {
            return Ok(vec![Err(TIMES_ITSELF.to_owned()); events.len()]);
        }
        let opened: Vec<_> =
            events.iter().map(|name| perf::open_for_children(name, entrant.side.core)).collect();
        if opened.iter().any(Result::is_ok) {
            self.launch(entrant)?;
        }
        Ok(opened.into_iter().map(|counter| counter?.take()).collect())
    }
}

impl Rivals for Programs<'_> {
    fn prepare(&self) -> Result<Result<(Design, Vec<String>), Finding>> {
        Ok(self.turn(&self.entrants(0, 0)?, 0)?.map(|[baseline, variant]| {
            let (mut design, mut notes) =
                (plain_design(self.contest.job), Vec::from_iter(self.unchecked_note()));
            if self.script.google_benchmark {
                // A block is in whole nanoseconds, so it stands for about as many iterations as were timed.
                design.calls = (google::TIMED_NS / baseline.ns.max(variant.ns)).ceil() as u64;
                return (design, notes);
            }
            design.turns =
                (2 * (PAIR_NS / (baseline.ns + variant.ns) / 2.0).ceil() as usize).clamp(2, MOST_TURNS);
            if baseline.ns < SHORT_RUN_NS {
                notes.push("it runs for under 10 ms, so starting it is much of its time".to_owned());
            }
            (design, notes)
        }))
    }

    fn sample(
        &self,
        design: Design,
        layout: usize,
        tallies: Option<&mut Tallies>,
    ) -> Result<Result<Pair, Finding>> {
        let entrants = self.entrants(layout, design.rotation)?;
        let mut pair = Pair { layout, baseline_ns: Vec::new(), variant_ns: Vec::new() };
        for leader in leaders(design) {
            let [baseline, variant] = match self.turn(&entrants, leader)? {
                Ok(runs) => runs.map(|ran| (ran.ns * design.calls as f64).round() as u64),
                Err(wrong) => return Ok(Err(wrong)),
            };
            pair.baseline_ns.push(baseline);
            pair.variant_ns.push(variant);
        }
        if let Some(tallies) = tallies {
            tallies.sample(|events| {
                counters::on_both_sides(events, |side, batch| self.count_events(&entrants[side], batch))
            })?;
        }
        Ok(Ok(pair))
    }
}
