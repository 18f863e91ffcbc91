//! Lists of sweeps, and of what the fleet has to do.

use anyhow::Result;
use payoff_model::fleet::AgentRecord;
use payoff_model::report::Summary;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::Coordinator;
use crate::store::agents;

pub(crate) fn words(search: &str) -> Vec<String> {
    search.replace('\0', " ").split_whitespace().map(str::to_lowercase).collect()
}

/// An empty field selects everything.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SweepFilter {
    /// Words that must all be in the sweep's name, series, revision or submitter.
    pub q: String,
    pub state: String,
    /// A verdict that some comparison has.
    pub verdict: String,
    pub series: String,
    /// Only sweeps with a smaller id.
    pub before: Option<i64>,
}

#[derive(Serialize)]
pub struct Backlog {
    #[serde(flatten)]
    pub sweep: Summary,
    pub jobs_running: i64,
    pub waiting: Vec<String>,
}

#[derive(Serialize)]
pub struct FleetStatus {
    pub agents: Vec<AgentRecord>,
    /// The machines that have been calibrated, whether they are agents or not.
    pub calibrated: Vec<payoff_model::report::MachineRecord>,
    pub queue: Vec<Backlog>,
}

impl Coordinator {
    /// The newest first.
    pub async fn list(&self, filter: &SweepFilter, limit: u32) -> Result<Vec<Summary>> {
        let query = sqlx::query_scalar::<_, Json<Summary>>(
            "SELECT json_build_object('sweep', sweeps.id, 'name', sweeps.name, 'state', state, 'started', rfc3339(started),
                        'series', series, 'revision', revision, 'submitter', tokens.name,
                        'verdicts', coalesce(tally, tally(sweeps.id)))
             FROM sweeps LEFT JOIN tokens ON tokens.id = token_id
             WHERE $2 IN ('', state) AND ($3 = '' OR coalesce(tally, tally(sweeps.id)) ? $3) AND $4 IN ('', series)
               AND (sweeps.id < $5) IS NOT FALSE AND NOT EXISTS (
                   SELECT FROM unnest($1::text[]) AS word
                   WHERE strpos(lower(concat_ws(' ', sweeps.id, sweeps.name, series, revision, tokens.name)), word) = 0)
             ORDER BY sweeps.id DESC LIMIT $6",
        );
        let query =
            query.bind(words(&filter.q)).bind(&filter.state).bind(&filter.verdict).bind(&filter.series);
        let found = query.bind(filter.before).bind(i64::from(limit)).fetch_all(&self.pool).await?;
        Ok(found.into_iter().map(|summary| summary.0).collect())
    }

    pub async fn fleet_status(&self) -> Result<FleetStatus> {
        const MOST_SWEEPS: u32 = 50;
        let mut queue = Vec::new();
        for sweep in
            self.list(&SweepFilter { state: "running".into(), ..SweepFilter::default() }, MOST_SWEEPS).await?
        {
            let leased =
                sqlx::query_scalar("SELECT count(token) FROM jobs WHERE sweep_id = $1").bind(sweep.sweep);
            let jobs_running = leased.fetch_one(&self.pool).await?;
            queue.push(Backlog { jobs_running, waiting: self.obstacles(sweep.sweep).await?, sweep });
        }
        let ids: Vec<i64> =
            sqlx::query_scalar("SELECT DISTINCT machine_id FROM calibrations").fetch_all(&self.pool).await?;
        let calibrated = crate::store::machines::records(&self.pool, &ids).await?;
        Ok(FleetStatus { agents: agents::records(&self.pool).await?, calibrated, queue })
    }
}
