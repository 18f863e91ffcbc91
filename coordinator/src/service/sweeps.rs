use std::time::Duration;

use payoff_model::plan::Plan;
use payoff_model::report::State;
use payoff_proto::document;
use payoff_proto::v1::sweeps_server::Sweeps;
use payoff_proto::v1::{
    CalibrationRecord, Chunk, Empty, ListRequest, Progress, ReportRequest, SubmitRequest, SweepId, SweepList,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::{Replies, Reply, Service, in_chunks, internal};
use crate::store::machines;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

fn no_such_sweep(id: Option<i64>) -> Status {
    Status::not_found(match id {
        Some(id) => format!("there is no sweep {id}; `payoff list` shows the recorded ones"),
        None => "no sweep has been recorded yet; `payoff run` records one".to_owned(),
    })
}

#[tonic::async_trait]
impl Sweeps for Service {
    type WatchStream = Replies<Progress>;
    type GetReportStream = Replies<Chunk>;

    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<SweepId> {
        let SubmitRequest { plan, builder } = request.into_inner();
        let plan: Plan = document::decode(plan)?;
        plan.sweep.validate().map_err(|problem| Status::invalid_argument(problem.to_string()))?;
        Ok(Response::new(SweepId { id: self.0.submit(&plan, builder.as_deref()).await.map_err(internal)? }))
    }

    async fn watch(&self, request: Request<SweepId>) -> Reply<Replies<Progress>> {
        let (coordinator, id) = (self.0.clone(), request.get_ref().id);
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            let mut ended = coordinator.ended.subscribe();
            loop {
                let progress = coordinator.progress(id).await.map_err(internal);
                let progress = progress.and_then(|progress| progress.ok_or_else(|| no_such_sweep(Some(id))));
                let running =
                    progress.as_ref().is_ok_and(|progress| progress.state == State::Running.as_str());
                if sender.send(progress).await.is_err() || !running {
                    break;
                }
                let _ = tokio::time::timeout(PROGRESS_INTERVAL, ended.changed()).await;
            }
        });
        Ok(Response::new(Box::pin(ReceiverStream::new(receiver))))
    }

    async fn cancel(&self, request: Request<SweepId>) -> Reply<Empty> {
        self.0.interrupt(request.get_ref().id).await.map_err(internal)?;
        Ok(Response::new(Empty {}))
    }

    async fn get_report(&self, request: Request<ReportRequest>) -> Reply<Replies<Chunk>> {
        let ReportRequest { id, with_samples } = request.into_inner();
        let report =
            self.0.report(id, with_samples).await.map_err(internal)?.ok_or_else(|| no_such_sweep(id))?;
        Ok(in_chunks(document::encode(&report).into_bytes()))
    }

    async fn list(&self, request: Request<ListRequest>) -> Reply<SweepList> {
        Ok(Response::new(SweepList { sweeps: self.0.list(request.get_ref().limit).await.map_err(internal)? }))
    }

    async fn record_calibration(&self, request: Request<CalibrationRecord>) -> Reply<Empty> {
        let CalibrationRecord { machine, calibration } = request.into_inner();
        machines::record_calibration(&self.0.pool, machine, &document::decode(calibration)?)
            .await
            .map_err(internal)?;
        Ok(Response::new(Empty {}))
    }
}
