//! What the QEMU plugin saw in some calls.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

pub struct Site {
    pub count: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub address: u64,
    /// The LMUL and SEW fields of the RISC-V vector type in force, if it is known.
    pub vtype: Option<u8>,
}

#[derive(Default)]
pub struct Execution {
    pub calls: u64,
    pub sites: BTreeMap<u64, Site>,
    /// The laps of each closed path, if the plugin was asked for them. They add up to the sites' counts.
    pub paths: BTreeMap<Vec<Step>, u64>,
    /// With the paths: the branches that a plain predictor got wrong.
    pub surprises: u64,
    /// The instructions that ran between the calls, such as a reset's.
    pub uncounted: u64,
}

fn hex(word: Option<&str>) -> Result<u64> {
    Ok(u64::from_str_radix(word.context("the QEMU plugin's report is cut short")?, 16)?)
}

fn step(word: &str) -> Result<Step> {
    let mut parts = word.split(':');
    let address = hex(parts.next())?;
    Ok(Step { address, vtype: parts.next().map(|vtype| u8::from_str_radix(vtype, 16)).transpose()? })
}

/// Why the plugin gave up and ended the process, if it did.
pub fn refusal(report: &str) -> Option<&str> {
    report.strip_prefix("refusal ").map(str::trim_end)
}

impl Execution {
    /// `calling_loop` is the harness's loop around the calls. It counts, as it does in a measured time.
    pub fn parse(report: &str, calls: u64, calling_loop: &Range<u64>) -> Result<Self> {
        let mut execution = Self { calls, ..Self::default() };
        for line in report.lines() {
            let mut words = line.split(' ');
            match (words.next(), hex(words.next())?) {
                (Some("site"), address) => {
                    let count = hex(words.next())?;
                    let bytes = words.map(|byte| u8::from_str_radix(byte, 16)).collect::<Result<_, _>>()?;
                    // Entering and leaving the loop belongs to no call.
                    if count >= calls || !calling_loop.contains(&address) {
                        execution.sites.entry(address).or_insert(Site { count: 0, bytes }).count += count;
                    }
                }
                (Some("path"), laps) => execution.add_path(words.map(step).collect::<Result<_>>()?, laps),
                (Some("surprises"), count) => execution.surprises = count,
                (Some("uncounted"), count) => execution.uncounted = count,
                (Some("last"), _) => {}
                _ => bail!("the QEMU plugin's report is garbled"),
            }
        }
        ensure!(!execution.sites.is_empty(), "the QEMU plugin counted nothing");
        Ok(execution)
    }

    /// These calls and `more`, together.
    pub fn and(mut self, more: Self) -> Self {
        self.calls += more.calls;
        self.surprises += more.surprises;
        self.uncounted += more.uncounted;
        for (address, Site { count, bytes }) in more.sites {
            self.sites.entry(address).or_insert(Site { count: 0, bytes }).count += count;
        }
        for (steps, laps) in more.paths {
            *self.paths.entry(steps).or_default() += laps;
        }
        self
    }

    fn add_path(&mut self, mut steps: Vec<Step>, laps: u64) {
        steps.retain(|step| self.sites.contains_key(&step.address));
        // A loop is the same wherever it was entered.
        if let Some(first) = (0..steps.len()).min_by_key(|&index| steps[index]) {
            steps.rotate_left(first);
            *self.paths.entry(steps).or_default() += laps;
        }
    }

    /// The executions, per call, of the instructions that `counts` accepts.
    pub fn per_call(&self, counts: impl Fn(&Site) -> bool) -> f64 {
        let total: u64 = self.sites.values().filter(|site| counts(site)).map(|site| site.count).sum();
        total as f64 / self.calls as f64
    }

    pub fn instructions_per_call(&self) -> f64 {
        self.per_call(|_| true)
    }
}
