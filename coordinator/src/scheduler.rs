//! Moves each running sweep on: releases comparisons whose builds are done, and feeds the queue.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use payoff_model::build::{BuildOutcome, Failure};
use payoff_model::machine::BUILD_ABILITY;
use payoff_model::plan::Plan;
use payoff_model::report::State;
use payoff_model::run::Finding;
use sqlx::PgConnection;

use crate::queue::{NewJob, machine_ability, session_ability};
use crate::store::{builds, comparisons};
use crate::{Coordinator, next_phase, sweeps};

/// Unclaimed jobs for each sweep and target. A long queue slows every claim, even of other jobs.
const WINDOW: i64 = 32;
/// Builds go first, because they are quick and runs wait for them.
const BUILD_HEAD_START: i16 = 100;
/// Catches expired leases, and what another coordinator did.
const POLL: Duration = Duration::from_secs(1);

#[derive(sqlx::FromRow)]
struct Running {
    id: i64,
    owner: Option<String>,
    builder: Option<String>,
}

/// The finding that two builds give without running, if any.
fn foregone(baseline: &BuildOutcome, variant: &BuildOutcome, plan: &Plan) -> Option<Finding> {
    let failed = |role: &str, failure: &Failure| {
        Some(Finding::failed(Failure {
            error: format!("building the {role}: {}", failure.error),
            ..failure.clone()
        }))
    };
    match (baseline, variant) {
        (BuildOutcome::Failed(failure), _) => failed("baseline", failure),
        (_, BuildOutcome::Failed(failure)) => failed("variant", failure),
        (BuildOutcome::Built(baseline), BuildOutcome::Built(variant))
            if baseline.driver_hash != variant.driver_hash =>
        {
            Some(Finding::failed(Failure::new(
                "the driver or its compiler changed between the two builds; run the sweep again",
            )))
        }
        (BuildOutcome::Built(baseline), BuildOutcome::Built(variant)) => {
            (baseline.code_hash == variant.code_hash && !plan.options.run_identical).then(Finding::identical)
        }
    }
}

/// A large sweep's comparisons travel in batches, so that the queue is not the bottleneck.
fn batch_size(plan: &Plan) -> i64 {
    (plan.sweep.most_comparisons(|_| true) as u64 / 1000).clamp(1, 16).cast_signed()
}

impl Coordinator {
    pub async fn schedule(self: Arc<Self>) -> Result<Infallible> {
        loop {
            self.expire_leases().await?;
            let running = sqlx::query_scalar(
                "SELECT id FROM sweeps WHERE state = 'running' AND owner IS NOT DISTINCT FROM $1 ORDER BY id",
            );
            for sweep in running.bind(&self.owner).fetch_all(&self.pool).await? {
                self.advance(sweep).await?;
            }
            self.offers.refresh(&self.pool).await?;
            let _ = tokio::time::timeout(POLL, self.changed.notified()).await;
        }
    }

    async fn advance(&self, sweep: i64) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        // The row's lock keeps a second coordinator from doing the same.
        let locked = sqlx::query_as(
            "SELECT id, owner, builder FROM sweeps WHERE id = $1 AND state = 'running' FOR NO KEY UPDATE SKIP LOCKED",
        );
        let Some(sweep): Option<Running> = locked.bind(sweep).fetch_optional(&mut *transaction).await? else {
            return Ok(());
        };
        let plan = self.plans.get(&mut transaction, sweep.id).await?;

        for build in builds::release(&mut transaction, sweep.id).await? {
            comparisons::release(
                &mut transaction,
                build.id,
                foregone(&build.baseline, &build.variant, &plan).as_ref(),
            )
            .await?;
        }
        let mut finished = false;
        if comparisons::any_open(&mut transaction, sweep.id).await? {
            let jobs = fill_windows(&mut transaction, &sweep, &plan).await?;
            self.queue.add(&mut transaction, sweep.id, &jobs).await?;
        } else if next_phase::begin(&mut transaction, sweep.id, &plan).await? {
            self.changed.notify_one();
        } else {
            sweeps::end(&mut transaction, sweep.id, State::Finished).await?;
            finished = true;
        }
        transaction.commit().await?;
        if finished {
            self.ended.send_replace(());
        }
        Ok(())
    }
}

async fn fill_windows(database: &mut PgConnection, sweep: &Running, plan: &Plan) -> Result<Vec<NewJob>> {
    let unclaimed = sqlx::query_as(
        "SELECT target, count(*) FROM jobs WHERE sweep_id = $1 AND token IS NULL GROUP BY target",
    );
    let unclaimed: HashMap<Option<i32>, i64> =
        unclaimed.bind(sweep.id).fetch_all(&mut *database).await?.into_iter().collect();
    // Topping up only a half-empty window keeps the transactions few.
    let room = |lane| Some(WINDOW - unclaimed.get(&lane).unwrap_or(&0)).filter(|&room| room >= WINDOW / 2);
    let needs = |ability: String, session: Option<&String>| {
        [ability].into_iter().chain(session.map(|session| session_ability(session))).collect()
    };

    let mut jobs = Vec::new();
    if let Some(room) = room(None) {
        for build in builds::take_ready(database, sweep.id, room).await? {
            let needs = needs(BUILD_ABILITY.to_owned(), sweep.builder.as_ref().or(sweep.owner.as_ref()));
            jobs.push(NewJob { target: None, subjects: vec![build], needs, priority: -BUILD_HEAD_START });
        }
    }
    let batch_size = batch_size(plan);
    for (index, target) in (0..).zip(&plan.sweep.targets) {
        let Some(room) = room(Some(index)) else { continue };
        let ready = comparisons::take_ready(database, sweep.id, index, room * batch_size).await?;
        // One that was lost before goes alone, in case it was the cause.
        let alike = ready.chunk_by(|a, b| a.machine_id == b.machine_id && a.attempts == 0 && b.attempts == 0);
        for batch in alike.flat_map(|run| run.chunks(batch_size as usize)) {
            let mut needs: Vec<_> = needs(target.run_ability(), sweep.owner.as_ref());
            // Samples from two machines are never pooled.
            needs.extend(batch[0].machine_id.map(machine_ability));
            // Emulated runs can share the machine, so they go before the measurements that must wait for it.
            let priority = i16::from(!target.evidence.is_emulated());
            jobs.push(NewJob {
                target: Some(index),
                subjects: batch.iter().map(|each| each.id).collect(),
                needs,
                priority,
            });
        }
    }
    Ok(jobs)
}
