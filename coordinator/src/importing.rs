//! Stores other tools' results as sweeps that have already ended.

use anyhow::Result;
use indexmap::IndexSet;
use payoff_model::arch::{Arch, RecordedArch};
use payoff_model::artifact;
use payoff_model::failure::{FailureKind, Fault, Stage};
use payoff_model::finding::{Finding, Verdict};
use payoff_model::fleet::Priority;
use payoff_model::import::{Import, Imported, Reading};
use payoff_model::origin::Origin;
use payoff_model::report::State;
use payoff_model::text::diagnostic;
use payoff_proto::document;
use payoff_stats::change_points::median;
use sqlx::PgConnection;

use crate::coordinator::Coordinator;
use crate::store::{builds, comparisons, locks, sweeps};
use crate::types::sweep::Submission;

fn finding(reading: &Reading) -> Finding {
    match &reading.runs {
        Ok(runs) => Finding {
            value: Some(median(runs.iter().copied())),
            runs: runs.clone(),
            ..Finding::bare(Verdict::Unpaired)
        },
        Err(error) => Finding::failed(
            Fault::new(FailureKind::Reported, diagnostic(error.as_bytes())).of_neither_side(Stage::Import),
        ),
    }
}

/// From what the file says, so that neither its name nor its layout makes it new.
fn key(import: &Import) -> String {
    format!("import {}", artifact::hash(document::encode(import).as_bytes()))
}

async fn stored_before(database: &mut PgConnection, import: &Import) -> Result<Option<i64>> {
    let mut keys = vec![key(import)];
    // It may be here under an architecture that `--arch` gave, or that an older payoff assumed.
    if import.arch == RecordedArch::Unknown {
        let on = |&arch| key(&Import { arch: RecordedArch::Known(arch), ..import.clone() });
        keys.extend(Arch::ALL.iter().map(on));
    }
    for key in keys {
        if let Some(sweep) = sweeps::with_key(database, &key).await? {
            return Ok(Some(sweep));
        }
    }
    Ok(None)
}

async fn store(database: &mut PgConnection, import: &Import, token_id: Option<i64>) -> Result<Imported> {
    let (tests, places) = import.tests();
    if let Some(sweep) = stored_before(database, import).await? {
        return Ok(Imported { sweep, is_new: false });
    }
    let submission = Submission {
        origin: Origin::Import(tests),
        builder: None,
        priority: Priority::Normal,
        key: key(import),
        token_id,
    };
    let (sweep, _) = sweeps::insert(database, &submission, None).await?;
    let cells: IndexSet<_> = places.iter().map(|(cell, _)| *cell).collect();
    builds::insert(database, sweep, &Vec::from_iter(cells)).await?;
    comparisons::insert(database, sweep, &places).await?;
    let findings: Vec<_> = import.results.iter().map(finding).collect();
    comparisons::finish_imported(database, sweep, &findings).await?;
    sweeps::end(database, sweep, State::Finished).await?;
    Ok(Imported { sweep, is_new: true })
}

impl Coordinator {
    /// All of them, or none.
    pub(crate) async fn import(&self, imports: &[Import], token_id: Option<i64>) -> Result<Vec<Imported>> {
        let mut transaction = self.pool.begin().await?;
        locks::lock_imports(&mut transaction).await?;
        let mut stored = Vec::new();
        for import in imports {
            stored.push(store(&mut transaction, import, token_id).await?);
        }
        transaction.commit().await?;
        Ok(stored)
    }
}
