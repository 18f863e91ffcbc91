//! Compares a countdown with one of half its length, as a farm's job, and judges what comes back.

use std::sync::Arc;

use anyhow::Result;
use payoff_host::machine::Core;
use payoff_model::arch::Arch;
use payoff_model::artifact;
use payoff_model::build::Executables;
use payoff_model::event::DEFAULT_EVENTS;
use payoff_model::figures;
use payoff_model::finding::{Finding, Sides, Verdict};
use payoff_model::param::Point;
use payoff_model::plan::Options;
use payoff_model::program::{Script, Step};
use payoff_model::run::{Allowance, Budget, Launch, RunJob, RunOutcome, StoppingRule};
use payoff_model::target::Target;
use payoff_model::tolerance::Tolerance;
use tokio_util::sync::CancellationToken;

use super::countdown::{self, INSTRUCTIONS_PER_STEP};
use super::outcome::Outcome;
use crate::task::Task;
use crate::worker::host::Host;

/// The baseline's and the variant's. Starting a process is little beside them, even on a fast core.
const STEPS: [u32; 2] = [80_000_000, 40_000_000];
/// The speedup is 2, less what starting a process costs.
const PLAUSIBLE_SPEEDUPS: (f64, f64) = (1.8, 2.2);
/// Leaves room for interrupts, on a PMU that counts them.
const COUNTING_ERROR: f64 = 0.05;

fn bundle(arch: Arch, steps: u32) -> Result<(Executables, Vec<u8>)> {
    let executable = countdown::executable(arch, steps);
    let bundle = zstd::encode_all(&executable[..], 0)?;
    Ok((
        Executables { bundle: artifact::hash(&bundle), sizes: vec![executable.len()], placements: 1 },
        bundle,
    ))
}

pub async fn run(host: &Arc<Host>, arch: Arch, core: Core) -> Result<Finding> {
    let ((baseline, long), (variant, short)) = (bundle(arch, STEPS[0])?, bundle(arch, STEPS[1])?);
    let script = Script { name: "countdown".into(), steps: vec![Step::default()], ..Script::default() };
    let job = RunJob {
        target: Target::native(arch),
        params: Point::new(),
        baseline,
        variant,
        probed: None,
        launch: Launch::Program(script),
        tolerance: Tolerance::default(),
        timeout_seconds: 60.0,
        memory_mb: 64,
        events: DEFAULT_EVENTS.map(str::to_owned).into(),
        rule: StoppingRule { margin: Options::default().margin, precision: None, family: 1 },
        allowance: Allowance { ns: 20_000_000_000, budget: Budget::Fixed },
        earlier: None,
    };
    let task = Task::Run(Box::new(job), core);
    let answer = host.perform(task, vec![long, short], String::new(), CancellationToken::new()).await?;
    Ok(answer.document::<RunOutcome>()?.finding)
}

pub fn judge_speedup(finding: &Finding) -> Outcome {
    let Some((speedup, (low, high))) = finding.speedup.zip(finding.low.zip(finding.high)) else {
        return Outcome::Failed(format!("{}: {}", finding.verdict, finding.error()));
    };
    let words = format!(
        "half the work is {}, {} ({})",
        finding.verdict,
        figures::speedup(speedup),
        figures::interval(low, high)
    );
    let (least, most) = PLAUSIBLE_SPEEDUPS;
    if finding.verdict == Verdict::Faster && low <= most && high >= least {
        Outcome::Passed(words)
    } else {
        Outcome::Failed(format!("{words}, and should be twice as fast"))
    }
}

pub fn judge_instructions(counted: Sides) -> Outcome {
    let [long, short] = STEPS.map(|steps| f64::from(steps * INSTRUCTIONS_PER_STEP));
    let words =
        format!("{} and {} instructions, in loops of {long} and {short}", counted.baseline, counted.variant);
    let ratios = [counted.baseline / long, counted.variant / short];
    if ratios.iter().all(|ratio| (ratio - 1.0).abs() <= COUNTING_ERROR) {
        Outcome::Passed(words)
    } else {
        Outcome::Failed(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_missing_speedup_fails() {
        let fails = |verdict, low: f64, high: f64| {
            let speedup = Some(low.midpoint(high));
            judge_speedup(&Finding { speedup, low: Some(low), high: Some(high), ..Finding::bare(verdict) })
                .is_failure()
        };
        assert!(!fails(Verdict::Faster, 1.9, 2.0));
        assert!(fails(Verdict::Faster, 1.2, 1.3) && fails(Verdict::Faster, 2.5, 3.0));
        assert!(fails(Verdict::Inconclusive, 0.9, 4.0));
        assert!(judge_speedup(&Finding::bare(Verdict::Failed)).is_failure());
    }

    #[test]
    fn a_count_that_is_not_the_loops_fails() {
        let fails = |baseline, variant| judge_instructions(Sides { baseline, variant }).is_failure();
        assert_eq!([fails(160.1e6, 80.1e6), fails(160e6, 160e6), fails(80e6, 40e6)], [false, true, true]);
    }
}
