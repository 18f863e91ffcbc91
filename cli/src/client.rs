//! The command line's end of the gRPC API.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use payoff_model::machine::Calibration;
use payoff_model::plan::Plan;
use payoff_model::report::Report;
use payoff_proto::v1::artifacts_client::ArtifactsClient;
use payoff_proto::v1::sweeps_client::SweepsClient;
use payoff_proto::v1::{
    CalibrationRecord, ListRequest, Progress, ReportRequest, SubmitRequest, SweepId, SweepSummary,
};
use payoff_proto::{artifact, document};
use tonic::transport::Channel;

#[derive(Clone)]
pub struct Client {
    pub channel: Channel,
}

fn draw(bar: &ProgressBar, progress: &Progress) {
    let (doing, done, all) = if progress.builds_done < progress.builds {
        ("building", progress.builds_done, progress.builds)
    } else if progress.resampling > 0 {
        ("resampling the undecided", progress.comparisons - progress.resampling, progress.comparisons)
    } else {
        ("comparing", progress.comparisons_done, progress.comparisons)
    };
    bar.set_length(all);
    bar.set_position(done);
    bar.set_message(doing);
}

impl Client {
    fn sweeps(&self) -> SweepsClient<Channel> {
        SweepsClient::new(self.channel.clone())
    }

    pub async fn submit(&self, plan: &Plan) -> Result<i64> {
        let request = SubmitRequest { plan: document::encode(plan), builder: None };
        Ok(self.sweeps().submit(request).await?.into_inner().id)
    }

    /// Shows a progress bar on a terminal until the sweep stops running.
    pub async fn watch(&self, id: i64) -> Result<()> {
        let style = ProgressStyle::with_template("sweep {prefix}: {msg} {wide_bar} {pos}/{len} {elapsed}")?;
        let bar = ProgressBar::new(0)
            .with_style(style)
            .with_prefix(id.to_string())
            .with_finish(indicatif::ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_secs(1));
        let mut updates = self.sweeps().watch(SweepId { id }).await?.into_inner();
        while let Some(progress) = updates.message().await? {
            draw(&bar, &progress);
        }
        Ok(())
    }

    pub async fn cancel(&self, id: i64) -> Result<()> {
        self.sweeps().cancel(SweepId { id }).await?;
        Ok(())
    }

    /// The latest sweep if `id` is none.
    pub async fn report(&self, id: Option<i64>, with_samples: bool) -> Result<Report> {
        let chunks = self.sweeps().get_report(ReportRequest { id, with_samples }).await?.into_inner();
        Ok(document::decode(artifact::join(chunks, usize::MAX).await?)?)
    }

    pub async fn list(&self, limit: u32) -> Result<Vec<SweepSummary>> {
        Ok(self.sweeps().list(ListRequest { limit }).await?.into_inner().sweeps)
    }

    pub async fn artifact(&self, hash: &str) -> Result<Vec<u8>> {
        Ok(artifact::download(&mut ArtifactsClient::new(self.channel.clone()), hash).await?)
    }

    pub async fn record_calibration(&self, machine: i64, calibration: &Calibration) -> Result<()> {
        self.sweeps()
            .record_calibration(CalibrationRecord { machine, calibration: document::encode(calibration) })
            .await?;
        Ok(())
    }
}
