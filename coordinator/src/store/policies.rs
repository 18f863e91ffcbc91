use anyhow::Result;
use payoff_model::policy::Policy;
use payoff_proto::document;
use sqlx::PgPool;
use sqlx::types::Json;

pub async fn insert(pool: &PgPool, policy: &Policy, sweeps: &[i64]) -> Result<()> {
    let query = sqlx::query("INSERT INTO policies (sweeps, document) VALUES ($1, $2::json)");
    query.bind(sweeps).bind(document::encode(policy)).execute(pool).await?;
    Ok(())
}

pub async fn latest_from(pool: &PgPool, sweep: i64) -> Result<Option<Policy>> {
    let query = sqlx::query_scalar::<_, Json<Policy>>(
        "SELECT document FROM policies WHERE $1 = ANY(sweeps) ORDER BY id DESC LIMIT 1",
    );
    Ok(query.bind(sweep).fetch_optional(pool).await?.map(|policy| policy.0))
}
