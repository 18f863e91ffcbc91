use anyhow::{Result, anyhow, ensure};
use payoff_model::fleet::Role;
use serde::Serialize;
use sqlx::PgPool;

use crate::Coordinator;

#[derive(sqlx::FromRow)]
pub struct Holder {
    pub id: i64,
    pub name: String,
    pub hash: String,
    #[sqlx(try_from = "String")]
    pub role: Role,
}

#[derive(Serialize, sqlx::FromRow)]
pub struct TokenRecord {
    pub id: i64,
    pub name: String,
    pub role: String,
    pub created: String,
    pub revoked: Option<String>,
}

/// A token is 244 random bits, so a fast hash with no salt is enough.
pub fn hash(token: &str) -> String {
    payoff_proto::artifact::hash(token.as_bytes())
}

/// All that are not revoked, or the one with this hash.
pub async fn live(pool: &PgPool, hash: Option<&str>) -> Result<Vec<Holder>> {
    let query = sqlx::query_as(
        "SELECT id, name, hash, role FROM tokens WHERE revoked IS NULL AND hash = coalesce($1, hash)",
    );
    Ok(query.bind(hash).fetch_all(pool).await?)
}

pub async fn any(pool: &PgPool) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT EXISTS (SELECT FROM tokens)").fetch_one(pool).await?)
}

impl Coordinator {
    /// Returns the token, which is not kept.
    pub async fn create_token(&self, role: Role, name: Option<&str>) -> Result<String> {
        if let Some(name) = name {
            payoff_model::text::check_name(name).map_err(|message| anyhow!(message))?;
        }
        let [first, second] = [(); 2].map(|()| uuid::Uuid::new_v4().simple());
        let token = format!("payoff_{first}{second}");
        let hash = hash(&token);
        let name = name.map_or_else(|| format!("{role}-{}", &hash[..6]), str::to_owned);
        let query = sqlx::query("INSERT INTO tokens (name, role, hash) VALUES ($1, $2, $3)");
        query.bind(name).bind(role.as_str()).bind(hash).execute(&self.pool).await?;
        Ok(token)
    }

    pub async fn list_tokens(&self) -> Result<Vec<TokenRecord>> {
        let query = sqlx::query_as(
            "SELECT id, name, role, rfc3339(created) AS created, rfc3339(revoked) AS revoked FROM tokens ORDER BY id",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// By its id, or by the token itself.
    pub async fn revoke_token(&self, which: &str) -> Result<()> {
        let query =
            sqlx::query("UPDATE tokens SET revoked = coalesce(revoked, now()) WHERE id = $1 OR hash = $2");
        let found = query.bind(which.parse::<i64>().ok()).bind(hash(which)).execute(&self.pool).await?;
        ensure!(found.rows_affected() > 0, "there is no such token; `payoff token list` shows their ids");
        Ok(())
    }
}
