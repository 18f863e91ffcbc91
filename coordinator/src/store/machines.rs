use anyhow::Result;
use payoff_model::machine::{Calibration, Machine};
use payoff_model::report::MachineRecord;
use payoff_proto::{artifact, document};
use sqlx::PgPool;
use sqlx::types::Json;

use crate::queue::{machine_ability, session_ability};

/// Returns the agent's id.
pub async fn register(
    pool: &PgPool,
    session: &str,
    machine: &Machine,
    mut abilities: Vec<String>,
) -> Result<i64> {
    let description = document::encode(machine);
    let machine_id: i64 = sqlx::query_scalar(
        "INSERT INTO machines (fingerprint, description) VALUES ($1, $2::json)
         ON CONFLICT (fingerprint) DO UPDATE SET fingerprint = excluded.fingerprint RETURNING id",
    )
    .bind(artifact::hash(description.as_bytes()))
    .bind(description)
    .fetch_one(pool)
    .await?;
    // What may be measured follows from the machine, whatever the agent claims.
    abilities
        .retain(|ability| !["measure:", "session:", "machine:"].iter().any(|kind| ability.starts_with(kind)));
    abilities.extend(machine.measuring_abilities());
    abilities.extend([session_ability(session), machine_ability(machine_id)]);
    let agent = sqlx::query_scalar(
        "INSERT INTO agents (session, machine_id, abilities) VALUES ($1, $2, $3)
         ON CONFLICT (session) DO UPDATE SET last_seen = now() RETURNING id",
    );
    Ok(agent.bind(session).bind(machine_id).bind(abilities).fetch_one(pool).await?)
}

pub async fn abilities(pool: &PgPool, agent: i64) -> Result<Option<Vec<String>>> {
    Ok(sqlx::query_scalar("SELECT abilities FROM agents WHERE id = $1")
        .bind(agent)
        .fetch_optional(pool)
        .await?)
}

pub async fn record_calibration(pool: &PgPool, machine: i64, calibration: &Calibration) -> Result<()> {
    let query = sqlx::query("INSERT INTO calibrations (machine_id, figures) VALUES ($1, $2::json)");
    query.bind(machine).bind(document::encode(calibration)).execute(pool).await?;
    Ok(())
}

/// Each machine with its latest calibration.
pub async fn records(pool: &PgPool, ids: &[i64]) -> Result<Vec<MachineRecord>> {
    let rows: Vec<(i64, Json<Machine>, Option<Json<Calibration>>)> = sqlx::query_as(
        "SELECT id, description, (SELECT figures FROM calibrations WHERE machine_id = machines.id ORDER BY id DESC LIMIT 1)
         FROM machines WHERE id = ANY($1) ORDER BY id",
    )
    .bind(ids)
    .fetch_all(pool)
    .await?;
    let record = |(id, Json(machine), calibration): (_, _, Option<Json<_>>)| MachineRecord {
        id,
        machine,
        calibration: calibration.map(|json| json.0),
    };
    Ok(rows.into_iter().map(record).collect())
}
