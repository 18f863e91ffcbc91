//! Figures for Prometheus. Counters are this process's; gauges are the whole farm's.

use anyhow::Result;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::coordinator::Coordinator;
use crate::memory::counters::Counters;
use crate::store::gauges::{self, Gauge};

impl Coordinator {
    pub(crate) async fn metrics_page(&self) -> Result<String> {
        let mut registry = Registry::with_prefix("payoff");
        for Gauge { name, help, level } in gauges::read(&self.pool).await? {
            registry.register(name, help, ConstGauge::new(level));
        }
        let Counters { comparisons, builds, lost_jobs, fenced_results, refusals } = &self.counters;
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
