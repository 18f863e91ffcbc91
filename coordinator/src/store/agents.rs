use std::time::Duration;

use anyhow::{Result, ensure};
use payoff_model::fleet::{AgentRecord, Profile, Role};
use payoff_proto::document;
use sqlx::PgPool;
use sqlx::types::Json;

use super::machines;
use crate::access::Caller;
use crate::queue::{machine_ability, session_ability};

#[derive(sqlx::FromRow)]
pub struct Member {
    pub id: i64,
    pub session: String,
    pub shared: bool,
    pub profile: Json<Profile>,
    pub abilities: Vec<String>,
}

pub async fn register(
    pool: &PgPool,
    caller: &Caller,
    session: &str,
    profile: &Profile,
    lease: Duration,
) -> Result<()> {
    let machine = machines::record(pool, &profile.machine).await?;
    let mut abilities = vec![session_ability(session)];
    let shared = caller.role() == Role::Agent;
    if shared || matches!(caller, Caller::Owner) {
        abilities.extend(profile.abilities());
        abilities.push(machine_ability(machine));
    }
    let registered = sqlx::query(
        "INSERT INTO agents (session, token_id, shared, name, profile, machine_id, abilities, present_until)
         VALUES ($1, $2, $3, $4, $5::json, $6, $7, now() + make_interval(secs => $8))
         ON CONFLICT (session) DO UPDATE SET last_seen = now(), present_until = excluded.present_until
         WHERE agents.token_id IS NOT DISTINCT FROM excluded.token_id",
    )
    .bind(session)
    .bind(caller.token_id())
    .bind(shared)
    .bind(&profile.name)
    .bind(document::encode(profile))
    .bind(machine)
    .bind(abilities)
    .bind(lease.as_secs_f64())
    .execute(pool)
    .await?;
    ensure!(registered.rows_affected() > 0, "that session belongs to another token");
    Ok(())
}

pub async fn leave(pool: &PgPool, caller: &Caller, session: &str) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET present_until = now() WHERE session = $1 AND token_id IS NOT DISTINCT FROM $2",
    );
    query.bind(session).bind(caller.token_id()).execute(pool).await?;
    Ok(())
}

/// An agent's id and abilities. A drained one has none.
pub async fn abilities(pool: &PgPool, caller: &Caller, session: &str) -> Result<Option<(i64, Vec<String>)>> {
    let query = sqlx::query_as(
        "SELECT id, CASE WHEN shared AND name IN (SELECT name FROM drained) THEN '{}' ELSE abilities END
         FROM agents WHERE session = $1 AND token_id IS NOT DISTINCT FROM $2",
    );
    Ok(query.bind(session).bind(caller.token_id()).fetch_optional(pool).await?)
}

/// The shared agents that are present and not drained, and the owner's.
pub async fn available(pool: &PgPool, owner: Option<&str>) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM agents
         WHERE shared AND present_until > now() AND name NOT IN (SELECT name FROM drained) OR session = $1 ORDER BY id",
    );
    Ok(query.bind(owner).fetch_all(pool).await?)
}

pub async fn members(pool: &PgPool, ids: &[i64]) -> Result<Vec<Member>> {
    let query =
        sqlx::query_as("SELECT id, session, shared, profile, abilities FROM agents WHERE id = ANY($1)");
    Ok(query.bind(ids).fetch_all(pool).await?)
}

/// Those present, and the last of each name and core that has gone.
pub async fn records(pool: &PgPool) -> Result<Vec<AgentRecord>> {
    let rows: Vec<(Json<Profile>, bool, bool, i64, i64)> = sqlx::query_as(
        "SELECT profile, present_until > now(), name IN (SELECT name FROM drained), coalesce(jobs, 0),
                extract(epoch FROM now() - last_seen)::bigint
         FROM (SELECT *, max(id) OVER (PARTITION BY name, profile->'machine'->>'core') AS latest
               FROM agents WHERE shared) AS agents
         LEFT JOIN (SELECT agent_id, count(*) AS jobs FROM jobs GROUP BY 1) AS held ON agent_id = id
         WHERE present_until > now() OR id = latest ORDER BY name, id",
    )
    .fetch_all(pool)
    .await?;
    let record = |(Json(profile), is_present, is_drained, jobs, seen_seconds_ago)| {
        let state = match (is_present, is_drained, jobs) {
            (false, ..) => "gone",
            (true, true, 0) => "drained",
            (true, true, _) => "draining",
            (true, false, 0) => "idle",
            (true, false, _) => "busy",
        };
        AgentRecord { profile, state: state.to_owned(), jobs, seen_seconds_ago }
    };
    Ok(rows.into_iter().map(record).collect())
}

pub async fn names(pool: &PgPool) -> Result<Vec<String>> {
    let query =
        sqlx::query_scalar("SELECT name FROM agents WHERE shared UNION SELECT name FROM drained ORDER BY 1");
    Ok(query.fetch_all(pool).await?)
}

pub async fn set_drained(pool: &PgPool, name: &str, drained: bool) -> Result<()> {
    let query = if drained {
        sqlx::query("INSERT INTO drained VALUES ($1) ON CONFLICT DO NOTHING")
    } else {
        sqlx::query("DELETE FROM drained WHERE name = $1")
    };
    query.bind(name).execute(pool).await?;
    Ok(())
}
