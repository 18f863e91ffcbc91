use std::time::Duration;

use payoff_model::artifact::MOST_ARTIFACT_BYTES;
use payoff_model::fleet::Role;
use payoff_model::import::Import;
use payoff_model::origin::Origin;
use payoff_model::plan::Scope;
use payoff_model::policy::Policy;
use payoff_model::report::{State, Summary, SweepRef};
use payoff_model::sweep::MOST_COMPARISONS;
use payoff_proto::v1::sweeps_server::Sweeps;
use payoff_proto::v1::{
    CalibrationRecord, Chunk, Count, Empty, ListRequest, ModelCheckRecord, PolicyRecord, Progress,
    RegressionRequest, ReportRequest, SubmitRequest, SweepId, SweepList, SweepSummary, TriageRequest,
};
use payoff_proto::{document, transfer};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::{Replies, Reply, Service, caller_and_message, in_chunks, shutting_down};
use crate::access::Caller;
use crate::history::Decision;
use crate::reading::report::Extent;
use crate::status::status;
use crate::store::regressions::RegressionFilter;
use crate::store::sweeps::{self, SweepFilter};
use crate::store::{machines, policies};
use crate::types::sweep::Submission;

const MOST_AFFECTED: u32 = 100;
/// Progress is read no more often than this, and only once the scheduler has been at work...
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
/// ...or after this much longer, since it also tells of other coordinators' sweeps.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);

fn no_such_sweep(id: Option<i64>) -> Status {
    Status::not_found(match id {
        Some(id) => format!("there is no sweep {id}; `payoff list` shows the recorded ones"),
        None => "no sweep has been recorded yet; `payoff run` records one".to_owned(),
    })
}

impl Service {
    /// Only its submitter, under any token of the same name, or an admin may change a sweep.
    async fn own_sweep(&self, request: Request<SweepId>) -> Result<i64, Status> {
        let (caller, SweepId { id }) = caller_and_message(request)?;
        self.check_ownership(&caller, id).await
    }

    async fn check_ownership(&self, caller: &Caller, id: i64) -> Result<i64, Status> {
        let submitter = sweeps::submitter(&self.0.pool, id)
            .await
            .map_err(status)?
            .ok_or_else(|| no_such_sweep(Some(id)))?;
        match caller {
            Caller::Remote(token) if token.role != Role::Admin && Some(&token.name) != submitter.as_ref() => {
                Err(Status::permission_denied(format!(
                    "sweep {id} is not yours, so this needs an `admin` token"
                )))
            }
            _ => Ok(id),
        }
    }
}

#[tonic::async_trait]
impl Sweeps for Service {
    type WatchStream = Replies<Progress>;
    type GetReportStream = Replies<Chunk>;
    type ListRegressionsStream = Replies<Chunk>;

    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<SweepId> {
        let (caller, SubmitRequest { plan, builder, priority, key }) = caller_and_message(request)?;
        let origin: Origin = document::decode(plan)?;
        let plan = origin.runnable().map_err(|why| Status::invalid_argument(why.to_string()))?;
        plan.sweep.validate().map_err(|problem| Status::invalid_argument(problem.to_string()))?;
        plan.options.validate().map_err(Status::invalid_argument)?;
        if matches!(&plan.scope, Scope::Only(points) if points.len() > MOST_COMPARISONS) {
            return Err(Status::invalid_argument("a top-up has too many comparisons"));
        }
        if let Origin::TopUp { of: id, .. } = origin {
            self.check_ownership(&caller, id).await?;
        }
        let priority = priority.try_into().map_err(Status::invalid_argument)?;
        let submission = Submission { origin, builder, priority, key, token_id: caller.token_id() };
        Ok(Response::new(SweepId { id: self.0.submit(&submission).await.map_err(status)? }))
    }

