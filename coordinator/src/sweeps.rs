//! Starts and stops sweeps.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, ensure};
use payoff_model::fleet::Priority;
use payoff_model::plan::Plan;
use payoff_model::report::State;
use payoff_model::sweep::Evidence;
use payoff_proto::document;
use sqlx::PgConnection;
use sqlx::types::Json;
use tokio::sync::Mutex;

use crate::Coordinator;
use crate::queue::{Jobs, Queue};
use crate::routing::Bindings;
use crate::store::{artifacts, builds, comparisons};

pub struct Submission {
    pub plan: Plan,
    pub builder: Option<String>,
    pub priority: Priority,
    pub key: String,
    pub token_id: Option<i64>,
}

#[derive(sqlx::FromRow)]
pub struct Running {
    pub id: i64,
    pub owner: Option<String>,
    pub builder: Option<String>,
    pub bindings: Json<Bindings>,
}

/// The row's lock keeps a second coordinator from doing the same work.
pub async fn lock_running(database: &mut PgConnection, sweep: i64) -> Result<Option<Running>> {
    let query = sqlx::query_as(
        "SELECT id, owner, builder, bindings FROM sweeps WHERE id = $1 AND state = 'running' FOR NO KEY UPDATE SKIP LOCKED",
    );
    Ok(query.bind(sweep).fetch_optional(database).await?)
}

impl Running {
    pub async fn bind(&mut self, database: &mut PgConnection, bindings: Bindings) -> Result<()> {
        let query = sqlx::query("UPDATE sweeps SET bindings = $2::json WHERE id = $1");
        query.bind(self.id).bind(document::encode(&bindings)).execute(database).await?;
        self.bindings = Json(bindings);
        Ok(())
    }
}

/// The plans used last. A stored plan never changes.
#[derive(Default)]
pub struct Plans(Mutex<VecDeque<(i64, Arc<Plan>)>>);

impl Plans {
    const MOST: usize = 256;

    pub async fn get(&self, database: &mut PgConnection, sweep: i64) -> Result<Arc<Plan>> {
        if let Some((_, plan)) = self.0.lock().await.iter().find(|(id, _)| *id == sweep) {
            return Ok(plan.clone());
        }
        let Json(plan): Json<Plan> = sqlx::query_scalar("SELECT plan FROM sweeps WHERE id = $1")
            .bind(sweep)
            .fetch_one(database)
            .await?;
        let plan = Arc::new(plan);
        let mut recent = self.0.lock().await;
        recent.push_front((sweep, plan.clone()));
        recent.truncate(Self::MOST);
        Ok(plan)
    }
}

/// Ends a running sweep and takes its jobs out of the queue.
pub async fn end(database: &mut PgConnection, sweep: i64, state: State) -> Result<()> {
    let ending =
        sqlx::query("UPDATE sweeps SET state = $2, ended = now() WHERE id = $1 AND state = 'running'");
    ending.bind(sweep).bind(state.as_str()).execute(&mut *database).await?;
    Queue::withdraw(database, sweep, Jobs::All).await?;
    // Last, so that it counts a result that was on its way in.
    sqlx::query("UPDATE sweeps SET tally = tally(id) WHERE id = $1").bind(sweep).execute(database).await?;
    Ok(())
}

impl Coordinator {
    pub(crate) async fn submit(&self, submission: &Submission) -> Result<i64> {
        let Submission { plan, builder, priority, key, token_id } = submission;
        ensure!(
            plan.sweep.series.is_some() == plan.sweep.revision.is_some(),
            "a series and a revision go together"
        );
        ensure!(!key.is_empty(), "a submission needs a key");
        let is_own = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM agents WHERE session = $1 AND NOT shared AND token_id IS NOT DISTINCT FROM $2)",
        );
        let is_own: bool = is_own.bind(builder).bind(token_id).fetch_one(&self.pool).await?;
        ensure!(
            if plan.upload.is_some() { builder.is_none() } else { is_own },
            "a sweep comes either with its files or with a builder of the submitter's own"
        );
        let mut transaction = self.pool.begin().await?;
        let (sweep, is_new) = sqlx::query_as(
            "INSERT INTO sweeps (name, plan, owner, builder, priority, key, token_id, series, revision, tops_up)
             VALUES ($1, $2::json, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING id, xmax = 0",
        )
        .bind(&plan.sweep.name)
        .bind(document::encode(plan))
        .bind(&self.settings.owner)
        .bind(builder)
        .bind(priority.rank())
        .bind(key)
        .bind(token_id)
        .bind(&plan.sweep.series)
        .bind(&plan.sweep.revision).bind(plan.tops_up)
        .fetch_one(&mut *transaction)
        .await?;
        if is_new {
            builds::insert(&mut transaction, sweep, &plan.cells()).await?;
            comparisons::insert(&mut transaction, sweep, &plan.first_comparisons()).await?;
            let archive = Vec::from_iter(plan.upload.as_ref().map(|upload| &upload.archive));
            artifacts::refer(&mut transaction, sweep, &archive).await?;
            tracing::info!(sweep, name = plan.sweep.name, "a sweep was submitted");
        }
        transaction.commit().await?;
        self.changes.note(sweep);
        Ok(sweep)
    }

    /// The name of the token that a sweep came with. None if there is no such sweep.
    pub(crate) async fn submitter(&self, sweep: i64) -> Result<Option<Option<String>>> {
        let query = sqlx::query_scalar(
            "SELECT (SELECT name FROM tokens WHERE id = token_id) FROM sweeps WHERE id = $1",
        );
        Ok(query.bind(sweep).fetch_optional(&self.pool).await?)
    }

    /// Reopens what failed or was cancelled, and returns how many comparisons are then open.
    pub(crate) async fn retry(&self, sweep: i64) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let head = sqlx::query_as(
            "SELECT owner IS NULL, builder IS NULL, state = 'running' FROM sweeps WHERE id = $1 FOR NO KEY UPDATE",
        );
        let (is_the_farms, can_rebuild, is_running): (bool, _, _) =
            head.bind(sweep).fetch_one(&mut *transaction).await?;
        let plan = self.plans.get(&mut transaction, sweep).await?;
        ensure!(
            plan.sweep.targets[0].evidence != Evidence::Imported,
            "sweep {sweep} was imported, so payoff cannot run it"
        );
        ensure!(is_the_farms, "sweep {sweep} came from `payoff run`; run it again");
        builds::reopen(&mut transaction, sweep, can_rebuild, is_running).await?;
        let open = comparisons::reopen(&mut transaction, sweep, is_running).await?;
        if open > 0 {
            let query = sqlx::query(
                "UPDATE sweeps SET state = 'running', ended = NULL, tally = NULL, tracked = FALSE WHERE id = $1",
            );
            query.bind(sweep).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        self.changes.note(sweep);
        Ok(open)
    }

    pub(crate) async fn interrupt(&self, sweep: i64) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        end(&mut transaction, sweep, State::Interrupted).await?;
        transaction.commit().await?;
        self.ended.send_replace(());
        Ok(())
    }

    /// A `payoff run` holds a lock while it lives. A sweep whose owner's lock is free was killed.
    pub(crate) async fn interrupt_orphans(&self) -> Result<()> {
        let orphans = sqlx::query_scalar(
            "SELECT id FROM sweeps
             WHERE state = 'running' AND owner IS NOT NULL AND pg_try_advisory_xact_lock(hashtextextended(owner, 0))",
        );
        for sweep in orphans.fetch_all(&self.pool).await? {
            self.interrupt(sweep).await?;
        }
        Ok(())
    }
}
