use std::fs::File;
use std::io::Read;
use std::time::Duration;

use anyhow::Result;
use payoff_proto::transfer::CHUNK_BYTES;
use payoff_proto::v1::Garbage;
use sqlx::{PgConnection, PgExecutor, PgPool};

/// Asking also spares those that are there from collection, until a sweep refers to them.
pub async fn missing(pool: &PgPool, hashes: &[String]) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "WITH present AS (UPDATE artifacts SET wanted = now() WHERE hash = ANY($1) RETURNING hash)
         SELECT unnest($1::text[]) EXCEPT SELECT hash FROM present",
    );
    Ok(query.bind(hashes).fetch_all(pool).await?)
}

/// Mends a stored copy that is damaged.
pub async fn put(pool: &PgPool, hash: &str, content: &File) -> Result<()> {
    let mut transaction = pool.begin().await?;
    keep_if_whole(&mut transaction, hash).await?;
    let is_new = sqlx::query_scalar::<_, bool>(
        "INSERT INTO artifacts (hash, bytes) VALUES ($1, $2)
         ON CONFLICT (hash) DO UPDATE SET wanted = now() RETURNING xmax = 0",
    );
    if is_new.bind(hash).bind(content.metadata()?.len().cast_signed()).fetch_one(&mut *transaction).await? {
        for place in 0.. {
            let mut data = Vec::new();
            if content.take(CHUNK_BYTES as u64).read_to_end(&mut data)? == 0 {
                break;
            }
            let query = sqlx::query("INSERT INTO artifact_chunks VALUES ($1, $2, $3)");
            query.bind(hash).bind::<i32>(place).bind(data).execute(&mut *transaction).await?;
        }
    }
    Ok(transaction.commit().await?)
}

pub async fn exists(database: impl PgExecutor<'_>, hash: &str) -> Result<bool> {
    let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM artifacts WHERE hash = $1)");
    Ok(query.bind(hash).fetch_one(database).await?)
}

pub async fn chunk(database: impl PgExecutor<'_>, hash: &str, place: i32) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar("SELECT data FROM artifact_chunks WHERE hash = $1 AND place = $2");
    Ok(query.bind(hash).bind(place).fetch_optional(database).await?)
}

/// Empty if it is absent.
pub async fn content(database: &mut PgConnection, hash: &str) -> Result<Vec<u8>> {
    let query =
        sqlx::query_scalar::<_, Vec<u8>>("SELECT data FROM artifact_chunks WHERE hash = $1 ORDER BY place");
    Ok(query.bind(hash).fetch_all(database).await?.concat())
}

/// Deletes an artifact that no longer matches its hash, so that it can be uploaded again.
pub async fn keep_if_whole(database: &mut PgConnection, hash: &str) -> Result<bool> {
    let mut hasher = blake3::Hasher::new();
    for place in 0.. {
        let Some(data) = chunk(&mut *database, hash, place).await? else { break };
        hasher.update(&data);
    }
    let is_whole = hasher.finalize().to_string() == hash;
    if !is_whole {
        sqlx::query("DELETE FROM artifacts WHERE hash = $1").bind(hash).execute(database).await?;
    }
    Ok(is_whole)
}

pub async fn refer(database: &mut PgConnection, sweep: i64, hashes: &[&String]) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO sweep_artifacts SELECT hash, $1 FROM unnest($2::text[]) AS hash ORDER BY hash ON CONFLICT DO NOTHING",
    );
    query.bind(sweep).bind(hashes).execute(database).await?;
    Ok(())
}

/// Deletes the files that no sweep refers to, or only sweeps that ended more than `older_than` ago.
/// Also forgets agents that have been gone for a month.
pub async fn collect_garbage(pool: &PgPool, older_than: Option<Duration>, dry_run: bool) -> Result<Garbage> {
    let (artifacts, bytes): (i64, i64) = sqlx::query_as(
        "WITH garbage AS (
             SELECT hash, bytes, wanted FROM artifacts
             WHERE CASE WHEN EXISTS (SELECT FROM sweep_artifacts WHERE hash = artifacts.hash)
                 THEN NOT EXISTS (
                     SELECT FROM sweep_artifacts JOIN sweeps ON id = sweep_id WHERE hash = artifacts.hash
                     AND (extract(epoch FROM now() - greatest(ended, wanted)) > $1 AND state <> 'running') IS NOT TRUE)
                 ELSE wanted < now() - interval '1 hour' END),
         deleted AS (DELETE FROM artifacts WHERE NOT $2 AND (hash, wanted) IN (SELECT hash, wanted FROM garbage)),
         forgotten AS (
             DELETE FROM agents WHERE NOT $2 AND present_until < now() - interval '30 days'
             AND NOT EXISTS (SELECT FROM jobs WHERE agent_id = agents.id))
         SELECT count(*), coalesce(sum(bytes), 0)::bigint FROM garbage",
    )
    .bind(older_than.map(|age| age.as_secs_f64()))
    .bind(dry_run)
    .fetch_one(pool)
    .await?;
    Ok(Garbage { artifacts: artifacts.cast_unsigned(), bytes: bytes.cast_unsigned() })
}
