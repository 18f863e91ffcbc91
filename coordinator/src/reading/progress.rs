//! How far a sweep has come, and what it waits for.

use std::sync::Arc;

use anyhow::Result;
use payoff_proto::v1::Progress;

use crate::coordinator::Coordinator;
use crate::scheduling::routing::Routing;
use crate::store::{agents, jobs, sweeps};
use crate::types::job::JobKind;

const MOST_NAMED: i64 = 3;

impl Coordinator {
    /// What a running sweep waits for.
    pub(crate) async fn obstacles(&self, sweep: i64) -> Result<Vec<String>> {
        let Some(open) = sweeps::open_work(&self.pool, sweep).await? else { return Ok(Vec::new()) };
        let sharing = jobs::sharing_machines(&self.pool, sweep, MOST_NAMED).await?.into_iter();
        let turns =
            sharing.map(|(other, machine)| format!("its turn on `{machine}`, which sweep {other} is using"));
        // `payoff run` has checked that its own machine can do everything.
        if open.sweep.owner.is_some() {
            return Ok(turns.collect());
        }
        let origin = self.plans.get(&mut *self.pool.acquire().await?, sweep).await?;
        let fleet = self.fleet.get(&self.pool, self.settings.owner.as_deref()).await?;
        let drained = agents::by_ids(&self.pool, &agents::drained(&self.pool).await?).await?;
        let drained = Vec::from_iter(drained.into_iter().map(Arc::new));
        let routing = Routing { sweep: &open.sweep, plan: origin.runnable()?, fleet: &fleet };
        let runs = open.targets.iter().map(|&target| JobKind::Run { target });
        let work = open.has_builds.then_some(JobKind::Build).into_iter().chain(runs);
        Ok(work.filter_map(|kind| routing.obstacle(kind, &drained)).chain(turns).collect())
    }

    pub(crate) async fn progress(&self, sweep: i64) -> Result<Option<Progress>> {
        let progress = sweeps::progress(&self.pool, sweep).await?;
        let waiting = self.obstacles(sweep).await?;
        Ok(progress.map(|progress| Progress { waiting, ..progress }))
    }
}
