//! A client's link to a coordinator: it carries the token, and rides out the coordinator's absence.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Bearer(pub(crate) Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// What a generated client is made from.
pub type Wire = InterceptedService<Channel, Bearer>;

struct Coordinators {
    /// Each with its URL. They share one database, so any will do.
    channels: Vec<(String, Channel)>,
    current: AtomicUsize,
    absent: AtomicBool,
}

#[derive(Clone)]
pub struct Connection {
    coordinators: Arc<Coordinators>,
    bearer: Bearer,
    patience: Duration,
}

/// The fault is the network's, or that of a coordinator or database that is going or gone.
pub fn is_passing(status: &Status) -> bool {
    use Code::{Cancelled, DeadlineExceeded, Internal, Unavailable, Unknown};
    matches!(status.code(), Unavailable | Unknown | Internal | Cancelled | DeadlineExceeded)
}

fn root_cause(status: &Status) -> String {
    let deepest = std::iter::successors(status.source(), |&cause| cause.source()).last();
    deepest.map_or_else(|| status.message().to_owned(), ToString::to_string)
}

impl Connection {
    /// Enough for a person at a terminal.
    const BRIEF: Duration = Duration::from_secs(3);

    pub(crate) fn new(channels: Vec<(String, Channel)>, bearer: Bearer) -> Self {
        let coordinators =
            Coordinators { channels, current: AtomicUsize::new(0), absent: AtomicBool::new(false) };
        Self { coordinators: Arc::new(coordinators), bearer, patience: Self::BRIEF }
    }

    /// To a coordinator in this process, which asks for no token.
    pub fn private(channel: Channel) -> Self {
        Self::new(vec![("the coordinator".into(), channel)], Bearer(None))
    }

    /// Waits for the coordinator however long it is away, and logs that it does.
    #[must_use]
    pub fn patient(&self) -> Self {
        Self { patience: Duration::MAX, ..self.clone() }
    }

    /// Repeats `attempt` while it meets passing faults, going round the coordinators.
    pub async fn persist<T, F>(&self, mut attempt: impl FnMut(Wire) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let Coordinators { channels, current, absent } = &*self.coordinators;
        let (started, mut pause, mut failures) = (Instant::now(), FIRST_PAUSE, 0);
        loop {
            let index = current.load(Ordering::Relaxed);
            let (url, channel) = &channels[index];
            let status = match attempt(Wire::new(channel.clone(), self.bearer.clone())).await {
                Err(status) if is_passing(&status) => status,
                answer => {
                    if absent.swap(false, Ordering::Relaxed) {
                        tracing::warn!("{url} answers again");
                    }
                    return answer;
                }
            };
            current.store((index + 1) % channels.len(), Ordering::Relaxed);
            failures += 1;
            let complaint = format!("no answer from {url}: {}", root_cause(&status));
            if started.elapsed() > self.patience && failures >= channels.len() {
                return Err(Status::unavailable(complaint));
            }
            if self.patience > Self::BRIEF
                && failures > channels.len()
                && !absent.swap(true, Ordering::Relaxed)
            {
                tracing::warn!("{complaint}; still trying");
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// As [`Self::persist`], for one RPC.
    pub async fn call<T, F>(&self, rpc: impl FnMut(Wire) -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        self.persist(rpc).await.map(Response::into_inner)
    }
}
