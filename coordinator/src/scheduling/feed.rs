//! Feeds a sweep's work to the queue, a window at a time, and only where some agent could take it.

use anyhow::Result;
use payoff_model::fleet::Ability;
use payoff_model::plan::Plan;
use sqlx::PgConnection;

use super::routing::Routing;
use crate::store::{builds, comparisons, jobs};
use crate::types::job::{JobKind, NewJob, WINDOW};

/// A large sweep's comparisons travel in batches, so that the queue is not the bottleneck.
fn batch_size(plan: &Plan) -> i64 {
    (plan.sweep.most_comparisons(|_| true) as u64 / 1000).clamp(1, 16).cast_signed()
}

pub async fn fill_windows(database: &mut PgConnection, routing: &Routing<'_>) -> Result<Vec<NewJob>> {
    let (sweep, targets) = (routing.sweep.id, &routing.plan.sweep.targets);
    let unclaimed = jobs::count_unclaimed(database, sweep).await?;
    // Refilling only a half-empty window keeps the transactions few.
    let room = |kind| Some(WINDOW - unclaimed.get(&kind).unwrap_or(&0)).filter(|&room| room >= WINDOW / 2);
    let indices = || (0..).zip(0..targets.len());

    let mut jobs = Vec::new();
    if let Some((room, needs)) = room(JobKind::Build).zip(routing.build_needs()) {
        let buildable = indices().filter(|&(_, target)| routing.can_build_for(target));
        let buildable: Vec<i32> = buildable.map(|(column, _)| column).collect();
        for (build, attempts) in builds::take_ready(database, sweep, &buildable, room).await? {
            jobs.push(NewJob {
                kind: JobKind::Build,
                subjects: vec![build],
                needs: needs.clone(),
                suspect: attempts > 0,
            });
        }
    }
    // On one machine a measurement stops every builder, so taking turns would leave all cores but one idle.
    if routing.sweep.owner.is_some() && builds::any_open(database, sweep).await? {
        return Ok(jobs);
    }
    let batch_size = batch_size(routing.plan);
    for (column, target) in indices() {
        let kind = JobKind::Run { target: column };
        let Some((room, needs)) = room(kind).zip(routing.run_needs(target)) else { continue };
        let ready = comparisons::take_ready(database, sweep, column, room * batch_size).await?;
        // One that was lost before goes alone, in case it was the cause.
        let alike = ready.chunk_by(|a, b| a.machine_id == b.machine_id && a.attempts == 0 && b.attempts == 0);
        for batch in alike.flat_map(|run| run.chunks(batch_size as usize)) {
            // Samples from two machines are never pooled.
            let machine = batch[0].machine_id.map(|id| Ability::Machine.of(id));
            jobs.push(NewJob {
                kind,
                subjects: batch.iter().map(|each| each.id).collect(),
                needs: needs.iter().cloned().chain(machine).collect(),
                suspect: batch[0].attempts > 0,
            });
        }
    }
    Ok(jobs)
}
