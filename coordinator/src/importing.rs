//! Stores other tools' results as sweeps that have already ended.

use anyhow::Result;
use indexmap::IndexSet;
use payoff_model::build::Failure;
use payoff_model::import::{Import, Imported, Reading};
use payoff_model::report::State;
use payoff_model::run::{Finding, Verdict};
use payoff_model::text::diagnostic;
use payoff_proto::{artifact, document};
use payoff_stats::change_points::median;
use sqlx::PgConnection;

use crate::store::{builds, comparisons};
use crate::{Coordinator, sweeps};

fn finding(reading: &Reading) -> Finding {
    match &reading.runs {
        Ok(runs) => Finding {
            value: Some(median(runs.iter().copied())),
            runs: runs.clone(),
            ..Finding::bare(Verdict::Unpaired)
        },
        Err(error) => Finding::failed(Failure::new(diagnostic(error.as_bytes()))),
    }
}

async fn store(database: &mut PgConnection, import: &Import, token_id: Option<i64>) -> Result<Imported> {
    let (plan, places) = import.plan();
    // Keyed by what the file says, so that neither its name nor its layout makes it new.
    let key = format!("import {}", artifact::hash(document::encode(import).as_bytes()));
    let known = sqlx::query_scalar("SELECT id FROM sweeps WHERE key = $1").bind(&key);
    if let Some(sweep) = known.fetch_optional(&mut *database).await? {
        return Ok(Imported { sweep, is_new: false });
    }
    let added = sqlx::query_scalar(
        "INSERT INTO sweeps (name, plan, priority, key, token_id, series, revision)
         VALUES ($1, $2::json, 0, $3, $4, $5, $6) RETURNING id",
    );
    let added = added.bind(&plan.sweep.name).bind(document::encode(&plan)).bind(key).bind(token_id);
    let sweep = added.bind(&plan.sweep.series).bind(&plan.sweep.revision).fetch_one(&mut *database).await?;
    let cells: IndexSet<_> = places.iter().map(|(cell, _)| *cell).collect();
    builds::insert(database, sweep, &Vec::from_iter(cells)).await?;
    comparisons::insert(database, sweep, &places).await?;
    let (verdicts, findings): (Vec<_>, Vec<_>) = import
        .results
        .iter()
        .map(finding)
        .map(|each| (each.verdict.as_str(), document::encode(&each)))
        .unzip();
    let finish = sqlx::query(
        "WITH built AS (UPDATE builds SET state = 'done', released = TRUE WHERE sweep_id = $1)
         UPDATE comparisons SET state = 'done', verdict = found.verdict, finding = found.finding::json
         FROM unnest(ARRAY(SELECT id FROM comparisons WHERE sweep_id = $1 ORDER BY id), $2::text[], $3::text[])
              AS found (id, verdict, finding)
         WHERE comparisons.id = found.id",
    );
    finish.bind(sweep).bind(verdicts).bind(findings).execute(&mut *database).await?;
    sweeps::end(database, sweep, State::Finished).await?;
    Ok(Imported { sweep, is_new: true })
}

impl Coordinator {
    /// All of them, or none.
    pub(crate) async fn import(&self, imports: &[Import], token_id: Option<i64>) -> Result<Vec<Imported>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT pg_advisory_xact_lock(hashtextextended('import', 2))")
            .execute(&mut *transaction)
            .await?;
        let mut stored = Vec::new();
        for import in imports {
            stored.push(store(&mut transaction, import, token_id).await?);
        }
        transaction.commit().await?;
        Ok(stored)
    }
}
