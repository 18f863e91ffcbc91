use anyhow::Result;
use payoff_model::policy::Policy;
use payoff_proto::document;
use sqlx::types::Json;

use crate::Coordinator;

impl Coordinator {
    pub(crate) async fn record_policy(&self, policy: &Policy, sweeps: &[i64]) -> Result<()> {
        let query = sqlx::query("INSERT INTO policies (sweeps, document) VALUES ($1, $2::json)");
        query.bind(sweeps).bind(document::encode(policy)).execute(&self.pool).await?;
        Ok(())
    }

    /// The latest that was learned from a sweep.
    pub async fn policy_from(&self, sweep: i64) -> Result<Option<Policy>> {
        let query = sqlx::query_scalar::<_, Json<Policy>>(
            "SELECT document FROM policies WHERE $1 = ANY(sweeps) ORDER BY id DESC LIMIT 1",
        );
        Ok(query.bind(sweep).fetch_optional(&self.pool).await?.map(|policy| policy.0))
    }
}
