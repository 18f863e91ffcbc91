//! Finds out what this machine can do, by trying.

use payoff_host::cache::Cache;
use payoff_host::machine::Core;
use payoff_model::arch::Arch;
use payoff_model::event::Event;

use crate::run::perf;
use crate::run::qemu::Qemu;

/// The architectures on which QEMU has just counted a program.
pub fn emulated(cache: &Cache) -> Vec<Arch> {
    Arch::ALL.iter().copied().filter(|&arch| Qemu::tried(arch, cache).is_ok()).collect()
}

pub fn counters(core: Core) -> Vec<String> {
    Event::names().filter(|name| perf::try_out(name, core).is_ok()).map(str::to_owned).collect()
}
