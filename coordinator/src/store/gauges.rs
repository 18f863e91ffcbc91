use anyhow::Result;
use sqlx::PgPool;

/// Each one's name and meaning, in the order of the query.
const GAUGES: [(&str, &str); 7] = [
    ("agents", "Agents that are present"),
    ("sweeps_running", "Sweeps that have not ended"),
    ("oldest_sweep_seconds", "The age of the oldest running sweep"),
    ("comparisons_open", "Comparisons of running sweeps that are not done"),
    ("jobs_queued", "Jobs that wait for an agent to claim them"),
    ("jobs_leased", "Jobs that an agent holds"),
    ("database_bytes", "The size of the database"),
];

pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    pub level: i64,
}

pub async fn read(pool: &PgPool) -> Result<Vec<Gauge>> {
    let query = sqlx::query_scalar(
        "WITH running AS (SELECT id, started FROM sweeps WHERE state = 'running')
         SELECT ARRAY[
             (SELECT count(*) FROM agents WHERE shared AND present_until > now()),
             (SELECT count(*) FROM running),
             (SELECT coalesce(extract(epoch FROM now() - min(started)), 0)::bigint FROM running),
             (SELECT count(*) FROM comparisons WHERE state <> 'done' AND sweep_id IN (SELECT id FROM running)),
             (SELECT count(*) FROM jobs WHERE token IS NULL),
             (SELECT count(token) FROM jobs),
             pg_database_size(current_database())]",
    );
    let levels: Vec<i64> = query.fetch_one(pool).await?;
    Ok(GAUGES.into_iter().zip(levels).map(|((name, help), level)| Gauge { name, help, level }).collect())
}
