//! Takes back the work of agents that have gone.

use anyhow::Result;
use payoff_model::build::BuildOutcome;
use payoff_model::failure::{FailureKind, Fault, Stage};
use payoff_model::finding::Finding;
use payoff_model::fleet::Ability;
use payoff_proto::v1::Shortfall;

use super::results::Returned;
use crate::coordinator::Coordinator;
use crate::store::jobs::{self, Jobs};
use crate::store::{agents, builds, comparisons};
use crate::types::abilities::covers;
use crate::types::agent::Fleet;
use crate::types::job::SlotKind;

impl Coordinator {
    /// A `payoff run` and its agent live and die together, and may be suspended together, so its work is left alone.
    pub(crate) async fn recover(&self, fleet: &Fleet) -> Result<()> {
        self.expire_leases().await?;
        self.drop_stranded_grants(fleet).await?;
        self.fail_abandoned_builds().await?;
        self.interrupt_orphans().await
    }

    /// The leases of a `payoff run` never expire, so it would wait for such a job for ever.
    pub(crate) async fn take_back_unsent_leases(&self) -> Result<()> {
        let mut tokens = self.unsent_leases.lock().await;
        while let Some(token) = tokens.last() {
            let reason = "Postgres went away as the job was handed out".into();
            let shortfall = Shortfall { reason, blameless: true, ..Shortfall::default() };
            self.complete(token, Returned::Unfinished { ran: Vec::new(), shortfall }).await?;
            tokens.pop();
        }
        Ok(())
    }

    async fn expire_leases(&self) -> Result<()> {
        for token in jobs::expired_leases(&self.pool).await? {
            let shortfall =
                Shortfall { reason: "the agent stopped answering".into(), ..Shortfall::default() };
            self.complete(&token, Returned::Unfinished { ran: Vec::new(), shortfall }).await?;
        }
        Ok(())
    }

    /// More samples can only come from the machine that took the first. Without it, the interval so far stands.
    async fn drop_stranded_grants(&self, fleet: &Fleet) -> Result<()> {
        for lane in self.offers.lanes() {
            let is_pinned = SlotKind::for_needs(&lane.needs) == SlotKind::Measuring
                && lane.needs.iter().any(|need| Ability::Machine.is_kind_of(need));
            if !is_pinned || fleet.iter().any(|agent| covers(&agent.abilities, &lane.needs)) {
                continue;
            }
            // It may be restarting.
            if agents::any_left_recently(&self.pool, &lane.needs, self.settings.lease).await? {
                continue;
            }
            let (sweep, mut transaction) = (lane.share_key.sweep, self.pool.begin().await?);
            let subjects =
                jobs::withdraw(&mut transaction, sweep, Jobs::Unclaimed { needs: &lane.needs }).await?;
            let gone = Finding::failed(
                Fault::new(FailureKind::Lost, "the machine that began it has gone")
                    .of_neither_side(Stage::Run),
            );
            comparisons::set_aside(&mut transaction, &subjects, &gone).await?;
            transaction.commit().await?;
            self.changes.note(sweep);
        }
        Ok(())
    }

    async fn fail_abandoned_builds(&self) -> Result<()> {
        let fault = Fault::new(
            FailureKind::Lost,
            "the `payoff submit` that had the toolchain has gone; submit the sweep again",
        );
        for (sweep, builds) in builds::abandoned(&self.pool).await? {
            let mut transaction = self.pool.begin().await?;
            jobs::withdraw(&mut transaction, sweep, Jobs::Builds).await?;
            for build in builds {
                builds::finish(&mut transaction, build, &BuildOutcome::Failed(fault.clone()), None).await?;
            }
            transaction.commit().await?;
            self.changes.note(sweep);
        }
        Ok(())
    }
}
