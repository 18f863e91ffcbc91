//! The lines of each series, their observations, and which sweeps have been added to them.

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::history::{FailedRun, Line, Observation};
use payoff_proto::document;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::search::{containing_patterns, setting_patterns};

/// What one sweep adds to a line.
pub type Seen = Result<Observation, FailedRun>;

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
    /// Words that must all be among the line's names and parameters. `n=16` means that value alone.
    pub q: String,
    /// Only lines with a greater id.
    pub after: i64,
}

pub async fn lines(pool: &PgPool, filter: &LineFilter, limit: u32) -> Result<Vec<Line>> {
    let query = sqlx::query_scalar::<_, Json<Line>>(
        r#"SELECT to_json(lines) FROM lines,
               lower(kernel || ' ' || target || ' ' || variant || ' ' || translate(params::text, ':"', '=')) AS names
           WHERE $1 IN ('', series) AND id > $3 AND names LIKE ALL ($2) AND names ~ ALL ($5)
           ORDER BY id LIMIT $4"#,
    );
    let query = query.bind(&filter.series).bind(containing_patterns(&filter.q)).bind(filter.after);
    let query = query.bind(i64::from(limit)).bind(setting_patterns(&filter.q));
    Ok(query.fetch_all(pool).await?.into_iter().map(|line| line.0).collect())
}

pub async fn line_with_key(pool: &PgPool, key: &str) -> Result<Option<i64>> {
    Ok(sqlx::query_scalar("SELECT id FROM lines WHERE key = $1").bind(key).fetch_optional(pool).await?)
}

#[derive(sqlx::FromRow)]
pub struct StoredLine {
    #[sqlx(json)]
    pub line: Line,
    #[sqlx(json)]
    pub observations: Vec<Observation>,
    #[sqlx(json)]
    pub failures: Vec<FailedRun>,
}

pub async fn observations(database: &mut PgConnection, lines: &[i64]) -> Result<Vec<StoredLine>> {
    let query = sqlx::query_as(
        "SELECT to_json(lines) AS line,
                (SELECT coalesce(json_agg(observation), '[]') FROM observations WHERE line_id = id) AS observations,
                (SELECT coalesce(json_agg(run), '[]') FROM failed_runs WHERE line_id = id) AS failures
         FROM lines WHERE id = ANY($1) ORDER BY id",
    );
    Ok(query.bind(lines).fetch_all(database).await?)
}

/// Stores what a sweep adds to the line of each key, and returns those lines' ids.
pub async fn record(
    database: &mut PgConnection,
    sweep: i64,
    seen: &IndexMap<String, (Line, Seen)>,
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
    // A sweep that was retried is recorded again, and what had failed may not have this time.
    let forget = sqlx::query_scalar("DELETE FROM failed_runs WHERE sweep_id = $1 RETURNING line_id");
    let mut ids: Vec<i64> = forget.bind(sweep).fetch_all(&mut *database).await?;
    let add = sqlx::query_scalar::<_, i64>(
        "WITH new AS (
             SELECT id, observation::json, run::json
             FROM unnest($1::text[], $2::text[], $3::text[]) AS new (key, observation, run) JOIN lines USING (key)),
         observed AS (
             INSERT INTO observations SELECT id, $4, observation FROM new WHERE observation IS NOT NULL
             ON CONFLICT (line_id, sweep_id) DO UPDATE SET observation = excluded.observation),
         failed AS (INSERT INTO failed_runs SELECT id, $4, run FROM new WHERE run IS NOT NULL)
         SELECT id FROM new",
    );
    let observations =
        Vec::from_iter(seen.values().map(|(_, seen)| seen.as_ref().ok().map(document::encode)));
    let failures = Vec::from_iter(seen.values().map(|(_, seen)| seen.as_ref().err().map(document::encode)));
    ids.extend(add.bind(&keys).bind(observations).bind(failures).bind(sweep).fetch_all(database).await?);
    Ok(ids)
}
