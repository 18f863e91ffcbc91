//! The agent inside `payoff run` and `payoff submit`. It works on one sweep, and needs no sandbox.

use std::sync::Arc;

use anyhow::Result;
use payoff_agent::machine::{self, Core, allowed_cpus};
use payoff_agent::run::mca::Mca;
use payoff_agent::worker::station::Station;
use payoff_agent::worker::{Slots, Worker};
use payoff_agent::{home, survey};
use payoff_model::fleet::{Profile, Tools};
use payoff_model::plan::Plan;
use payoff_proto::connection::Connection;

pub struct OwnAgent {
    pub core: Core,
    pub profile: Profile,
}

impl OwnAgent {
    /// Looks only for what the plan asks about, since each look takes time.
    pub fn survey(plan: &Plan, cpu: Option<usize>) -> Result<Self> {
        let (core, targets) = (Core::choose(cpu)?, &plan.sweep.targets);
        let machine = machine::describe(core)?;
        let models = targets.iter().any(|target| target.model.is_some()) && Mca::find().is_ok();
        let asks_for_counters = machine.emulated || targets.iter().any(|target| !target.counters.is_empty());
        let profile = Profile {
            name: machine.hostname.clone(),
            labels: Vec::new(),
            measures: true,
            counters: if asks_for_counters { survey::counters(core) } else { Vec::new() },
            tools: Tools { emulates: survey::emulated(), models, ..Tools::default() },
            machine,
        };
        Ok(Self { core, profile })
    }

    pub async fn join(self, connection: &Connection, session: String) -> Result<Arc<Worker>> {
        let worker =
            Worker::new(connection, Station::private(home::cache()?), session, self.profile, self.core);
        worker.register().await?;
        Ok(worker)
    }

    pub fn slots(measuring: usize) -> Result<Slots> {
        Ok(Slots { measuring, other: allowed_cpus()?.len().min(16) })
    }
}
