//! Compares each loop that the plugin rewrote, in runs of the probed builds, after the program's verdict is in.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use payoff_model::breakdown::Cost;
use payoff_model::finding::{Finding, Sides};
use payoff_model::rewritten::{LeftOut, Obstacle, ProbedBuilds, Rewritten, RewrittenLoop, Site, Sum};
use payoff_model::run::{Launch, RunOutcome};
use payoff_model::sample::Pairing;
use payoff_stats::probes::{self, Probing, Timings};

use super::launch::{Clock, ProgramRunner};
use super::loop_costs::{Account, LoopCosts};
use crate::run::launcher::Launcher;
use crate::run::launchers::Launchers;
use crate::run::measure::nanoseconds_since;
use crate::run::{RunResources, clock};

/// Pairs come in rounds of this many, so that each placement is seen equally often.
const ROUND: usize = 4;
const FEWEST_ROUNDS: u32 = 3;
const MOST_ROUNDS: u32 = 8;
/// A further round is run only if it fits in this time.
const TIME: Duration = Duration::from_secs(4);
/// By how much the sides may differ in how often they come to a loop, as those of a program that hashes addresses do.
const MOST_UNEVENNESS: f64 = 0.002;

/// A loop that both sides ran alike, with its accounts in each pair of runs.
struct Comparable<'a> {
    site: &'a Site,
    pairs: Vec<[Account; 2]>,
}

impl Comparable<'_> {
    fn mean(&self, side: usize, figure: fn(&Account) -> u64) -> f64 {
        self.pairs.iter().map(|pair| figure(&pair[side])).sum::<u64>() as f64 / self.pairs.len() as f64
    }

    fn obstacle(&self) -> Option<Obstacle> {
        let differs = |figure| {
            let [baseline, variant] = [0, 1].map(|side| self.mean(side, figure));
            (baseline - variant).abs() > MOST_UNEVENNESS * baseline
        };
        if self.pairs.iter().flatten().any(|run| run.entries != run.exits) {
            Some(Obstacle::Escaped)
        } else {
            (differs(|run| run.entries) || differs(|run| run.spans)).then_some(Obstacle::Uneven)
        }
    }

    fn timings(&self) -> Timings {
        let pairs_ns = self.pairs.iter().map(|pair| pair.map(|run| run.cost)).collect();
        Timings { pairs_ns, spans: self.mean(0, |run| run.spans) }
    }
}

