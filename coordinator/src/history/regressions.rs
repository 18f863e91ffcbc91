//! Lists regressions, and records what people say of them.

use anyhow::{Result, anyhow, ensure};
use payoff_model::history::{Regression, Triage};

use crate::coordinator::Coordinator;
use crate::store::regressions::{self, RegressionFilter};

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

    /// Changes what is given. An empty `bug` removes the link. False if there is no such regression.
    pub async fn triage(&self, id: i64, state: Option<Triage>, bug: Option<&str>) -> Result<bool> {
        ensure!(
            state != Some(Triage::Closed),
            "a regression closes when its series recovers; mute it to hide it"
        );
        let bug = bug.map(str::trim);
        if let Some(bug) = bug.filter(|bug| !bug.is_empty()) {
            payoff_model::text::check_name(bug)
                .map_err(|message| anyhow!(message.replace("a name", "a bug's link")))?;
        }
        regressions::triage(&self.pool, id, state, bug).await
    }
}
