//! Finds out what this machine can do, by trying.

use payoff_host::machine::Core;
use payoff_model::arch::Arch;
use payoff_model::event::Event;
use payoff_toolchain::compiler::{self};

use crate::run::{emulator, perf};

/// The architectures that QEMU can run here. Counting needs a compiler too, for the plugin.
pub fn emulated() -> Vec<Arch> {
    let has_clang = !compiler::installed("clang").is_empty();
    Arch::ALL.iter().copied().filter(|&arch| has_clang && emulator::locate(arch).is_some()).collect()
}

pub fn counters(core: Core) -> Vec<String> {
    Event::names().filter(|name| perf::try_out(name, core).is_ok()).map(str::to_owned).collect()
}
