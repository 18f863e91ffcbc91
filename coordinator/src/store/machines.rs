use anyhow::Result;
use payoff_model::artifact;
use payoff_model::machine::{Calibration, Machine};
use payoff_model::report::MachineRecord;
use payoff_proto::document;
use sqlx::PgPool;
use sqlx::types::Json;

/// Returns the machine's id, which is new if anything about the machine is.
pub async fn record(pool: &PgPool, machine: &Machine) -> Result<i64> {
    let description = document::encode(machine);
    let query = sqlx::query_scalar(
        "INSERT INTO machines (fingerprint, description) VALUES ($1, $2::json)
         ON CONFLICT (fingerprint) DO UPDATE SET fingerprint = excluded.fingerprint RETURNING id",
    );
    Ok(query.bind(artifact::hash(description.as_bytes())).bind(description).fetch_one(pool).await?)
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

/// The ids of the machines that have been calibrated.
pub async fn calibrated(pool: &PgPool) -> Result<Vec<i64>> {
    Ok(sqlx::query_scalar("SELECT DISTINCT machine_id FROM calibrations").fetch_all(pool).await?)
}
