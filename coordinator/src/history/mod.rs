//! Series across revisions: their lines, and their regressions.

mod observing;
mod tracking;

use anyhow::{Result, anyhow, ensure};
use payoff_model::history::{History, Line, Observation, Regression, Triage};
use payoff_model::sweep::Evidence;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::Coordinator;

async fn histories(database: &mut PgConnection, lines: &[i64]) -> Result<Vec<History>> {
    let query = sqlx::query_as::<_, (Json<Line>, Json<Vec<Observation>>)>(
        "SELECT to_json(lines), (SELECT coalesce(json_agg(observation), '[]') FROM observations WHERE line_id = id)
         FROM lines WHERE id = ANY($1) ORDER BY id",
    );
    let history = |(Json(line), Json(observations)): (Json<Line>, Json<Vec<_>>)| {
        let is_exact = matches!(line.evidence, Evidence::Counted | Evidence::Modelled);
        History { segments: payoff_stats::history::segments(&observations, is_exact), line }
    };
    Ok(query.bind(lines).fetch_all(database).await?.into_iter().map(history).collect())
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

impl Coordinator {
    pub async fn series_names(&self) -> Result<Vec<String>> {
        let query =
            sqlx::query_scalar("SELECT DISTINCT series FROM sweeps WHERE series IS NOT NULL ORDER BY 1");
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn lines(&self, filter: &LineFilter, limit: u32) -> Result<Vec<Line>> {
        let query = sqlx::query_scalar::<_, Json<Line>>(
            r#"SELECT to_json(lines) FROM lines WHERE $1 IN ('', series) AND id > $3 AND NOT EXISTS (
                   SELECT FROM unnest($2::text[]) AS word
                   WHERE strpos(lower(concat_ws(' ', kernel, target, variant, translate(params::text, ':"', '='))), word) = 0)
               ORDER BY id LIMIT $4"#,
        );
        let query = query
            .bind(&filter.series)
            .bind(crate::listing::words(&filter.q))
            .bind(filter.after)
            .bind(i64::from(limit));
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(|line| line.0).collect())
    }

    pub async fn history(&self, line: i64) -> Result<Option<History>> {
        Ok(histories(&mut *self.pool.acquire().await?, &[line]).await?.pop())
    }

    /// The line on which a comparison's variant stands.
    pub async fn line_of(&self, report: &payoff_model::report::Report) -> Result<Option<i64>> {
        let Some(series) = &report.series else { return Ok(None) };
        let key = observing::observe(report, series, "").into_keys().next();
        Ok(sqlx::query_scalar("SELECT id FROM lines WHERE key = $1")
            .bind(key)
            .fetch_optional(&self.pool)
            .await?)
    }

    /// The newest first, each with up to `most_affected` of its lines.
    pub async fn regressions(
        &self,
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
        let found = query.bind(i64::from(limit)).bind(i64::from(most_affected)).fetch_all(&self.pool).await?;
        Ok(found.into_iter().map(|regression| regression.0).collect())
    }

    /// Changes what is given. An empty `bug` removes the link. False if there is no such regression.
    pub async fn triage(&self, id: i64, state: Option<Triage>, bug: Option<&str>) -> Result<bool> {
        ensure!(
            state != Some(Triage::Closed),
            "a regression closes when its series recovers; mute it to hide it"
        );
        let bug = bug.map(str::trim);
        if let Some(bug) = bug.filter(|bug| !bug.is_empty()) {
            payoff_model::text::check_name(bug)
                .map_err(|message| anyhow!(message.replace("a name", "a bug's link")))?;
        }
        let query = sqlx::query(
            "UPDATE regressions SET triage = coalesce($2, triage), bug = nullif(coalesce($3, bug), '') WHERE id = $1",
        );
        Ok(query
            .bind(id)
            .bind(state.map(Triage::as_str))
            .bind(bug)
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0)
    }
}
