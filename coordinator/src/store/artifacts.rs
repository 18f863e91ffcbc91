use anyhow::Result;
use payoff_proto::artifact;
use sqlx::PgPool;

pub async fn missing(pool: &PgPool, hashes: &[String]) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT unnest($1::text[]) EXCEPT SELECT hash FROM artifacts WHERE hash = ANY($1)",
    );
    Ok(query.bind(hashes).fetch_all(pool).await?)
}

pub async fn put(pool: &PgPool, content: &[u8]) -> Result<String> {
    let hash = artifact::hash(content);
    let query = sqlx::query("INSERT INTO artifacts (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    query.bind(&hash).bind(content).execute(pool).await?;
    Ok(hash)
}

pub async fn get(pool: &PgPool, hash: &str) -> Result<Option<Vec<u8>>> {
    Ok(sqlx::query_scalar("SELECT content FROM artifacts WHERE hash = $1")
        .bind(hash)
        .fetch_optional(pool)
        .await?)
}
