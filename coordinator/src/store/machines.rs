use anyhow::Result;
use payoff_model::artifact;
use payoff_model::machine::{Calibration, Machine};
use payoff_model::model_check::ModelCheck;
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

pub async fn record_model_check(pool: &PgPool, machine: i64, check: &ModelCheck) -> Result<()> {
    let query = sqlx::query("INSERT INTO model_checks (machine_id, figures) VALUES ($1, $2::json)");
    query.bind(machine).bind(document::encode(check)).execute(pool).await?;
    Ok(())
}

/// Each machine with its latest calibration, and the latest check of its core's model.
pub async fn records(pool: &PgPool, ids: &[i64]) -> Result<Vec<MachineRecord>> {
    type Row = (i64, Json<Machine>, Option<Json<Calibration>>, Option<Json<ModelCheck>>);
    let rows: Vec<Row> = sqlx::query_as(
        "SELECT id, description, (SELECT figures FROM calibrations WHERE machine_id = machines.id ORDER BY id DESC LIMIT 1),
                (SELECT figures FROM model_checks WHERE machine_id = machines.id ORDER BY id DESC LIMIT 1)
         FROM machines WHERE id = ANY($1) ORDER BY id",
    )
    .bind(ids)
    .fetch_all(pool)
    .await?;
    let record = |(id, Json(machine), calibration, model_check): Row| MachineRecord {
        id,
        machine,
        calibration: calibration.map(|json| json.0),
        model_check: model_check.map(|json| json.0),
    };
    Ok(rows.into_iter().map(record).collect())
}

/// The ids of the machines that have been calibrated, or have checked a model.
pub async fn calibrated(pool: &PgPool) -> Result<Vec<i64>> {
    let query = "SELECT machine_id FROM calibrations UNION SELECT machine_id FROM model_checks";
    Ok(sqlx::query_scalar(query).fetch_all(pool).await?)
}
