//! What the queue holds, so that idle agents wait in memory and only as many go to Postgres as there are jobs.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use sqlx::PgPool;
use tokio::sync::oneshot;

use super::shares::{ShareKey, Shares};
use crate::store::jobs::{self, UnclaimedJobs};
use crate::types::abilities::covers;
use crate::types::job::{SlotKind, WINDOW};

/// Charged when a job is offered, so that agents who ask together do not all get one sweep's.
const CHARGE_PER_OFFER: Duration = Duration::from_millis(100);

/// One sweep's unclaimed jobs that have the same needs.
pub struct Lane {
    pub share_key: ShareKey,
    priority: i16,
    pub needs: Vec<String>,
}

impl Lane {
    fn key(&self) -> (i64, Vec<String>) {
        (self.share_key.sweep, self.needs.clone())
    }
}

/// An agent's room for one job.
pub struct FreeSlot {
    pub abilities: Vec<String>,
    pub kind: SlotKind,
}

#[derive(Default)]
struct State {
    /// Each with the jobs that have not been offered.
    lanes: Vec<(Arc<Lane>, i64)>,
    /// Offers that have been made and not yet claimed in Postgres.
    outstanding: HashMap<(i64, Vec<String>), i64>,
    waiting: VecDeque<(Arc<FreeSlot>, oneshot::Sender<Offer>)>,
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
    fn offer(&mut self, slot: &FreeSlot, offers: &Arc<Offers>) -> Option<Offer> {
        let now = Instant::now();
        let suiting = self.lanes.iter_mut().filter(|(lane, left)| {
            *left > 0 && SlotKind::for_needs(&lane.needs) == slot.kind && covers(&slot.abilities, &lane.needs)
        });
        let (lane, left) = suiting
            .min_by_key(|(lane, _)| (Reverse(lane.priority), self.shares.used(&lane.share_key, now)))?;
        *left -= 1;
        *self.outstanding.entry(lane.key()).or_default() += 1;
        self.shares.charge(&lane.share_key, CHARGE_PER_OFFER, now);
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

    pub fn charge(&self, share_key: &ShareKey, time: Duration) {
        self.state().shares.charge(share_key, time, Instant::now());
    }

    /// Waits for the best lane that suits: by priority, and then by fair share.
    pub async fn next(self: &Arc<Self>, slot: &Arc<FreeSlot>) -> Result<Offer> {
        let (sender, receiver) = oneshot::channel();
        {
            let mut state = self.state();
            if let Some(offer) = state.offer(slot, self) {
                return Ok(offer);
            }
            state.waiting.push_back((slot.clone(), sender));
        }
        Ok(receiver.await?)
    }

    /// Reads the queue again, and makes offers to those who have waited longest.
    pub async fn refresh(self: &Arc<Self>, pool: &PgPool, owner: Option<&str>) -> Result<()> {
        let unclaimed = jobs::unclaimed(pool, owner).await?;
        let mut state = self.state();
        state.outstanding.retain(|_, count| *count > 0);
        state.shares.forget_the_faded(Instant::now());
        state.lanes.clear();
        for UnclaimedJobs { sweep, submitter, priority, needs, count } in unclaimed {
            let lane = Lane {
                share_key: ShareKey { submitter, sweep, resource: needs[0].clone() },
                priority,
                needs,
            };
            let left = count - state.outstanding.get(&lane.key()).unwrap_or(&0);
            state.lanes.push((Arc::new(lane), left));
        }
        let mut made = Vec::new();
        for (slot, sender) in std::mem::take(&mut state.waiting) {
            if sender.is_closed() {
                continue;
            }
            match state.offer(&slot, self) {
                Some(offer) => made.push((sender, offer)),
                None => state.waiting.push_back((slot, sender)),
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
