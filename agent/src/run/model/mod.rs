//! Modelled evidence: stretches of the real trace go through llvm-mca's pipeline. `docs/modelled.md` has the method.

mod cores;
mod cycles;
pub mod mca;
mod trace;
mod trust;

use std::path::Path;

use anyhow::Result;
use payoff_model::finding::Finding;
use payoff_model::run::RunJob;

pub(super) use self::cycles::Cycles;
use self::mca::{Mca, Replayer};
pub(super) use self::trace::{Stretches, Trace};
use self::trust::Trust;
use super::disassembly::Listing;
use super::execution::Execution;
use super::mix;

/// Models one job's two sides.
pub(super) struct Modeller<'a> {
    job: &'a RunJob,
    mca: &'static Mca,
    replayer: Replayer<'a>,
    pub trust: Trust,
}

impl<'a> Modeller<'a> {
    /// `program` is what [`Mca::replay_program`] built.
    pub fn new(job: &'a RunJob, core: &'a str, program: &'a Path) -> Result<Self> {
        let mca = Mca::find()?;
        let replayer = mca.replayer(program, job.target.arch, core)?;
        Ok(Self { job, mca, replayer, trust: Trust::in_model(core, mca) })
    }

    /// An empty trace, for a run of about this many instructions.
    pub fn trace(&self, stretches: Stretches, instructions: f64) -> Result<Trace> {
        Trace::new(self.replayer.order, stretches, instructions as u64)
    }

    /// The finding, and where each side's cycles lie.
    pub fn finding(
        &self,
        executions: &[Execution; 2],
        traces: &[Trace; 2],
    ) -> Result<(Finding, [Cycles; 2])> {
        let (target, core) = (&self.job.target, self.replayer.core);
        let listing = Listing::new(&self.mca.disassembler, target.arch, executions)?;
        let side = |side: usize| {
            let replay = self.replayer.replay(&executions[side], &traces[side], &cores::traits(target))?;
            anyhow::Ok(Cycles::of(&executions[side], &replay, &listing, target, self.trust.doubts)?)
        };
        let cycles = [side(0)?, side(1)?];
        let mix = mix::per_call(target.arch, executions, &listing);
        let mut finding = self.trust.judge(&cycles, mix, self.job.rule.margin);
        finding.model = Some(format!("{} -mcpu={core}, on traces", self.mca));
        Ok((finding, cycles))
    }
}
