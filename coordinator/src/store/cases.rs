//! Regressions with all their rises, as tracking and triage change them. The caller holds the series' lock.

use std::collections::HashMap;

use anyhow::Result;
use payoff_model::param::Point;
use payoff_model::regression::Triage;
use payoff_proto::document;
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::types::rise::{Case, FiledRise, Rise, Span, Test};

#[derive(sqlx::FromRow)]
struct CaseRow {
    id: i64,
    from_revision: String,
    to_revision: String,
    #[sqlx(try_from = "String")]
    triage: Triage,
    bug: Option<String>,
    merged_into: Option<i64>,
}

#[derive(Serialize, sqlx::FromRow)]
struct RiseRow {
    id: Option<i64>,
    regression_id: i64,
    line_id: i64,
    revisions: [String; 4],
    ratio: f64,
    reach: f64,
    failure: Option<String>,
    recovered: Option<String>,
    unconfirmed: bool,
    triaged_ratio: Option<f64>,
}

#[derive(sqlx::FromRow)]
struct RiseOnLine {
    #[sqlx(flatten)]
    row: RiseRow,
    kernel: String,
    params: Json<Point>,
    metric: String,
}

impl RiseRow {
    fn new(regression_id: i64, FiledRise { id, rise, triaged_ratio }: FiledRise) -> Self {
        let Rise { line, harm, reach, likeliest, widest, standing, .. } = rise;
        let ((ratio, failure), (recovered, unconfirmed)) = (harm.into(), standing.into());
        let revisions = [likeliest.from, likeliest.to, widest.from, widest.to].map(|revision| revision.name);
        Self {
            id,
            regression_id,
            line_id: line,
            revisions,
            ratio,
            reach,
            failure,
            recovered,
            unconfirmed,
            triaged_ratio,
        }
    }
}

impl From<RiseOnLine> for FiledRise {
    fn from(RiseOnLine { row, kernel, params, metric }: RiseOnLine) -> Self {
        let [from, to, earliest, latest] = &row.revisions;
        let rise = Rise {
            line: row.line_id,
            test: Test::new(kernel, params.0, metric),
            harm: (row.ratio, row.failure).into(),
            reach: row.reach,
            likeliest: Span::new(from, to),
            widest: Span::new(earliest, latest),
            standing: (row.recovered, row.unconfirmed).into(),
        };
        Self { id: row.id, rise, triaged_ratio: row.triaged_ratio }
    }
}

/// A series' regressions, the oldest first, or `only` one of them.
pub async fn load(database: &mut PgConnection, series: &str, only: Option<i64>) -> Result<Vec<Case>> {
    let query = sqlx::query_as::<_, CaseRow>(
        "SELECT id, from_revision, to_revision, triage, bug, merged_into FROM regressions
         WHERE series = $1 AND id = coalesce($2, id) ORDER BY id",
    );
    let rows = query.bind(series).bind(only).fetch_all(&mut *database).await?;
    let query = sqlx::query_as::<_, RiseOnLine>(
        "SELECT rises.*, kernel, params, metric FROM rises JOIN lines ON lines.id = line_id
         WHERE regression_id = ANY($1) ORDER BY rises.id",
    );
    let mut rises: HashMap<i64, Vec<FiledRise>> = HashMap::new();
    for rise in query.bind(Vec::from_iter(rows.iter().map(|row| row.id))).fetch_all(database).await? {
        rises.entry(rise.row.regression_id).or_default().push(rise.into());
    }
    let case = |CaseRow { id, from_revision, to_revision, triage, bug, merged_into }| Case {
        id: Some(id),
        span: Span::new(&from_revision, &to_revision),
        triage,
        bug,
        merged_into,
        rises: rises.remove(&id).unwrap_or_default(),
        news: Vec::new(),
    };
    Ok(rows.into_iter().map(case).collect())
}

async fn write_row(database: &mut PgConnection, series: &str, case: &Case) -> Result<i64> {
    let query = sqlx::query_scalar(
        "WITH added AS (
             INSERT INTO regressions (series, from_revision, to_revision, triage, state, bug)
             SELECT $2, $3, $4, $5, $6, $7 WHERE $1::bigint IS NULL RETURNING id),
         changed AS (
             UPDATE regressions SET (from_revision, to_revision, triage, state, bug, merged_into) = ($3, $4, $5, $6, $7, $8)
             WHERE id = $1 RETURNING id)
         SELECT id FROM added UNION ALL SELECT id FROM changed",
    );
    let query = query.bind(case.id).bind(series).bind(&case.span.from.name).bind(&case.span.to.name);
    let query = query.bind(case.triage.as_str()).bind(case.state().as_str()).bind(&case.bug);
    Ok(query.bind(case.merged_into).fetch_one(database).await?)
}

async fn write_rises(database: &mut PgConnection, rows: &[RiseRow]) -> Result<()> {
    let query = sqlx::query(
        "WITH new AS (SELECT * FROM json_populate_recordset(NULL::rises, $1::json)),
         added AS (
             INSERT INTO rises (regression_id, line_id, revisions, ratio, reach, failure, recovered, unconfirmed, triaged_ratio)
             SELECT regression_id, line_id, revisions, ratio, reach, failure, recovered, unconfirmed, triaged_ratio
             FROM new WHERE id IS NULL)
         UPDATE rises SET (regression_id, revisions, ratio, reach, failure, recovered, unconfirmed, triaged_ratio) =
             (new.regression_id, new.revisions, new.ratio, new.reach, new.failure, new.recovered, new.unconfirmed, new.triaged_ratio)
         FROM new WHERE rises.id = new.id",
    );
    query.bind(document::encode(&rows)).execute(database).await?;
    Ok(())
}

/// Writes what differs from `loaded`, which `cases` begins with. Their news is logged as the `author`'s.
pub async fn save(
    database: &mut PgConnection,
    series: &str,
    loaded: &[Case],
    cases: Vec<Case>,
    author: Option<&str>,
) -> Result<()> {
    let (mut ids, mut rows) = (Vec::new(), Vec::new());
    for (index, case) in
        cases.into_iter().enumerate().filter(|(index, case)| loaded.get(*index) != Some(case))
    {
        let id = write_row(database, series, &case).await?;
        for (action, note) in &case.news {
            let log = sqlx::query(
                "INSERT INTO regression_events (regression_id, author, action, note) VALUES ($1, $2, $3, $4)",
            );
            log.bind(id).bind(author).bind(action.as_str()).bind(note).execute(&mut *database).await?;
        }
        let stored = loaded.get(index).into_iter().flat_map(|case| &case.rises);
        let stored: HashMap<_, _> = stored.map(|filed| (filed.id, filed)).collect();
        let changed = case.rises.into_iter().filter(|filed| stored.get(&filed.id) != Some(&filed));
        rows.extend(changed.map(|filed| RiseRow::new(id, filed)));
        ids.push(id);
    }
    write_rises(database, &rows).await?;
    sqlx::query("SELECT sum_up_rises(id) FROM unnest($1::bigint[]) AS id")
        .bind(ids)
        .execute(database)
        .await?;
    Ok(())
}
