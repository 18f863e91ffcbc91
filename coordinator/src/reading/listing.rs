//! Lists of sweeps, and of what the fleet has to do.

use anyhow::Result;
use payoff_model::fleet::AgentRecord;
use payoff_model::report::Summary;
use serde::Serialize;

use crate::coordinator::Coordinator;
pub use crate::store::sweeps::SweepFilter;
use crate::store::{agents, jobs, machines, sweeps};

#[derive(Serialize)]
pub struct Backlog {
    #[serde(flatten)]
    pub sweep: Summary,
    pub jobs_running: i64,
    pub waiting: Vec<String>,
}

#[derive(Serialize)]
pub struct FleetStatus {
    pub agents: Vec<AgentRecord>,
    /// The machines that have been calibrated, whether they are agents or not.
    pub calibrated: Vec<payoff_model::report::MachineRecord>,
    pub queue: Vec<Backlog>,
}

impl Coordinator {
    /// The newest first.
    pub async fn list(&self, filter: &SweepFilter, limit: u32) -> Result<Vec<Summary>> {
        sweeps::list(&self.pool, filter, limit).await
    }

    pub async fn fleet_status(&self) -> Result<FleetStatus> {
        const MOST_SWEEPS: u32 = 50;
        let mut queue = Vec::new();
        for sweep in
            self.list(&SweepFilter { state: "running".into(), ..SweepFilter::default() }, MOST_SWEEPS).await?
        {
            let jobs_running = jobs::count_leased(&self.pool, sweep.sweep).await?;
            queue.push(Backlog { jobs_running, waiting: self.obstacles(sweep.sweep).await?, sweep });
        }
        let ids = machines::calibrated(&self.pool).await?;
        let calibrated = machines::records(&self.pool, &ids).await?;
        Ok(FleetStatus { agents: agents::records(&self.pool).await?, calibrated, queue })
    }
}
