use std::time::Duration;

use anyhow::{Result, ensure};
use payoff_model::fleet::{Ability, AgentDescription, AgentRecord, AgentState};
use payoff_proto::document;
use sqlx::PgPool;
use sqlx::types::Json;

use super::machines;
use crate::types::abilities::session_ability;
use crate::types::agent::Agent;

/// Whose jobs an agent may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Any of the farm's.
    Shared,
    /// Those of the `payoff run` that it lives in.
    LocalRun,
    /// Only the builds that name its session.
    OwnBuilds,
}

pub async fn register(
    pool: &PgPool,
    token_id: Option<i64>,
    scope: Scope,
    session: &str,
    description: &AgentDescription,
    lease: Duration,
) -> Result<()> {
    let machine = machines::record(pool, &description.machine).await?;
    let mut abilities = vec![session_ability(session)];
    if scope != Scope::OwnBuilds {
        abilities.extend(description.abilities());
        abilities.push(Ability::Machine.of(machine));
    }
    let registered = sqlx::query(
        "INSERT INTO agents (session, token_id, shared, name, profile, machine_id, abilities, present_until)
         VALUES ($1, $2, $3, $4, $5::json, $6, $7, now() + make_interval(secs => $8))
         ON CONFLICT (session) DO UPDATE SET last_seen = now(), present_until = excluded.present_until
         WHERE agents.token_id IS NOT DISTINCT FROM excluded.token_id",
    )
    .bind(session)
    .bind(token_id)
    .bind(scope == Scope::Shared)
    .bind(&description.name)
    .bind(document::encode(description))
    .bind(machine)
    .bind(abilities)
    .bind(lease.as_secs_f64())
    .execute(pool)
    .await?;
    ensure!(registered.rows_affected() > 0, "that session belongs to another token");
    Ok(())
}

pub async fn leave(pool: &PgPool, token_id: Option<i64>, session: &str) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET present_until = now() WHERE session = $1 AND token_id IS NOT DISTINCT FROM $2",
    );
    query.bind(session).bind(token_id).execute(pool).await?;
    Ok(())
}

/// An agent's id and abilities. A drained one has none.
pub async fn abilities(
    pool: &PgPool,
    token_id: Option<i64>,
    session: &str,
) -> Result<Option<(i64, Vec<String>)>> {
    let query = sqlx::query_as(
        "SELECT id, CASE WHEN shared AND name IN (SELECT name FROM drained) THEN '{}' ELSE abilities END
         FROM agents WHERE session = $1 AND token_id IS NOT DISTINCT FROM $2",
    );
    Ok(query.bind(session).bind(token_id).fetch_optional(pool).await?)
}

/// The shared agents that are present and not drained, and the owner's.
pub async fn available(pool: &PgPool, owner: Option<&str>) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM agents
         WHERE shared AND present_until > now() AND name NOT IN (SELECT name FROM drained) OR session = $1 ORDER BY id",
    );
    Ok(query.bind(owner).fetch_all(pool).await?)
}

/// Those that would be available if they were not drained.
pub async fn drained(pool: &PgPool) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM agents JOIN drained USING (name) WHERE shared AND present_until > now() ORDER BY id",
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn by_ids(pool: &PgPool, ids: &[i64]) -> Result<Vec<Agent>> {
    let query =
        sqlx::query_as("SELECT id, session, shared, profile, abilities FROM agents WHERE id = ANY($1)");
    let agent = |(id, session, shared, Json(description), abilities)| Agent {
        id,
        session,
        shared,
        description,
        abilities,
    };
    Ok(query.bind(ids).fetch_all(pool).await?.into_iter().map(agent).collect())
}

/// Whether the session is that of an agent which is not shared, and which registered with this token.
pub async fn is_own(pool: &PgPool, token_id: Option<i64>, session: Option<&str>) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT FROM agents WHERE session = $1 AND NOT shared AND token_id IS NOT DISTINCT FROM $2)",
    );
    Ok(query.bind(session).bind(token_id).fetch_one(pool).await?)
}

/// Whether an agent that meets these needs has gone, no longer ago than `within`.
pub async fn any_left_recently(pool: &PgPool, needs: &[String], within: Duration) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT FROM agents
                        WHERE abilities @> $1 AND present_until BETWEEN now() - make_interval(secs => $2) AND now())",
    );
    Ok(query.bind(needs).bind(within.as_secs_f64()).fetch_one(pool).await?)
}

/// Those present, and the last of each name and core that has gone.
pub async fn records(pool: &PgPool) -> Result<Vec<AgentRecord>> {
    let rows: Vec<(Json<AgentDescription>, bool, bool, i64, i64)> = sqlx::query_as(
        "SELECT profile, present_until > now(), name IN (SELECT name FROM drained), coalesce(jobs, 0),
                extract(epoch FROM now() - last_seen)::bigint
         FROM (SELECT *, max(id) OVER (PARTITION BY name, profile->'machine'->>'core') AS latest
               FROM agents WHERE shared) AS agents
         LEFT JOIN (SELECT agent_id, count(*) AS jobs FROM jobs GROUP BY 1) AS held ON agent_id = id
         WHERE present_until > now() OR id = latest ORDER BY name, id",
    )
    .fetch_all(pool)
    .await?;
    let record = |(Json(description), is_present, is_drained, jobs, seen_seconds_ago)| {
        let state = match (is_present, is_drained, jobs) {
            (false, ..) => AgentState::Gone,
            (true, true, 0) => AgentState::Drained,
            (true, true, _) => AgentState::Draining,
            (true, false, 0) => AgentState::Idle,
            (true, false, _) => AgentState::Busy,
        };
        AgentRecord { description, state, jobs, seen_seconds_ago }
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
