//! The lines of each series, their observations, and which sweeps have been added to them.

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::history::{Line, Observation};
use payoff_proto::document;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::search::words;

pub async fn series_names(pool: &PgPool) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("SELECT DISTINCT series FROM sweeps WHERE series IS NOT NULL ORDER BY 1");
    Ok(query.fetch_all(pool).await?)
}

/// Those with an ended sweep that has not been added to them.
pub async fn untracked_series(pool: &PgPool) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT DISTINCT series FROM sweeps WHERE series IS NOT NULL AND NOT tracked AND state <> 'running'",
    );
    Ok(query.fetch_all(pool).await?)
}

/// Marks a series' ended sweeps as tracked, and returns those that were not, each with its revision.
pub async fn take_untracked(database: &mut PgConnection, series: &str) -> Result<Vec<(i64, String)>> {
    let query = sqlx::query_as(
        "UPDATE sweeps SET tracked = TRUE WHERE series = $1 AND NOT tracked AND state <> 'running' RETURNING id, revision",
    );
    Ok(query.bind(series).fetch_all(database).await?)
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LineFilter {
    pub series: String,
    /// Words that must all be among the line's names and parameters.
    pub q: String,
    /// Only lines with a greater id.
    pub after: i64,
}

pub async fn lines(pool: &PgPool, filter: &LineFilter, limit: u32) -> Result<Vec<Line>> {
    let query = sqlx::query_scalar::<_, Json<Line>>(
        r#"SELECT to_json(lines) FROM lines WHERE $1 IN ('', series) AND id > $3 AND NOT EXISTS (
               SELECT FROM unnest($2::text[]) AS word
               WHERE strpos(lower(concat_ws(' ', kernel, target, variant, translate(params::text, ':"', '='))), word) = 0)
           ORDER BY id LIMIT $4"#,
    );
    let query = query.bind(&filter.series).bind(words(&filter.q)).bind(filter.after).bind(i64::from(limit));
    Ok(query.fetch_all(pool).await?.into_iter().map(|line| line.0).collect())
}

pub async fn line_with_key(pool: &PgPool, key: &str) -> Result<Option<i64>> {
    Ok(sqlx::query_scalar("SELECT id FROM lines WHERE key = $1").bind(key).fetch_optional(pool).await?)
}

pub async fn observations(
    database: &mut PgConnection,
    lines: &[i64],
) -> Result<Vec<(Line, Vec<Observation>)>> {
    let query = sqlx::query_as(
        "SELECT to_json(lines), (SELECT coalesce(json_agg(observation), '[]') FROM observations WHERE line_id = id)
         FROM lines WHERE id = ANY($1) ORDER BY id",
    );
    let rows = query.bind(lines).fetch_all(database).await?;
    Ok(rows.into_iter().map(|(Json(line), Json(observations))| (line, observations)).collect())
}

/// Stores what a sweep adds to the line of each key, and returns those lines' ids.
pub async fn record(
    database: &mut PgConnection,
    sweep: i64,
    seen: &IndexMap<String, (Line, Observation)>,
) -> Result<Vec<i64>> {
    let keys = Vec::from_iter(seen.keys());
    let add_lines = sqlx::query(
        "INSERT INTO lines (key, series, kernel, target, variant, params, evidence, metric)
         SELECT key, line.* FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS new (key, document, place),
              json_to_record(document::json) AS line (series text, kernel text, target text, variant text,
                                                      params json, evidence text, metric text)
         WHERE NOT EXISTS (SELECT FROM lines WHERE key = new.key) ORDER BY place",
    );
    let lines: Vec<_> = seen.values().map(|(line, _)| document::encode(line)).collect();
    add_lines.bind(&keys).bind(lines).execute(&mut *database).await?;
    let add_observations = sqlx::query_scalar(
        "INSERT INTO observations
         SELECT id, $3, document::json FROM unnest($1::text[], $2::text[]) AS new (key, document) JOIN lines USING (key)
         ON CONFLICT (line_id, sweep_id) DO UPDATE SET observation = excluded.observation RETURNING line_id",
    );
    let observations: Vec<_> = seen.values().map(|(_, observation)| document::encode(observation)).collect();
    Ok(add_observations.bind(&keys).bind(observations).bind(sweep).fetch_all(database).await?)
}
