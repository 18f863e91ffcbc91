//! Counts the instructions in a call, exactly, under QEMU. Time there means nothing and is never read.

use std::collections::HashMap;
use std::fs::{self, File};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSymbol};
use payoff_model::run::{Finding, Sides};
use payoff_stats::verdict;

use super::Contest;
use super::emulator::Emulator;
use super::process::{Process, Side};
use crate::cache::Cache;
use crate::command::{memory_file, read_back};

/// Calls may differ by their data, so the count is a mean over as many as fit in these two bounds.
const MOST_CALLS: u64 = 1024;
const MOST_INSTRUCTIONS: u64 = 2_000_000;

fn addresses(executable: &object::File<'_>, function: &str) -> Result<Range<u64>> {
    let symbol =
        executable.symbol_by_name(function).with_context(|| format!("the executable has no {function}"))?;
    Ok(symbol.address()..symbol.address() + symbol.size())
}

/// A process under the plugin.
struct Counted<'a> {
    process: Process<'a>,
    counts: File,
    /// The harness's loop around the calls. It counts, as it does in a measured time.
    calling_loop: Range<u64>,
}

impl<'a> Counted<'a> {
    fn start(side: &'a Side<'a>, plugin: &Path) -> Result<Self> {
        let bytes = fs::read(side.executables.path(0))?;
        let executable = object::File::parse(&*bytes)?;
        let counts = memory_file()?;
        // QEMU's options write a comma as two.
        let mut arguments = vec![
            format!("file={}", plugin.display().to_string().replace(',', ",,")),
            format!("out=/proc/{}/fd/{}", std::process::id(), counts.as_raw_fd()),
        ];
        for marker in ["start", "stop", "report"] {
            let Range { start, end } = addresses(&executable, &format!("payoff_marker_{marker}"))?;
            arguments.push(format!("{marker}={start:x},skip={start:x}-{end:x}"));
        }
        let Range { start, end } = addresses(&executable, "payoff_count_instructions")?;
        arguments.push(format!("skip={start:x}-{end:x}"));
        let process = side.start_with(&["-plugin".into(), arguments.join(",")], 0, 0)?;
        Ok(Self { process, counts, calling_loop: addresses(&executable, "payoff_repeat")? })
    }

    fn instructions_per_call(&mut self, calls: u64) -> Result<f64> {
        self.process.count_instructions(calls)?;
        // QEMU may translate an address more than once.
        let mut counts = HashMap::<u64, u64>::new();
        for line in String::from_utf8(read_back(&self.counts)?)?.lines() {
            let (address, count) = line.split_once(' ').context("a count is missing")?;
            *counts.entry(u64::from_str_radix(address, 16)?).or_default() += count.parse::<u64>()?;
        }
        // Entering and leaving the loop belongs to no call.
        counts.retain(|address, count| *count >= calls || !self.calling_loop.contains(address));
        let total: u64 = counts.values().sum();
        anyhow::ensure!(total > 0, "the QEMU plugin counted nothing");
        Ok(total as f64 / calls as f64)
    }
}

pub fn count(contest: &Contest<'_>, emulator: &Emulator, cache: &Cache) -> Result<Finding> {
    let notes = match contest.check()? {
        Ok(checked) => checked.notes,
        Err(wrong) => return Ok(wrong),
    };
    let plugin = emulator.plugin(cache)?;
    let mut sides = [Counted::start(&contest.baseline, &plugin)?, Counted::start(&contest.variant, &plugin)?];
    // The first call may initialise something, so it only sizes the count.
    let longest = sides[0].instructions_per_call(1)?.max(sides[1].instructions_per_call(1)?);
    let calls = (MOST_INSTRUCTIONS / longest as u64).clamp(1, MOST_CALLS);
    let (baseline, variant) =
        (sides[0].instructions_per_call(calls)?, sides[1].instructions_per_call(calls)?);
    if let Some(wrong) = contest.recheck(&mut sides.map(|side| side.process), 0)? {
        return Ok(wrong);
    }
    let finding = verdict::exact(Sides { baseline, variant }, contest.job.rule.margin);
    Ok(Finding { emulator: Some(emulator.describe()), notes, ..finding })
}
