use prometheus_client::metrics::counter::Counter;

/// What this process has done since it started.
#[derive(Default)]
pub struct Counters {
    pub comparisons: Counter,
    pub builds: Counter,
    pub lost_jobs: Counter,
    pub fenced_results: Counter,
    pub refusals: Counter,
}
