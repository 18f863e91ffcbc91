//! The agents that could take work now.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::Mutex;

use crate::Coordinator;
use crate::store::agents::{self, Member};

const FRESH_FOR: Duration = Duration::from_millis(500);

/// In the order that they joined.
pub type Fleet = Arc<[Arc<Member>]>;

#[derive(Default)]
pub struct Roster(Mutex<(Option<Instant>, Fleet)>);

pub fn covers(abilities: &[String], needs: &[String]) -> bool {
    needs.iter().all(|need| abilities.contains(need))
}

impl Roster {
    pub async fn outdate(&self) {
        self.0.lock().await.0 = None;
    }
}

impl Coordinator {
    /// The same allocation for as long as nobody comes or goes.
    pub(crate) async fn fleet(&self) -> Result<Fleet> {
        let mut roster = self.roster.0.lock().await;
        let (read, fleet) = &mut *roster;
        if read.is_none_or(|read| read.elapsed() > FRESH_FOR) {
            let ids = agents::available(&self.pool, self.settings.owner.as_deref()).await?;
            if !fleet.iter().map(|member| &member.id).eq(&ids) {
                let mut known: HashMap<_, _> =
                    fleet.iter().map(|member| (member.id, member.clone())).collect();
                let new: Vec<_> = ids.iter().copied().filter(|id| !known.contains_key(id)).collect();
                let joined = agents::members(&self.pool, &new).await?;
                known.extend(joined.into_iter().map(|member| (member.id, Arc::new(member))));
                *fleet = ids.iter().filter_map(|id| known.remove(id)).collect();
            }
            *read = Some(Instant::now());
        }
        Ok(fleet.clone())
    }
}
