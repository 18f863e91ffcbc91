//! A user's end of the gRPC API.

use anyhow::Result;
use payoff_model::fleet::{AgentRecord, Priority};
use payoff_model::import::{Import, Imported};
use payoff_model::machine::Calibration;
use payoff_model::model_check::ModelCheck;
use payoff_model::origin::Origin;
use payoff_model::policy::Policy;
use payoff_model::regression::Regression;
use payoff_model::report::{Report, State, SweepRef};
use payoff_proto::connection::Connection;
use payoff_proto::v1::farm_client::FarmClient;
use payoff_proto::v1::sweeps_client::SweepsClient;
use payoff_proto::v1::{
    CalibrationRecord, DrainRequest, Empty, Garbage, GarbageRequest, ListRequest, ModelCheckRecord,
    PolicyRecord, Progress, RegressionRequest, ReportRequest, SubmitRequest, SweepId, SweepSummary,
    TriageRequest,
};
use payoff_proto::{document, transfer};
use tonic::Status;

use crate::observer::Observer;

/// How long to wait for a sweep.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Until {
    /// One look, which says what the sweep is waiting for.
    FirstLook,
    Built,
    Ended,
}

/// Whether a report comes with every timed block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Findings,
    WithSamples,
}

#[derive(Clone)]
pub struct Client {
    pub connection: Connection,
}

impl Client {
    /// Rides out the coordinator's absence.
    #[must_use]
    pub fn patient(&self) -> Self {
        Self { connection: self.connection.patient() }
    }

    /// `builder` is the session of an agent in this process.
    pub async fn submit(&self, origin: &Origin, builder: Option<&str>, priority: Priority) -> Result<i64> {
        let request = SubmitRequest {
            plan: document::encode(origin),
            builder: builder.map(str::to_owned),
            priority: priority.to_string(),
            key: uuid::Uuid::new_v4().to_string(),
        };
        Ok(self
            .connection
            .call(|wire| async { SweepsClient::new(wire).submit(request.clone()).await })
            .await?
            .id)
    }

    /// Shows a sweep's progress until it stops running, or has come far enough.
    pub async fn watch(&self, id: i64, until: Until, observer: &dyn Observer) -> Result<()> {
        let show = observer.follow(id);
        let enough = |progress: &Progress| match until {
            Until::FirstLook => true,
            Until::Built => progress.builds_done == progress.builds,
            Until::Ended => false,
        };
        let follow = |wire| async {
            let mut updates = SweepsClient::new(wire).watch(SweepId { id }).await?.into_inner();
            while let Some(progress) = updates.message().await? {
                show(&progress);
                if progress.state != State::Running.as_str() || enough(&progress) {
                    return Ok(());
                }
            }
            Err(Status::unavailable("it hung up"))
        };
        Ok(self.connection.patient().persist(follow).await?)
    }

    pub async fn cancel(&self, id: i64) -> Result<()> {
        self.connection
            .call(|wire| async move { SweepsClient::new(wire).cancel(SweepId { id }).await })
            .await?;
        Ok(())
    }

    /// Returns how many comparisons are then open.
    pub async fn retry(&self, id: i64) -> Result<u64> {
        Ok(self
            .connection
            .call(|wire| async move { SweepsClient::new(wire).retry(SweepId { id }).await })
            .await?
            .count)
    }

    pub async fn report(&self, sweep: SweepRef, detail: Detail) -> Result<Report> {
        let id = match sweep {
            SweepRef::Id(id) => Some(id),
            SweepRef::Latest => None,
        };
        let with_samples = detail == Detail::WithSamples;
        let fetch = |wire| async move {
            let chunks = SweepsClient::new(wire).get_report(ReportRequest { id, with_samples }).await?;
            transfer::join(chunks.into_inner(), usize::MAX).await
        };
        Ok(document::decode(self.connection.persist(fetch).await?)?)
    }

    /// For a top-up, the report of the sweep that it belongs to.
    pub async fn whole_report(&self, sweep: SweepRef) -> Result<Report> {
        let report = self.report(sweep, Detail::Findings).await?;
        match report.origin {
            Origin::TopUp { of, .. } => self.report(SweepRef::Id(of), Detail::Findings).await,
            Origin::User(_) | Origin::BisectionStep { .. } | Origin::Import(_) => Ok(report),
        }
    }

    pub async fn list(&self, limit: u32) -> Result<Vec<SweepSummary>> {
        let list = |wire| async move { SweepsClient::new(wire).list(ListRequest { limit }).await };
        Ok(self.connection.call(list).await?.sweeps)
    }

    /// Always asks, so that a wrong URL is an error now and not an endless wait later.
    pub async fn resolve(&self, sweep: SweepRef) -> Result<i64> {
        match sweep {
            SweepRef::Id(id) => self.list(0).await.map(|_| id),
            SweepRef::Latest => Ok(self
                .connection
                .call(|wire| async { SweepsClient::new(wire).latest(Empty {}).await })
                .await?
                .id),
        }
    }

    pub async fn record_calibration(&self, machine: i64, calibration: &Calibration) -> Result<()> {
        let record = CalibrationRecord { machine, calibration: document::encode(calibration) };
        self.connection
            .call(|wire| async { SweepsClient::new(wire).record_calibration(record.clone()).await })
            .await?;
        Ok(())
    }

    pub async fn record_model_check(&self, machine: i64, check: &ModelCheck) -> Result<()> {
        let record = ModelCheckRecord { machine, check: document::encode(check) };
        self.connection
            .call(|wire| async { SweepsClient::new(wire).record_model_check(record.clone()).await })
            .await?;
        Ok(())
    }

    pub async fn regressions(&self, request: RegressionRequest) -> Result<Vec<Regression>> {
        let fetch = |wire| async {
            transfer::join(
                SweepsClient::new(wire).list_regressions(request.clone()).await?.into_inner(),
                usize::MAX,
            )
            .await
        };
        Ok(document::decode(self.connection.persist(fetch).await?)?)
    }

    pub async fn import(&self, imports: &[Import]) -> Result<Vec<Imported>> {
        let send = |wire| async {
            SweepsClient::new(wire).import(transfer::chunks(document::encode(&imports).into_bytes())).await
        };
        Ok(document::decode(self.connection.call(send).await?.data)?)
    }

    pub async fn triage(&self, request: TriageRequest) -> Result<()> {
        self.connection.call(|wire| async { SweepsClient::new(wire).triage(request.clone()).await }).await?;
        Ok(())
    }

    pub async fn record_policy(&self, policy: &Policy, sweeps: Vec<i64>) -> Result<()> {
        let record = PolicyRecord { policy: document::encode(policy), sweeps };
        self.connection
            .call(|wire| async { SweepsClient::new(wire).record_policy(record.clone()).await })
            .await?;
        Ok(())
    }

    pub async fn agents(&self) -> Result<Vec<AgentRecord>> {
        let fetch = |wire| async {
            transfer::join(FarmClient::new(wire).list_agents(Empty {}).await?.into_inner(), usize::MAX).await
        };
        Ok(document::decode(self.connection.persist(fetch).await?)?)
    }

    pub async fn drain(&self, request: DrainRequest) -> Result<()> {
        self.connection.call(|wire| async { FarmClient::new(wire).drain(request.clone()).await }).await?;
        Ok(())
    }

    pub async fn collect_garbage(&self, request: GarbageRequest) -> Result<Garbage> {
        Ok(self
            .connection
            .call(|wire| async move { FarmClient::new(wire).collect_garbage(request).await })
            .await?)
    }
}
