//! What a verdict on a program should be and how soon it should come, and the cells that say how often it did.

use anyhow::{Context, Result};
use payoff_model::figures;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::machine::Tally;

use crate::sweep::Sweep;

pub struct Goal {
    pub name: &'static str,
    /// How much more CPU time the variant takes.
    pub percent: u32,
    budget_seconds: f64,
    is_right: fn(&Finding) -> bool,
}

pub const GOALS: [Goal; 2] = [
    Goal {
        name: "3% found",
        percent: 3,
        budget_seconds: 10.0,
        is_right: |found| found.verdict == Verdict::Slower,
    },
    Goal {
        name: "no change shown",
        percent: 0,
        budget_seconds: 20.0,
        is_right: |found| found.low >= Some(1.0 / 1.01) && found.high <= Some(1.01),
    },
];

/// The headings of [`Goal::own_cells`].
pub const OWN_HEADINGS: &str = "a run | payoff | false | interval | time | with the breakdown";

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn run_seconds(finding: &Finding) -> f64 {
    finding.baseline_value.unwrap_or_default() / 1e9
}

pub fn seconds(finding: &Finding) -> f64 {
    finding.effort.map_or(0.0, |effort| effort.machine_ns as f64 / 1e9)
}

fn seconds_to_verdict(finding: &Finding) -> f64 {
    seconds(finding) - finding.effort.map_or(0.0, |effort| effort.explaining_ns as f64 / 1e9)
}

fn width(finding: &Finding) -> Option<f64> {
    Some(100.0 * ((finding.high? / finding.low?).sqrt() - 1.0))
}

pub fn describe(finding: &Finding) -> Result<String> {
    let (low, high) = finding.low.zip(finding.high).context("no interval")?;
    Ok(figures::interval(low, high))
}

impl Goal {
    fn is_met_by(&self, finding: &Finding) -> bool {
        (self.is_right)(finding) && seconds_to_verdict(finding) <= self.budget_seconds
    }

    pub fn trial(&self, program: &str, sweep: &Sweep<'_>) -> Result<Finding> {
        let (finding, pairing) = sweep.run(&["--budget", &format!("{}s", self.budget_seconds)])?;
        eprintln!(
            "{}, {}: {program} is {} in {:.1} s, from {} pairs of {:.2} s runs, {pairing:?}",
            self.name,
            if self.is_met_by(&finding) { "met" } else { "missed" },
            describe(&finding)?,
            seconds_to_verdict(&finding),
            finding.effort.map_or(0, |effort| effort.pairs),
            run_seconds(&finding)
        );
        Ok(finding)
    }

    /// The trials that met it, the false verdicts, and the median interval.
    pub fn cells(&self, findings: &[Finding]) -> String {
        let met: Tally = findings.iter().map(|each| self.is_met_by(each)).collect();
        let alarms = findings.iter().filter(|each| each.verdict.is_change());
        let wrong = alarms.filter(|each| !(self.is_right)(each)).count();
        let speedup = median(findings.iter().filter_map(|each| each.speedup).collect());
        let width = median(findings.iter().filter_map(width).collect());
        format!("{met} | {wrong} | {speedup:.3} ±{width:.1}%")
    }

    /// Payoff's own findings also say how long they took.
    pub fn own_cells(&self, findings: &[Finding]) -> String {
        let [to_verdict, in_all] = [seconds_to_verdict, seconds].map(|time| {
            let longest = findings.iter().map(time).fold(0.0, f64::max);
            format!("{:.1} s, at most {longest:.1}", median(findings.iter().map(time).collect()))
        });
        let run = median(findings.iter().map(run_seconds).collect());
        format!("{run:.2} s | {} | {to_verdict} | {in_all}", self.cells(findings))
    }
}
