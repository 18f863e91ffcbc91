//! A side's cycles: each instruction's mean in the stretches, times the exact count of its executions.

use std::collections::{BTreeMap, BTreeSet};

use payoff_model::arch::Arch;
use payoff_model::failure::Fault;
use payoff_model::target::Target;

use super::cores::Doubt;
use super::mca::Replay;
use crate::run::disassembly::{self, Listing};
use crate::run::execution::Execution;
use crate::run::mix::{self, Class};

/// The share of executed instructions that may go without a cost before the total means nothing.
const MOST_UNPRICED: f64 = 0.01;

/// All are for one call.
#[derive(Default)]
pub struct Cycles {
    pub by_address: BTreeMap<u64, f64>,
    /// The instructions whose cost is known to be off, with the cycles for which the model has them hold a unit.
    pub(super) doubted: BTreeMap<u64, (&'static Doubt, f64)>,
    pub(super) notes: BTreeSet<String>,
}

/// QEMU counts each element of an x86 string instruction, and a model prices the whole.
fn is_repeated_string(text: &str) -> bool {
    text.starts_with("rep") && text.contains("%es:")
}

fn ensure_can_run(
    execution: &Execution,
    replay: &Replay,
    listing: &Listing<'_>,
    target: &Target,
) -> Result<(), Fault> {
    let core = target.method.modelled_core().unwrap_or_default();
    let text = |address: &u64| listing.text(&execution.sites[address]);
    let is_of_unknown_length = |text: &&str| {
        target.arch == Arch::Riscv64
            && target.vector_length().is_none()
            && mix::is_in(Class::Vector, target.arch, text)
    };
    let why = if let Some(text) = replay.lacked.first().map(text) {
        let extension = disassembly::extension(target.arch, text);
        let extension = extension.map(|name| format!(" (it is of {name})")).unwrap_or_default();
        format!("the code runs `{text}`, which {core} lacks{extension}")
    } else if let Some(text) = execution.sites.keys().map(text).find(is_of_unknown_length) {
        format!(
            "the code runs `{text}`, and no vector length is known for {core}; if it has V, set `vector_bits`"
        )
    } else if let Some(text) = replay.untyped.first().map(text) {
        format!(
            "`{text}` cannot be modelled: no vsetvli or vsetivli gave it a vector type, and this QEMU does not show \
             its registers; `payoff install-qemu` builds one that does"
        )
    } else if replay.priced.is_empty() {
        "too little code ran to be modelled".to_owned()
    } else {
        return Ok(());
    };
    Err(Fault::no_figure(why))
}

impl Cycles {
    pub(super) fn of(
        execution: &Execution,
        replay: &Replay,
        listing: &Listing<'_>,
        target: &Target,
        doubts: &'static [Doubt],
    ) -> Result<Self, Fault> {
        ensure_can_run(execution, replay, listing, target)?;
        let (mut cycles, mut unpriced, mut unseen) = (Self::default(), BTreeMap::new(), Vec::new());
        let mut seen = 0.0;
        for (&address, site) in &execution.sites {
            let (text, count) = (listing.text(site), site.count as f64 / execution.calls as f64);
            if replay.unpriced.contains(&address) || is_repeated_string(text) {
                *unpriced.entry(text.split_whitespace().next().unwrap_or_default()).or_insert(0.0) += count;
            } else if let Some(sampled) = replay.priced.get(&address) {
                let weight = count / sampled.executions;
                seen += count;
                cycles.by_address.insert(address, sampled.cycles * weight);
                let doubt = doubts.iter().find(|doubt| (doubt.covers)(text));
                cycles.doubted.extend(doubt.map(|doubt| (address, (doubt, sampled.occupancy * weight))));
            } else {
                unseen.push((address, count));
            }
        }
        // What no stretch met is rare, and costs what the rest does on average.
        let mean = cycles.total() / seen;
        cycles.by_address.extend(unseen.into_iter().map(|(address, count)| (address, count * mean)));

        let core = target.method.modelled_core().unwrap_or_default();
        let share = unpriced.values().sum::<f64>() / execution.instructions_per_call();
        let lack = format!(
            "the model of {core} has no cost for {}",
            Vec::from_iter(unpriced.into_keys()).join(", ")
        );
        if share > MOST_UNPRICED {
            return Err(Fault::no_figure(format!(
                "{lack}: {:.1}% of the instructions that ran",
                share * 100.0
            )));
        }
        cycles.notes.extend((share > 0.0).then(|| format!("{lack}, which ran rarely and is left out")));
        cycles.notes.extend((!replay.unsized_vectors.is_empty()).then(|| {
            "this QEMU does not show `vl`, so every vector is priced at its full length; `payoff install-qemu` \
             builds one that does"
                .to_owned()
        }));
        Ok(cycles)
    }

    pub(super) fn total(&self) -> f64 {
        self.by_address.values().sum()
    }

    pub fn doubted_by_address(&self) -> impl Iterator<Item = (u64, f64)> {
        self.doubted.iter().map(|(&address, &(_, cycles))| (address, cycles))
    }
}
