//! `payoff-agent --self-test`: tries what measuring rests on, and prints what a bug report needs.
//!
//! It needs no coordinator and no compiler, so it runs on a bare board.

mod comparison;
mod countdown;
mod outcome;

use std::fs;
use std::sync::Arc;

use anyhow::Result;
use nix::unistd::Uid;
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_host::machine::{self, Core};
use payoff_model::figures;
use payoff_model::finding::Finding;
use payoff_model::machine::Machine;

use self::outcome::Outcome;
use crate::run::{clock, perf};
use crate::sandbox::Sandbox;
use crate::worker::host::{Host, Isolation};

/// A timed block needs a thousand ticks, and may last 4 ms.
const COARSEST_TICK_NS: u64 = 4000;

fn or_none(text: Option<impl ToString>) -> String {
    text.map_or("none".to_owned(), |text| text.to_string().trim().to_owned())
}

fn setting(path: &str) -> String {
    or_none(fs::read_to_string(path).ok())
}

fn system_facts() -> [String; 2] {
    let release = setting("/etc/os-release");
    let system = or_none(release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME=")));
    let user = if Uid::effective().is_root() { "root" } else { "an ordinary user" };
    let bubblewrap = or_none(Tool::new("bwrap").arg("--version").stdout_text().ok());
    [
        format!("payoff-agent {} on {}, as {user}", env!("CARGO_PKG_VERSION"), system.trim_matches('"')),
        format!(
            "Linux {}; perf_event_paranoid {}; bwrap: {bubblewrap}",
            setting("/proc/sys/kernel/osrelease"),
            setting("/proc/sys/kernel/perf_event_paranoid")
        ),
    ]
}

fn core_facts(core: Core, machine: &Machine) -> Result<Vec<String>> {
    let mut lines = vec![
        format!("\ncore {}: {} {}", core.cpu, machine.arch, machine.core),
        format!("  board: {}", or_none(machine.board.as_ref())),
        format!("  governor: {}", or_none(machine.governor.as_ref())),
        format!("  vector bits: {}", or_none(machine.vector_bits)),
        format!("  extensions for `native`: {}", machine.extensions().join(" ")),
        "  /proc/cpuinfo:".to_owned(),
    ];
    lines.extend(machine::cpuinfo_of(core)?.lines().map(|line| format!("    {line}")));
    Ok(lines)
}

fn identity(machine: &Machine) -> Outcome {
    match &machine.llvm_name {
        Some(name) => Outcome::Passed(name.clone()),
        None => Outcome::Lacks("payoff knows no LLVM name for this core, so `native` gets no tuning".into()),
    }
}

fn hardware(core: Core, is_declared_emulated: bool) -> Result<Outcome> {
    let emulated = |why: String| Outcome::Lacks(format!("an emulator measures no time: {why}"));
    Ok(match machine::emulation(core)? {
        _ if is_declared_emulated => emulated("--emulated says that this is one".into()),
        Some(sign) => emulated(format!("{sign}; to mend that: {}", sign.mend())),
        None => Outcome::Passed("no sign of an emulator".into()),
    })
}

fn clock(core: Core) -> Result<Outcome> {
    let tick_ns = core.run(|| Ok(clock::tick_ns()))?;
    let source = setting("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    let words = format!("{source}, in steps of at most {}", figures::duration(tick_ns as f64));
    Ok(if tick_ns <= COARSEST_TICK_NS {
        Outcome::Passed(words)
    } else {
        Outcome::Failed(format!("{words}, which is too coarse to time a short kernel"))
    })
}

/// Each event that is missing, or counts the kernel too, gets a line after the first.
fn counters(finding: &Finding, core: Core) -> Vec<Outcome> {
    let Some(&instructions) = finding.counters.get("instructions") else {
        if let Err(refusal) = perf::try_out("instructions", core) {
            return vec![Outcome::Lacks(format!("{refusal}; to mend that: {}", refusal.mend()))];
        }
        let why = finding.missing_counters.get("instructions").map_or("it did not run", |why| why);
        return vec![Outcome::Failed(format!("they work, but not in the job: {why}"))];
    };
    let missing = finding.missing_counters.iter().map(|(event, why)| format!("{event}: {why}"));
    let lacks = missing.chain(perf::kernel_note(finding.counters.keys().map(String::as_str), core));
    [comparison::judge_instructions(instructions)].into_iter().chain(lacks.map(Outcome::Lacks)).collect()
}

async fn try_core(
    host: &Arc<Host>,
    core: Core,
    machine: &Machine,
    is_declared_emulated: bool,
) -> Result<Vec<(&'static str, Outcome)>> {
    let mut outcomes = vec![
        ("core", identity(machine)),
        ("hardware", hardware(core, is_declared_emulated)?),
        ("clock", clock(core)?),
    ];
    let compared = match comparison::run(host, machine.arch, core).await {
        Ok(finding) => {
            outcomes.extend(counters(&finding, core).into_iter().map(|outcome| ("counters", outcome)));
            if finding.speedup.is_some() && (machine.emulated || is_declared_emulated) {
                Outcome::Passed("both sides ran; an emulator's times are not judged".into())
            } else {
                comparison::judge_speedup(&finding)
            }
        }
        Err(error) => Outcome::Failed(format!("{error:#}")),
    };
    outcomes.push(("comparison", compared));
    Ok(outcomes)
}

/// Whether nothing failed. Without a sandbox it goes on, since the only code that it runs is its own.
pub async fn run(
    sandbox: Result<Option<Sandbox>>,
    cores: &[Core],
    is_declared_emulated: bool,
    show: &dyn Fn(&str),
) -> Result<bool> {
    show(&system_facts().join("\n"));
    let entered = match &sandbox {
        Ok(Some(_)) => Outcome::Passed("entered, and the comparison runs in it".into()),
        Ok(None) => Outcome::Lacks("not tried, because of --no-sandbox".into()),
        Err(error) => Outcome::Failed(format!("{error:#}")),
    };
    show(&entered.line("sandbox"));
    let scratch = tempfile::tempdir()?;
    let cache = Cache::open(scratch.path())?;
    let host = Host::new(cache.clone(), Isolation::of_a_farm(sandbox.unwrap_or(None), &cache), None);
    let mut failed = entered.is_failure();
    for &core in cores {
        let machine = machine::describe(core)?;
        show(&core_facts(core, &machine)?.join("\n"));
        for (subject, outcome) in try_core(&host, core, &machine, is_declared_emulated).await? {
            show(&outcome.line(subject));
            failed |= outcome.is_failure();
        }
    }
    Ok(!failed)
}
