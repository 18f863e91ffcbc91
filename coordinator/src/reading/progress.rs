//! How far a sweep has come, and what it waits for.

use anyhow::Result;
use payoff_proto::v1::Progress;

use crate::coordinator::Coordinator;
use crate::scheduling::routing::Routing;
use crate::store::sweeps;

impl Coordinator {
    /// What a running sweep of the farm lacks, for the work that it has left.
    pub(crate) async fn obstacles(&self, sweep: i64) -> Result<Vec<String>> {
        let Some(open) = sweeps::open_work(&self.pool, sweep).await? else { return Ok(Vec::new()) };
        let origin = self.plans.get(&mut *self.pool.acquire().await?, sweep).await?;
        let plan = origin.runnable()?;
        let fleet = self.fleet.get(&self.pool, self.settings.owner.as_deref()).await?;
        let routing = Routing { sweep: &open.sweep, plan, fleet: &fleet };
        let runs = open.targets.iter().filter_map(|&target| routing.run_obstacle(target as usize));
        Ok(routing.build_obstacle().filter(|_| open.has_builds).into_iter().chain(runs).collect())
    }

    pub(crate) async fn progress(&self, sweep: i64) -> Result<Option<Progress>> {
        let progress = sweeps::progress(&self.pool, sweep).await?;
        let waiting = self.obstacles(sweep).await?;
        Ok(progress.map(|progress| Progress { waiting, ..progress }))
    }
}
