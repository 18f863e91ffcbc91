//! The agent inside `payoff run` and `payoff submit`. It works on one sweep, and needs no sandbox.

use std::sync::Arc;

use anyhow::Result;
use payoff_agent::run::model::mca::Mca;
use payoff_agent::run::qemu::Qemu;
use payoff_agent::survey;
use payoff_agent::worker::host::Host;
use payoff_agent::worker::{Slots, Worker};
use payoff_host::home;
use payoff_host::machine::{self, Core, allowed_cpus};
use payoff_model::arch::Arch;
use payoff_model::fleet::{AgentDescription, Software, Tools};
use payoff_model::plan::Plan;
use payoff_model::target::Target;
use payoff_proto::connection::Connection;
use payoff_sweep_file::load::LoadedSweep;
use payoff_toolchain::build::When;

pub struct OwnAgent {
    pub core: Core,
    pub description: AgentDescription,
    /// Why QEMU did not count on each architecture that the plan needs it for.
    failed_trials: Vec<(Arch, anyhow::Error)>,
}

impl OwnAgent {
    /// Looks only for what the plan asks about, since each look takes time.
    pub fn survey(plan: &Plan, cpu: Option<usize>) -> Result<Self> {
        let (core, targets) = (Core::choose(cpu)?, &plan.sweep.targets);
        let machine = machine::describe(core)?;
        let models =
            targets.iter().any(|target| target.method.modelled_core().is_some()) && Mca::find().is_ok();
        let asks_for_counters = machine.emulated
            || targets
                .iter()
                .filter_map(|target| target.method.hardware())
                .any(|hardware| !hardware.counters.is_empty());
        let is_emulated =
            |&arch: &Arch| targets.iter().any(|target| target.arch == arch && target.method.uses_qemu_user());
        let (mut emulates, mut failed_trials) = (Vec::new(), Vec::new());
        for arch in Arch::ALL.iter().copied().filter(is_emulated) {
            match Qemu::tried(arch, &home::cache()?) {
                Ok(_) => emulates.push(arch),
                Err(error) => failed_trials.push((arch, error)),
            }
        }
        let description = AgentDescription {
            name: machine.hostname.clone(),
            labels: Vec::new(),
            measures: true,
            counters: if asks_for_counters { survey::counters(core) } else { Vec::new() },
            tools: Tools { emulates, models, ..Tools::default() },
            software: Software::current(),
            machine,
        };
        Ok(Self { core, description, failed_trials })
    }

    /// Why it cannot run a target, in words for the person at this machine.
    pub fn why_not(&self, plan: &Plan, target: &Target) -> Option<String> {
        let (name, arch, machine) = (&target.name, target.arch, &self.description.machine);
        let lacks = self.description.lacks_to_run(plan, target);
        let other_length = target.vector_bits.is_some_and(|bits| Some(bits) != machine.vector_bits);
        let counting = "write evidence = \"counted\" to count instructions under QEMU";
        let why = if lacks.is_empty() {
            return None;
        } else if let Some(Err(lack)) = target.method.modelled_core().map(|_| Mca::find()) {
            format!("cannot be modelled: {lack}; `payoff doctor` says how to mend that")
        } else if let Some((_, lack)) =
            self.failed_trials.iter().find(|(tried, _)| *tried == arch && target.method.uses_qemu_user())
        {
            format!("cannot be counted: {lack:#}; `payoff doctor` says how to mend that")
        } else if !target.method.is_timed() || !machine.emulated && arch == machine.arch && !other_length {
            format!(
                "needs a machine that {}, and this is not one; `payoff submit` sends it to a farm",
                lacks.join(" and ")
            )
        } else if machine.emulated {
            format!("asks for measured time, but this machine is emulated; {counting}")
        } else if arch != machine.arch {
            format!(
                "asks for time measured on {arch} hardware, but this machine is {}; {counting}",
                machine.arch
            )
        } else {
            let own = machine
                .vector_bits
                .map_or("no scalable vectors".to_owned(), |bits| format!("vectors of {bits} bits"));
            format!("asks for time measured at another vector length: this machine has {own}; {counting}")
        };
        Some(format!("target `{name}` {why}"))
    }

    /// Checks that this machine can build and run a sweep, and points into its file where it cannot.
    pub fn check(&self, sweep: &LoadedSweep) -> Result<()> {
        for target in sweep.plan.sweep.targets.iter().filter(|target| sweep.plan.needs_a_runner(target)) {
            if let Some(why) = self.why_not(&sweep.plan, target) {
                return Err(sweep.target_mistake(target, "arch", why));
            }
            if let Some(core) = target.method.modelled_core() {
                let checked = Mca::find()?.check_model(target.arch, core, &home::cache()?);
                checked.map_err(|error| sweep.target_mistake(target, "model", error.to_string()))?;
            }
        }
        sweep.check_toolchains()
    }

    pub async fn join(
        self,
        plan: &Plan,
        listings: When,
        connection: &Connection,
        session: String,
    ) -> Result<Arc<Worker>> {
        let worker = Worker::new(
            connection,
            Host::private(home::cache()?, plan, listings),
            session,
            self.description,
            self.core,
        );
        worker.register().await?;
        Ok(worker)
    }

    pub fn slots(measuring: usize) -> Result<Slots> {
        Ok(Slots { measuring, other: allowed_cpus()?.len().min(16) })
    }
}
