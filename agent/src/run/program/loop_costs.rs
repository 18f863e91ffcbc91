//! Reads what one run's probes recorded: the table of `passes/runtime/clock.c`, or the lines of `qemu-plugin/loops.c`.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

/// The table's place, from a run's working folder.
pub const TABLE: &str = "../payoff-loops";
/// The runtime times a loop with nothing in it under this number.
const EMPTY_LOOP: u32 = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Account {
    pub entries: u64,
    pub exits: u64,
    /// The stretches from one probe to the next that make up its cost.
    pub spans: u64,
    /// Nanoseconds or instructions.
    pub cost: u64,
}

/// By each loop's number.
#[derive(Default)]
pub struct LoopCosts(HashMap<u32, Account>);

impl LoopCosts {
    pub fn of_table(table: &[u8]) -> Result<Self> {
        let words = Vec::from_iter(table.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
        let (&[ticks, ns], slots) = words.split_first_chunk().context("the program left no times")?;
        ensure!(ticks > 0, "the program's clock stands still");
        let account = |&[key, entries, exits, spans, own_ticks]: &[u64; 5]| {
            let cost = (own_ticks as f64 * ns as f64 / ticks as f64).round() as u64;
            Some((key.checked_sub(1)? as u32, Account { entries, exits, spans, cost }))
        };
        Ok(Self(slots.as_chunks().0.iter().filter_map(account).collect()))
    }

    /// Each of a run's processes adds its own lines.
    pub fn of_counts(report: &str) -> Result<Self> {
        let mut costs = Self::default();
        for line in report.lines().filter_map(|line| line.strip_prefix("loop ")) {
            let words = line.split(' ').map(|word| u64::from_str_radix(word, 16).ok());
            let words = words.collect::<Option<Vec<_>>>().and_then(|words| words.try_into().ok());
            let [number, entries, exits, spans, cost]: [u64; 5] =
                words.context("the QEMU plugin's report is garbled")?;
            let sum = costs.0.entry(number as u32).or_default();
            *sum = Account {
                entries: sum.entries + entries,
                exits: sum.exits + exits,
                spans: sum.spans + spans,
                cost: sum.cost + cost,
            };
        }
        Ok(costs)
    }

    /// All zero for a loop that never ran.
    pub fn of(&self, number: u32) -> Account {
        self.0.get(&number).copied().unwrap_or_default()
    }

    /// The time of a span with nothing in it.
    pub fn empty_ns(&self) -> f64 {
        let empty = self.of(EMPTY_LOOP);
        empty.cost as f64 / empty.spans.max(1) as f64
    }
}
