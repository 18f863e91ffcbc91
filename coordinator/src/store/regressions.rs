//! Regressions, as people read them.

use anyhow::Result;
use payoff_model::regression::Regression;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use sqlx::types::Json;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RegressionFilter {
    pub id: Option<i64>,
    pub series: String,
    /// Muted and closed ones too.
    pub all: bool,
    /// Only those with a smaller id.
    pub before: Option<i64>,
}

pub async fn list(
    pool: &PgPool,
    filter: &RegressionFilter,
    limit: u32,
    most_affected: u32,
) -> Result<Vec<Regression>> {
    let query = sqlx::query_scalar::<_, Json<Regression>>(
        "SELECT json_build_object(
             'id', id, 'series', series, 'from', from_revision, 'to', to_revision, 'state', state, 'bug', bug,
             'lines', line_count, 'kernels', kernels, 'targets', targets, 'merged_into', merged_into,
             'affected', ARRAY(
                 SELECT to_json(affected) FROM (
                     SELECT lines.*, ratio, failure, recovered, unconfirmed
                     FROM (SELECT * FROM rises WHERE regression_id = chosen.id
                           ORDER BY recovered IS NOT NULL, unconfirmed, ratio DESC, id LIMIT $6) AS worst
                     JOIN lines ON lines.id = line_id
                     ORDER BY recovered IS NOT NULL, unconfirmed, ratio DESC, worst.id) AS affected),
             'events', ARRAY(
                 SELECT json_build_object('at', rfc3339(happened), 'by', author, 'action', action, 'note', note)
                 FROM regression_events AS event WHERE regression_id = chosen.id ORDER BY event.id))
         FROM (SELECT * FROM regressions
               WHERE id = coalesce($1, id) AND $2 IN ('', series) AND (id < $4) IS NOT FALSE
                 AND ($3 OR id = $1 OR state IN ('open', 'acknowledged'))
               ORDER BY id DESC LIMIT $5) AS chosen
         ORDER BY id DESC",
    );
    let query = query.bind(filter.id).bind(&filter.series).bind(filter.all).bind(filter.before);
    let found = query.bind(i64::from(limit)).bind(i64::from(most_affected)).fetch_all(pool).await?;
    Ok(found.into_iter().map(|regression| regression.0).collect())
}

pub async fn series_of(pool: &PgPool, id: i64) -> Result<Option<String>> {
    Ok(sqlx::query_scalar("SELECT series FROM regressions WHERE id = $1")
        .bind(id)
        .fetch_optional(pool)
        .await?)
}
