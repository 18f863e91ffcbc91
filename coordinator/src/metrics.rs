//! Figures for Prometheus. Counters are this process's; gauges are the whole farm's.

use anyhow::Result;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::Coordinator;

#[derive(Default)]
pub struct Metrics {
    pub comparisons: Counter,
    pub builds: Counter,
    pub lost_jobs: Counter,
    pub fenced_results: Counter,
    pub refusals: Counter,
}

const GAUGES: [(&str, &str); 7] = [
    ("agents", "Agents that are present"),
    ("sweeps_running", "Sweeps that have not ended"),
    ("oldest_sweep_seconds", "The age of the oldest running sweep"),
    ("comparisons_open", "Comparisons of running sweeps that are not done"),
    ("jobs_queued", "Jobs that wait for an agent to claim them"),
    ("jobs_leased", "Jobs that an agent holds"),
    ("database_bytes", "The size of the database"),
];

impl Coordinator {
    pub(crate) async fn metrics_page(&self) -> Result<String> {
        let levels: Vec<i64> = sqlx::query_scalar(
            "WITH running AS (SELECT id, started FROM sweeps WHERE state = 'running')
             SELECT ARRAY[
                 (SELECT count(*) FROM agents WHERE shared AND present_until > now()),
                 (SELECT count(*) FROM running),
                 (SELECT coalesce(extract(epoch FROM now() - min(started)), 0)::bigint FROM running),
                 (SELECT count(*) FROM comparisons WHERE state <> 'done' AND sweep_id IN (SELECT id FROM running)),
                 (SELECT count(*) FROM jobs WHERE token IS NULL),
                 (SELECT count(token) FROM jobs),
                 pg_database_size(current_database())]",
        )
        .fetch_one(&self.pool)
        .await?;
        let mut registry = Registry::with_prefix("payoff");
        for ((name, help), level) in GAUGES.into_iter().zip(levels) {
            registry.register(name, help, ConstGauge::new(level));
        }
        let Metrics { comparisons, builds, lost_jobs, fenced_results, refusals } = &self.metrics;
        for (name, help, counter) in [
            ("comparisons_stored", "Results of run jobs stored", comparisons),
            ("builds_stored", "Results of build jobs stored", builds),
            ("jobs_lost", "Jobs that came back unfinished, or whose lease ran out", lost_jobs),
            ("results_fenced", "Results refused because their lease had ended", fenced_results),
            ("requests_refused", "Requests refused for their token", refusals),
        ] {
            registry.register(name, help, counter.clone());
        }
        let mut page = String::new();
        prometheus_client::encoding::text::encode(&mut page, &registry)?;
        Ok(page)
    }
}
