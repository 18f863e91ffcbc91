//! What the QEMU plugin saw in some calls.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

pub struct Site {
    pub count: u64,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Execution {
    pub calls: u64,
    pub sites: BTreeMap<u64, Site>,
    /// The instructions that ran between the calls, such as a reset's.
    pub uncounted: u64,
}

fn hex(word: Option<&str>) -> Result<u64> {
    Ok(u64::from_str_radix(word.context("the QEMU plugin's report is cut short")?, 16)?)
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
        self.uncounted += more.uncounted;
        for (address, Site { count, bytes }) in more.sites {
            self.sites.entry(address).or_insert(Site { count: 0, bytes }).count += count;
        }
        self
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