    async fn watch(&self, request: Request<SweepId>) -> Reply<Replies<Progress>> {
        let (coordinator, (caller, SweepId { id })) = (self.0.clone(), caller_and_message(request)?);
        let (sender, receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            let (mut ended, mut advanced) = (coordinator.ended.subscribe(), coordinator.advanced.subscribe());
            loop {
                let progress = async {
                    if coordinator.stopping.is_cancelled() {
                        return Err(shutting_down());
                    }
                    coordinator.check_again(&caller).await?;
                    coordinator.progress(id).await.map_err(status)?.ok_or_else(|| no_such_sweep(Some(id)))
                };
                let progress = progress.await;
                let running =
                    progress.as_ref().is_ok_and(|progress| progress.state == State::Running.as_str());
                if sender.send(progress).await.is_err() || !running {
                    break;
                }
                let has_news = async {
                    tokio::time::sleep(PROGRESS_INTERVAL).await;
                    tokio::time::timeout(LONGEST_SILENCE, advanced.changed()).await
                };
                tokio::select! {
                    _ = has_news => {}
                    _ = ended.changed() => {}
                    () = coordinator.stopping.cancelled() => {}
                }
            }
        });
        Ok(Response::new(Box::pin(ReceiverStream::new(receiver))))
    }

    async fn cancel(&self, request: Request<SweepId>) -> Reply<Empty> {
        self.0.interrupt(self.own_sweep(request).await?).await.map_err(status)?;
        Ok(Response::new(Empty {}))
    }

    async fn retry(&self, request: Request<SweepId>) -> Reply<Count> {
        let count = self.0.retry(self.own_sweep(request).await?).await.map_err(status)?;
        Ok(Response::new(Count { count }))
    }

    async fn get_report(&self, request: Request<ReportRequest>) -> Reply<Replies<Chunk>> {
        let ReportRequest { id, with_samples } = request.into_inner();
        let extent = if with_samples { Extent::FindingsAndSamples } else { Extent::Findings };
        let report = self
            .0
            .report(id.map_or(SweepRef::Latest, SweepRef::Id), extent)
            .await
            .map_err(status)?
            .ok_or_else(|| no_such_sweep(id))?;
        Ok(in_chunks(document::encode(&report).into_bytes()))
    }

    async fn latest(&self, _: Request<Empty>) -> Reply<SweepId> {
        let id =
            self.0.resolve(SweepRef::Latest).await.map_err(status)?.ok_or_else(|| no_such_sweep(None))?;
        Ok(Response::new(SweepId { id }))
    }

    async fn list(&self, request: Request<ListRequest>) -> Reply<SweepList> {
        let wire = |summary: Summary| SweepSummary {
            id: summary.sweep,
            state: summary.state.to_string(),
            comparisons: summary.comparisons(),
            name: summary.name,
            started: summary.started,
            verdicts: summary.verdicts.into_iter().collect(),
        };
        let sweeps = self.0.list(&SweepFilter::default(), request.get_ref().limit).await.map_err(status)?;
        Ok(Response::new(SweepList { sweeps: sweeps.into_iter().map(wire).collect() }))
    }

    async fn list_regressions(&self, request: Request<RegressionRequest>) -> Reply<Replies<Chunk>> {
        let RegressionRequest { id, series, all } = request.into_inner();
        self.0.track().await.map_err(status)?;
        let found = self
            .0
            .regressions(&RegressionFilter { id, series, all, before: None }, u32::MAX, MOST_AFFECTED)
            .await;
        Ok(in_chunks(document::encode(&found.map_err(status)?).into_bytes()))
    }

    async fn import(&self, request: Request<Streaming<Chunk>>) -> Reply<Chunk> {
        let (caller, chunks) = caller_and_message(request)?;
        let imports: Vec<Import> = document::decode(transfer::join(chunks, MOST_ARTIFACT_BYTES).await?)?;
        imports.iter().try_for_each(Import::validate).map_err(Status::invalid_argument)?;
        let stored = self.0.import(&imports, caller.token_id()).await.map_err(status)?;
        Ok(Response::new(Chunk { data: document::encode(&stored).into_bytes() }))
    }

    async fn triage(&self, request: Request<TriageRequest>) -> Reply<Empty> {
        let (caller, TriageRequest { id, state, bug, reason }) = caller_and_message(request)?;
        let state = state.map(TryInto::try_into).transpose().map_err(Status::invalid_argument)?;
        self.0.track().await.map_err(status)?;
        let decision = Decision { state, reason, bug, lines_seen: None };
        let exists = self.0.triage(id, &decision, caller.viewer()).await.map_err(status)?;
        exists
            .then(|| Response::new(Empty {}))
            .ok_or_else(|| Status::not_found(format!("there is no regression {id}")))
    }

    async fn record_policy(&self, request: Request<PolicyRecord>) -> Reply<Empty> {
        let PolicyRecord { policy, sweeps } = request.into_inner();
        let policy = Policy::parse(policy.as_bytes()).map_err(Status::invalid_argument)?;
        policies::insert(&self.0.pool, &policy, &sweeps).await.map_err(status)?;
        Ok(Response::new(Empty {}))
    }

    async fn record_model_check(&self, request: Request<ModelCheckRecord>) -> Reply<Empty> {
        let ModelCheckRecord { machine, check } = request.into_inner();
        machines::record_model_check(&self.0.pool, machine, &document::decode(check)?)
            .await
            .map_err(status)?;
        Ok(Response::new(Empty {}))
    }

    async fn record_calibration(&self, request: Request<CalibrationRecord>) -> Reply<Empty> {
        let CalibrationRecord { machine, calibration } = request.into_inner();
        machines::record_calibration(&self.0.pool, machine, &document::decode(calibration)?)
            .await
            .map_err(status)?;
        Ok(Response::new(Empty {}))
    }
}