/// `judge` gives the cost of each loop that can be compared, and their sum.
fn compare(
    builds: &ProbedBuilds,
    runs: &[[LoopCosts; 2]],
    judge: impl FnOnce(&[Comparable<'_>]) -> (Vec<Cost>, Sum),
) -> Result<Rewritten> {
    let unmatched = |site: &Site| LeftOut { site: site.clone(), why: Obstacle::Unmatched };
    let (mut left_out, mut never_ran, mut compared) =
        (Vec::from_iter(builds.unmatched.iter().map(unmatched)), 0, Vec::new());
    for site in &builds.sites {
        let number = site.number().with_context(|| format!("`{}` is no loop's id", site.id))?;
        let each = Comparable {
            site,
            pairs: runs.iter().map(|pair| pair.each_ref().map(|run| run.of(number))).collect(),
        };
        match each.obstacle() {
            Some(why) => left_out.push(LeftOut { site: site.clone(), why }),
            None if each.pairs.iter().flatten().all(|run| run.entries == 0) => never_ran += 1,
            None => compared.push(each),
        }
    }
    let (costs, sum) = judge(&compared);
    let row = |(each, cost): (&Comparable<'_>, Cost)| RewrittenLoop {
        site: each.site.clone(),
        entries: each.mean(0, |run| run.entries).ceil() as u64,
        cost,
    };
    let mut loops = Vec::from_iter(compared.iter().zip(costs).map(row));
    loops.sort_by(|a, b| b.cost.change().abs().total_cmp(&a.cost.change().abs()));
    Ok(Rewritten { loops, sum, never_ran, left_out })
}

impl ProgramRunner<'_> {
    fn time_loops(&self, builds: &ProbedBuilds, pairing: Pairing, program_ns: f64) -> Result<Rewritten> {
        let (started, mut runs) = (Instant::now(), Vec::new());
        for round in 0..MOST_ROUNDS {
            if round >= FEWEST_ROUNDS && started.elapsed() / round * (round + 1) > TIME {
                break;
            }
            for _ in 0..ROUND {
                let [baseline, variant] = self.run_pair(&self.copies(runs.len(), 0)?, pairing)?;
                runs.push([
                    LoopCosts::of_table(&baseline.loop_times)?,
                    LoopCosts::of_table(&variant.loop_times)?,
                ]);
            }
        }
        let mut empties = Vec::from_iter(runs.iter().flatten().map(LoopCosts::empty_ns));
        empties.sort_by(f64::total_cmp);
        let (empty_ns, margin) = (empties[empties.len() / 2], self.launchers.job.rule.margin);
        let probing = Probing { empty_ns, tick_ns: clock::tick_ns() as f64, program_ns, margin };
        compare(builds, &runs, |loops| {
            let timings = Vec::from_iter(loops.iter().map(Comparable::timings));
            let costs = timings.iter().map(|each| probing.judge(each, loops.len())).collect();
            (costs, probing.sum(&Vec::from_iter(&timings)))
        })
    }

    fn count_loops(&self, builds: &ProbedBuilds, whole: f64) -> Result<Rewritten> {
        let [baseline, variant] = self.turn(&self.copies(0, 0)?, 0)?;
        let runs = [[LoopCosts::of_counts(&baseline.counts)?, LoopCosts::of_counts(&variant.counts)?]];
        compare(builds, &runs, |loops| {
            let exact = |each: &Comparable<'_>| {
                let [baseline, variant] = each.pairs[0].map(|run| run.cost as f64);
                probes::exact(Sides { baseline, variant }, whole, self.launchers.job.rule.margin)
            };
            let costs = Vec::from_iter(loops.iter().map(exact));
            let change = costs.iter().map(Cost::change).sum::<f64>() / whole + 0.0;
            (costs, Sum { change, least: change, most: change })
        })
    }
}

fn obtain(
    plain: &Launchers<'_>,
    builds: &ProbedBuilds,
    resources: &RunResources<'_>,
    outcome: &RunOutcome,
    whole: f64,
) -> Result<Rewritten> {
    let (Launch::Program(script), Some([baseline, variant])) = (&plain.job.launch, resources.probed) else {
        bail!("the job came without its probed programs");
    };
    let probed = Launchers {
        job: plain.job,
        baseline: Launcher { executables: baseline, ..plain.baseline },
        variant: Launcher { executables: variant, ..plain.variant },
    };
    if let Some(samples) = &outcome.samples {
        let pairing = samples.design.pairing;
        return resources
            .core
            .run(|| ProgramRunner::new(&probed, script, Clock::CpuTime)?.time_loops(builds, pairing, whole));
    }
    let plugin = resources.qemu_plugin.context("QEMU's plugin is missing")?;
    ProgramRunner::new(&probed, script, Clock::QemuPlugin(plugin))?.count_loops(builds, whole)
}

/// Whatever goes wrong in these runs may be the probes' doing, so the verdict stands, and a note says what it was.
pub fn add_rewritten(outcome: &mut RunOutcome, plain: &Launchers<'_>, resources: &RunResources<'_>) {
    let (job, started) = (plain.job, Instant::now());
    let Some((builds, whole)) = job.probed.as_ref().zip(outcome.finding.baseline_value) else { return };
    if let Some(RunOutcome { finding: Finding { rewritten: Some(earlier), .. }, .. }) = &job.earlier {
        outcome.finding.rewritten = Some(earlier.clone());
        return;
    }
    let obtained = obtain(plain, builds, resources, outcome, whole);
    let finding = &mut outcome.finding;
    match obtained {
        Ok(rewritten) => finding.rewritten = Some(Box::new(rewritten)),
        Err(error) => {
            let why = error.to_string();
            let why = why.lines().next().unwrap_or_default();
            let note = format!("its rewritten loops were not compared: with probes, {why}").into();
            finding.notes.extend((!finding.notes.contains(&note)).then_some(note));
        }
    }
    if let Some(effort) = &mut finding.effort {
        effort.add_explaining(nanoseconds_since(started));
    }
}
