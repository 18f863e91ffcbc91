use anyhow::Result;
use payoff_model::fleet::Role;
use serde::Serialize;
use sqlx::PgPool;

/// One that has not been revoked.
#[derive(sqlx::FromRow)]
pub struct LiveToken {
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
    payoff_model::artifact::hash(token.as_bytes())
}

/// All that are not revoked, or the one with this hash.
pub async fn live(pool: &PgPool, hash: Option<&str>) -> Result<Vec<LiveToken>> {
    let query = sqlx::query_as(
        "SELECT id, name, hash, role FROM tokens WHERE revoked IS NULL AND hash = coalesce($1, hash)",
    );
    Ok(query.bind(hash).fetch_all(pool).await?)
}

pub async fn any(pool: &PgPool) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT EXISTS (SELECT FROM tokens)").fetch_one(pool).await?)
}

pub async fn insert(pool: &PgPool, name: &str, role: Role, hash: &str) -> Result<()> {
    let query = sqlx::query("INSERT INTO tokens (name, role, hash) VALUES ($1, $2, $3)");
    query.bind(name).bind(role.as_str()).bind(hash).execute(pool).await?;
    Ok(())
}

pub async fn records(pool: &PgPool) -> Result<Vec<TokenRecord>> {
    let query = sqlx::query_as(
        "SELECT id, name, role, rfc3339(created) AS created, rfc3339(revoked) AS revoked FROM tokens ORDER BY id",
    );
    Ok(query.fetch_all(pool).await?)
}

/// False if no token has the id or the hash.
pub async fn revoke(pool: &PgPool, id: Option<i64>, hash: &str) -> Result<bool> {
    let query =
        sqlx::query("UPDATE tokens SET revoked = coalesce(revoked, now()) WHERE id = $1 OR hash = $2");
    Ok(query.bind(id).bind(hash).execute(pool).await?.rows_affected() > 0)
}
