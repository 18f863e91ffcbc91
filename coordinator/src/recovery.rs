//! Takes back the work of agents that have gone.

use anyhow::Result;
use payoff_model::build::{BuildOutcome, Failure};
use payoff_model::fleet::MEASURE;
use payoff_model::run::Finding;
use payoff_proto::v1::Shortfall;

use crate::Coordinator;
use crate::fleet::{Fleet, covers};
use crate::queue::{Jobs, MACHINE, Queue};
use crate::results::Returned;
use crate::store::{builds, comparisons};

impl Coordinator {
    /// A `payoff run` and its agent live and die together, and may be suspended together, so its work is left alone.
    pub(crate) async fn recover(&self, fleet: &Fleet) -> Result<()> {
        self.expire_leases().await?;
        self.drop_stranded_top_ups(fleet).await?;
        self.fail_abandoned_builds().await?;
        self.interrupt_orphans().await
    }

    async fn expire_leases(&self) -> Result<()> {
        let expired = sqlx::query_scalar::<_, String>(
            "SELECT token FROM jobs JOIN sweeps ON sweeps.id = sweep_id WHERE expires < now() AND owner IS NULL",
        );
        for token in expired.fetch_all(&self.pool).await? {
            let shortfall =
                Shortfall { reason: "the agent stopped answering".into(), ..Shortfall::default() };
            self.complete(&token, Returned { shortfall: Some(shortfall), ..Returned::default() }).await?;
        }
        Ok(())
    }

    /// More samples can only come from the machine that took the first. Without it, the interval so far stands.
    async fn drop_stranded_top_ups(&self, fleet: &Fleet) -> Result<()> {
        for lane in self.offers.lanes() {
            let is_pinned =
                lane.needs[0].starts_with(MEASURE) && lane.needs.iter().any(|need| need.starts_with(MACHINE));
            if !is_pinned || fleet.iter().any(|member| covers(&member.abilities, &lane.needs)) {
                continue;
            }
            let may_be_restarting = sqlx::query_scalar(
                "SELECT EXISTS (SELECT FROM agents
                                WHERE abilities @> $1 AND present_until BETWEEN now() - make_interval(secs => $2) AND now())",
            );
            let lease = self.settings.lease.as_secs_f64();
            if may_be_restarting.bind(&lane.needs).bind(lease).fetch_one(&self.pool).await? {
                continue;
            }
            let (sweep, mut transaction) = (lane.claimant.sweep, self.pool.begin().await?);
            let subjects =
                Queue::withdraw(&mut transaction, sweep, Jobs::Unclaimed { needs: &lane.needs }).await?;
            let gone = Finding::failed(Failure::new("the machine that began it has gone"));
            comparisons::set_aside(&mut transaction, &subjects, &gone).await?;
            transaction.commit().await?;
            self.changes.note(sweep);
        }
        Ok(())
    }

    async fn fail_abandoned_builds(&self) -> Result<()> {
        let abandoned = sqlx::query_as::<_, (i64, Vec<i64>)>(
            "SELECT sweeps.id, array_agg(builds.id) FROM sweeps JOIN builds ON sweep_id = sweeps.id
             WHERE sweeps.state = 'running' AND owner IS NULL AND builder IS NOT NULL AND builds.state <> 'done'
               AND NOT EXISTS (SELECT FROM agents WHERE session = builder AND present_until > now())
             GROUP BY 1",
        );
        let failure =
            Failure::new("the `payoff submit` that had the toolchain has gone; submit the sweep again");
        for (sweep, builds) in abandoned.fetch_all(&self.pool).await? {
            let mut transaction = self.pool.begin().await?;
            Queue::withdraw(&mut transaction, sweep, Jobs::Builds).await?;
            for build in builds {
                builds::finish(&mut transaction, build, &BuildOutcome::Failed(failure.clone()), None).await?;
            }
            transaction.commit().await?;
            self.changes.note(sweep);
        }
        Ok(())
    }
}
