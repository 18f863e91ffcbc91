//! Regressions, and the rises that each is made of.

use std::collections::HashMap;

use anyhow::Result;
use payoff_model::history::{Regression, Triage};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use crate::types::rise::{EarlierRise, RevisionRange, Rise};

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
        "WITH chosen AS (
             SELECT * FROM (
                 SELECT *, CASE WHEN EXISTS (SELECT FROM rises WHERE regression_id = id AND recovered IS NULL)
                           THEN triage ELSE 'closed' END AS state
                 FROM regressions WHERE id = coalesce($1, id) AND $2 IN ('', series) AND (id < $4) IS NOT FALSE) AS judged
             WHERE $3 OR id = $1 OR state IN ('open', 'acknowledged') ORDER BY id DESC LIMIT $5)
         SELECT json_build_object(
             'id', id, 'series', series, 'from', from_revision, 'to', to_revision, 'state', state, 'bug', bug,
             'lines', totals.count, 'kernels', coalesce(totals.kernels, '{}'), 'affected', coalesce(worst.all, '[]'))
         FROM chosen,
         LATERAL (SELECT count(*), array_agg(DISTINCT kernel) AS kernels
                  FROM rises JOIN lines ON lines.id = line_id WHERE regression_id = chosen.id) AS totals,
         LATERAL (SELECT json_agg(affected) AS all FROM (
                      SELECT lines.*, ratio, recovered FROM rises JOIN lines ON lines.id = line_id
                      WHERE regression_id = chosen.id ORDER BY recovered IS NOT NULL, ratio DESC LIMIT $6) AS affected) AS worst
         ORDER BY id DESC",
    );
    let query = query.bind(filter.id).bind(&filter.series).bind(filter.all).bind(filter.before);
    let found = query.bind(i64::from(limit)).bind(i64::from(most_affected)).fetch_all(pool).await?;
    Ok(found.into_iter().map(|regression| regression.0).collect())
}

/// False if there is no such regression.
pub async fn triage(pool: &PgPool, id: i64, state: Option<Triage>, bug: Option<&str>) -> Result<bool> {
    let query = sqlx::query(
        "UPDATE regressions SET triage = coalesce($2, triage), bug = nullif(coalesce($3, bug), '') WHERE id = $1",
    );
    Ok(query.bind(id).bind(state.map(Triage::as_str)).bind(bug).execute(pool).await?.rows_affected() > 0)
}

/// Deletes these lines' rises, and returns them by line.
pub async fn take_rises(
    database: &mut PgConnection,
    lines: &[i64],
) -> Result<HashMap<i64, Vec<EarlierRise>>> {
    let query = sqlx::query_as(
        "DELETE FROM rises USING regressions WHERE line_id = ANY($1) AND id = regression_id
         RETURNING line_id, regression_id, from_revision, to_revision",
    );
    let mut earlier: HashMap<i64, Vec<EarlierRise>> = HashMap::new();
    for (line, regression, from, to) in query.bind(lines).fetch_all(database).await? {
        earlier.entry(line).or_default().push(EarlierRise { regression, range: RevisionRange { from, to } });
    }
    Ok(earlier)
}

/// The ranges that have rises now, as [`for_range`] matches them.
pub struct CurrentRanges(Vec<String>);

impl<'a> FromIterator<&'a RevisionRange> for CurrentRanges {
    fn from_iter<I: IntoIterator<Item = &'a RevisionRange>>(ranges: I) -> Self {
        Self(ranges.into_iter().map(|RevisionRange { from, to }| format!("{from}\n{to}")).collect())
    }
}

/// The regression for a range. One that a backfilled revision has narrowed keeps its id, and what people said of it.
pub async fn for_range(
    database: &mut PgConnection,
    series: &str,
    RevisionRange { from, to }: &RevisionRange,
    inherited: Option<i64>,
    current: &CurrentRanges,
) -> Result<i64> {
    let query = sqlx::query_scalar(
        "WITH same AS (SELECT id FROM regressions WHERE (series, from_revision, to_revision) = ($1, $2, $3)),
         moved AS (
             UPDATE regressions SET from_revision = $2, to_revision = $3
             WHERE id = $4 AND NOT EXISTS (SELECT FROM same) AND from_revision || E'\\n' || to_revision <> ALL($5)
               AND NOT EXISTS (SELECT FROM rises WHERE regression_id = $4) RETURNING id),
         added AS (
             INSERT INTO regressions (series, from_revision, to_revision, triage, bug)
             SELECT $1, $2, $3, coalesce((SELECT triage FROM regressions WHERE id = $4), 'open'),
                    (SELECT bug FROM regressions WHERE id = $4)
             WHERE NOT EXISTS (SELECT FROM same) AND NOT EXISTS (SELECT FROM moved) RETURNING id)
         SELECT id FROM same UNION ALL SELECT id FROM moved UNION ALL SELECT id FROM added",
    );
    Ok(query.bind(series).bind(from).bind(to).bind(inherited).bind(&current.0).fetch_one(database).await?)
}

pub async fn insert_rises(database: &mut PgConnection, regression: i64, rises: &[Rise]) -> Result<()> {
    sqlx::query("INSERT INTO rises SELECT $1, * FROM unnest($2::bigint[], $3::float8[], $4::text[])")
        .bind(regression)
        .bind(rises.iter().map(|rise| rise.line).collect::<Vec<_>>())
        .bind(rises.iter().map(|rise| rise.change.after / rise.change.before).collect::<Vec<_>>())
        .bind(rises.iter().map(|rise| rise.change.recovered.as_deref()).collect::<Vec<_>>())
        .execute(database)
        .await?;
    Ok(())
}

/// One that further data has explained away is forgotten, unless somebody has said something of it.
pub async fn forget_empty(database: &mut PgConnection, series: &str) -> Result<()> {
    let query = sqlx::query(
        "DELETE FROM regressions WHERE series = $1 AND triage = 'open' AND bug IS NULL
         AND NOT EXISTS (SELECT FROM rises WHERE regression_id = id)",
    );
    query.bind(series).execute(database).await?;
    Ok(())
}
