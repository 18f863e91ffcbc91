//! What the queue holds, so that idle agents wait in memory and only as many go to Postgres as there are jobs.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use payoff_model::fleet::MEASURE;
use sqlx::PgPool;
use tokio::sync::oneshot;

use crate::feed::WINDOW;
use crate::fleet::covers;
use crate::shares::{Claimant, Shares};

/// Charged when a job is offered, so that agents who ask together do not all get one sweep's.
const DEPOSIT: Duration = Duration::from_millis(100);

/// One sweep's unclaimed jobs that have the same needs.
pub struct Lane {
    pub claimant: Claimant,
    priority: i16,
    pub needs: Vec<String>,
}

impl Lane {
    fn key(&self) -> (i64, Vec<String>) {
        (self.claimant.sweep, self.needs.clone())
    }
}

pub struct Seeker {
    pub abilities: Vec<String>,
    pub measuring: bool,
}

#[derive(Default)]
struct State {
    /// Each with the jobs that have not been offered.
    lanes: Vec<(Arc<Lane>, i64)>,
    /// Offers that have been made and not yet claimed in Postgres.
    outstanding: HashMap<(i64, Vec<String>), i64>,
    waiting: VecDeque<(Arc<Seeker>, oneshot::Sender<Offer>)>,
    shares: Shares,
}

#[derive(Default)]
pub struct Offers(Mutex<State>);

/// A turn at claiming from a lane.
pub struct Offer {
    pub lane: Arc<Lane>,
    /// The lane is worth refilling.
    pub runs_low: bool,
    offers: Arc<Offers>,
}

impl Drop for Offer {
    fn drop(&mut self) {
        self.offers.state().outstanding.entry(self.lane.key()).and_modify(|count| *count -= 1);
    }
}

impl State {
    fn offer(&mut self, seeker: &Seeker, offers: &Arc<Offers>) -> Option<Offer> {
        let now = Instant::now();
        let suiting = self.lanes.iter_mut().filter(|(lane, left)| {
            *left > 0
                && lane.needs[0].starts_with(MEASURE) == seeker.measuring
                && covers(&seeker.abilities, &lane.needs)
        });
        let (lane, left) = suiting
            .min_by_key(|(lane, _)| (Reverse(lane.priority), self.shares.used(&lane.claimant, now)))?;
        *left -= 1;
        *self.outstanding.entry(lane.key()).or_default() += 1;
        self.shares.charge(&lane.claimant, DEPOSIT, now);
        Some(Offer { lane: lane.clone(), runs_low: *left % (WINDOW / 2) == 0, offers: offers.clone() })
    }
}

impl Offers {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn lanes(&self) -> Vec<Arc<Lane>> {
        self.state().lanes.iter().map(|(lane, _)| lane.clone()).collect()
    }

    pub fn charge(&self, claimant: &Claimant, time: Duration) {
        self.state().shares.charge(claimant, time, Instant::now());
    }

    /// Waits for the best lane that suits: by priority, and then by fair share.
    pub async fn next(self: &Arc<Self>, seeker: &Arc<Seeker>) -> Result<Offer> {
        let (sender, receiver) = oneshot::channel();
        {
            let mut state = self.state();
            if let Some(offer) = state.offer(seeker, self) {
                return Ok(offer);
            }
            state.waiting.push_back((seeker.clone(), sender));
        }
        Ok(receiver.await?)
    }

    /// Reads the queue again, and makes offers to those who have waited longest.
    pub async fn refresh(self: &Arc<Self>, pool: &PgPool, owner: Option<&str>) -> Result<()> {
        let rows = sqlx::query_as(
            "SELECT sweep_id, coalesce(tokens.name, ''), priority, needs, jobs
             FROM (SELECT sweep_id, needs, count(*) AS jobs FROM jobs WHERE token IS NULL GROUP BY 1, 2) AS lanes
             JOIN sweeps ON sweeps.id = sweep_id LEFT JOIN tokens ON tokens.id = token_id
             WHERE owner IS NOT DISTINCT FROM $1 ORDER BY sweep_id, needs",
        );
        let rows: Vec<(i64, String, i16, Vec<String>, i64)> = rows.bind(owner).fetch_all(pool).await?;
        let mut state = self.state();
        state.outstanding.retain(|_, count| *count > 0);
        state.shares.forget_the_faded(Instant::now());
        state.lanes.clear();
        for (sweep, submitter, priority, needs, jobs) in rows {
            let lane =
                Lane { claimant: Claimant { submitter, sweep, resource: needs[0].clone() }, priority, needs };
            let left = jobs - state.outstanding.get(&lane.key()).unwrap_or(&0);
            state.lanes.push((Arc::new(lane), left));
        }
        let mut made = Vec::new();
        for (seeker, sender) in std::mem::take(&mut state.waiting) {
            if sender.is_closed() {
                continue;
            }
            match state.offer(&seeker, self) {
                Some(offer) => made.push((sender, offer)),
                None => state.waiting.push_back((seeker, sender)),
            }
        }
        // An offer that nobody receives takes the lock as it drops.
        drop(state);
        for (sender, offer) in made {
            let _ = sender.send(offer);
        }
        Ok(())
    }
}
