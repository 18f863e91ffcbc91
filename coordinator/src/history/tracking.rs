//! Adds ended sweeps to their series, and works out the regressions again.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_model::history::Change;
use payoff_model::revision::order_key;
use payoff_proto::document;
use sqlx::PgConnection;

use super::observing::observe;
use crate::Coordinator;

/// Lines whose observations are in memory at once.
const CHUNK: usize = 100;

#[derive(sqlx::FromRow)]
struct Earlier {
    line_id: i64,
    regression_id: i64,
    from_revision: String,
    to_revision: String,
}

impl Earlier {
    fn overlaps(&self, change: &Change) -> bool {
        order_key(&self.from_revision) < order_key(&change.to)
            && order_key(&change.from) < order_key(&self.to_revision)
    }
}

/// The regression for a range. One that a backfilled revision has narrowed keeps its id, and what people said of it.
async fn regression_for(
    database: &mut PgConnection,
    series: &str,
    (from, to): &(String, String),
    ancestor: Option<i64>,
    ranges: &[String],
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
    Ok(query.bind(series).bind(from).bind(to).bind(ancestor).bind(ranges).fetch_one(database).await?)
}

async fn find_regressions(database: &mut PgConnection, series: &str, lines: &[i64]) -> Result<()> {
    let mut ranges: IndexMap<(String, String), Vec<(i64, Change)>> = IndexMap::new();
    for chunk in lines.chunks(CHUNK) {
        for history in super::histories(database, chunk).await? {
            for change in
                history.segments.into_iter().flat_map(|segment| segment.changes).filter(Change::is_regression)
            {
                ranges
                    .entry((change.from.clone(), change.to.clone()))
                    .or_default()
                    .push((history.line.id, change));
            }
        }
    }
    let deleted = sqlx::query_as::<_, Earlier>(
        "DELETE FROM rises USING regressions WHERE line_id = ANY($1) AND id = regression_id
         RETURNING line_id, regression_id, from_revision, to_revision",
    );
    let mut earlier: HashMap<i64, Vec<Earlier>> = HashMap::new();
    for rise in deleted.bind(lines).fetch_all(&mut *database).await? {
        earlier.entry(rise.line_id).or_default().push(rise);
    }
    let all_ranges: Vec<_> = ranges.keys().map(|(from, to)| format!("{from}\n{to}")).collect();
    for (range, rises) in &ranges {
        let ancestor = rises
            .iter()
            .find_map(|(line, change)| earlier.get(line)?.iter().find(|old| old.overlaps(change)));
        let id = regression_for(database, series, range, ancestor.map(|old| old.regression_id), &all_ranges)
            .await?;
        sqlx::query("INSERT INTO rises SELECT $1, * FROM unnest($2::bigint[], $3::float8[], $4::text[])")
            .bind(id)
            .bind(rises.iter().map(|(line, _)| *line).collect::<Vec<_>>())
            .bind(rises.iter().map(|(_, change)| change.after / change.before).collect::<Vec<_>>())
            .bind(rises.iter().map(|(_, change)| change.recovered.as_deref()).collect::<Vec<_>>())
            .execute(&mut *database)
            .await?;
    }
    // One that further data has explained away is forgotten, unless somebody has said something of it.
    let forget = sqlx::query(
        "DELETE FROM regressions WHERE series = $1 AND triage = 'open' AND bug IS NULL
         AND NOT EXISTS (SELECT FROM rises WHERE regression_id = id)",
    );
    forget.bind(series).execute(database).await?;
    Ok(())
}

impl Coordinator {
    /// Returns the lines that the sweep adds to.
    async fn record_observations(
        &self,
        database: &mut PgConnection,
        sweep: i64,
        series: &str,
        revision: &str,
    ) -> Result<Vec<i64>> {
        let report = self.report(Some(sweep), false).await?.context("a sweep has vanished")?;
        let seen = observe(&report, series, revision);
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
        let observations: Vec<_> =
            seen.values().map(|(_, observation)| document::encode(observation)).collect();
        Ok(add_observations.bind(&keys).bind(observations).bind(sweep).fetch_all(database).await?)
    }

    /// Brings every series up to date. It costs one query if they are.
    pub async fn track(&self) -> Result<()> {
        // Each call holds two connections, so many at once could starve each other.
        let _alone = self.tracking.lock().await;
        let behind = sqlx::query_scalar::<_, String>(
            "SELECT DISTINCT series FROM sweeps WHERE series IS NOT NULL AND NOT tracked AND state <> 'running'",
        );
        for series in behind.fetch_all(&self.pool).await? {
            let mut transaction = self.pool.begin().await?;
            sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))")
                .bind(&series)
                .execute(&mut *transaction)
                .await?;
            let sweeps = sqlx::query_as::<_, (i64, String)>(
                "UPDATE sweeps SET tracked = TRUE WHERE series = $1 AND NOT tracked AND state <> 'running' RETURNING id, revision",
            );
            let mut lines = BTreeSet::new();
            for (sweep, revision) in sweeps.bind(&series).fetch_all(&mut *transaction).await? {
                lines.extend(self.record_observations(&mut transaction, sweep, &series, &revision).await?);
            }
            find_regressions(&mut transaction, &series, &Vec::from_iter(lines)).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
