//! Chooses the stretches of a run that QEMU's plugin writes down.

use std::fs::File;

use anyhow::Result;
use payoff_host::command::{memory_file, path_for_children};

/// How a core issues instructions.
#[derive(Clone, Copy)]
pub enum Order {
    InOrder,
    OutOfOrder,
}

#[derive(Clone, Copy)]
pub enum Stretches {
    /// Its calls are timed warm, so the first half only trains the branch predictor.
    OfKernel,
    /// It has far more code to see.
    OfProgram,
}

pub struct Trace {
    file: File,
    /// The instructions at the start of each stretch that only fill the pipeline.
    pub(super) warm_up: u64,
    schedule: String,
}

impl Trace {
    pub(super) fn new(order: Order, stretches: Stretches, instructions: u64) -> Result<Self> {
        let (warm_up, predictor) = match order {
            Order::InOrder => (50, "small"),
            Order::OutOfOrder => (300, "large"),
        };
        let (count, length, after) = match (stretches, order) {
            (Stretches::OfKernel, Order::InOrder) => (24, 500, instructions / 2),
            (Stretches::OfKernel, Order::OutOfOrder) => (12, 1500, instructions / 2),
            (Stretches::OfProgram, Order::InOrder) => (2000, 250, 0),
            (Stretches::OfProgram, Order::OutOfOrder) => (500, 900, 0),
        };
        let every = ((instructions - after) / count).max(length);
        let schedule = format!("after={after:x},every={every:x},length={length:x},predictor={predictor}");
        Ok(Self { file: memory_file()?, warm_up, schedule })
    }

    pub(super) fn path(&self) -> String {
        path_for_children(&self.file)
    }

    /// They have the plugin fill it.
    pub fn plugin_arguments(&self) -> String {
        format!("trace={},{}", self.path(), self.schedule)
    }
}
