//! Lists regressions, and records what people say of them.

use anyhow::Result;
use payoff_model::regression::Regression;

use super::filing::Decision;
use crate::access::Viewer;
use crate::coordinator::Coordinator;
use crate::store::regressions::{self, RegressionFilter};
use crate::store::{cases, locks};

impl Coordinator {
    /// The newest first, each with up to `most_affected` of its lines.
    pub async fn regressions(
        &self,
        filter: &RegressionFilter,
        limit: u32,
        most_affected: u32,
    ) -> Result<Vec<Regression>> {
        regressions::list(&self.pool, filter, limit, most_affected).await
    }

    /// `by` is None for somebody who needed no token. False if there is no such regression.
    pub async fn triage(&self, id: i64, decision: &Decision, by: Option<Viewer>) -> Result<bool> {
        let Some(series) = regressions::series_of(&self.pool, id).await? else { return Ok(false) };
        // Otherwise those who wait for the series' lock could hold every connection that its holder needs.
        let _alone = self.tracking.lock().await;
        let mut transaction = self.pool.begin().await?;
        locks::lock_series(&mut transaction, &series).await?;
        let loaded = cases::load(&mut transaction, &series, Some(id)).await?;
        let mut decided = loaded.clone();
        decided.iter_mut().try_for_each(|case| decision.apply_to(case))?;
        let author = by.as_ref().map_or("local", |viewer| &viewer.name);
        cases::save(&mut transaction, &series, &loaded, decided, Some(author)).await?;
        transaction.commit().await?;
        Ok(true)
    }
}
