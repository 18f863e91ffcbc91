//! Serves gRPC, pages, health and metrics on one port.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router, middleware};
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use axum_server::{Handle, Server};
use hyper_util::rt::TokioTimer;
use payoff_proto::remote::KEEP_ALIVE;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tonic::service::Routes;

use crate::access::{self, Caller, Gate, RefusalPage};
use crate::coordinator::Coordinator;
use crate::store::database;

/// For the calls under way when it is told to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
const HEALTH_PATIENCE: Duration = Duration::from_secs(2);

/// What is served beside gRPC.
pub struct Pages {
    pub guarded: Router,
    /// They need no token, and show no data.
    pub open: Router,
    pub refusal: RefusalPage,
}

pub struct Tls(RustlsConfig);

impl Tls {
    pub async fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let config = RustlsConfig::from_pem_file(certificate, key).await.with_context(|| {
            format!("cannot use {} and {} as a certificate and its key", certificate.display(), key.display())
        })?;
        Ok(Self(config))
    }
}

async fn health(State(coordinator): State<Arc<Coordinator>>) -> (StatusCode, &'static str) {
    match timeout(HEALTH_PATIENCE, database::ping(&coordinator.pool)).await {
        Ok(Ok(())) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}

async fn metrics(State(coordinator): State<Arc<Coordinator>>) -> Response {
    const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    match coordinator.metrics_page().await {
        Ok(page) => ([(header::CONTENT_TYPE, OPEN_METRICS)], page).into_response(),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}\n")).into_response(),
    }
}

impl Coordinator {
    /// For a socket that only this process can reach.
    pub fn private_routes(self: &Arc<Self>) -> Routes {
        self.services().layer(Extension(Caller::Owner)).into()
    }

    fn public_routes(self: &Arc<Self>, pages: Pages, on_loopback: bool) -> Router {
        let gate = Gate { coordinator: self.clone(), on_loopback, refusal_page: pages.refusal };
        self.services()
            .route("/metrics", get(metrics).with_state(self.clone()))
            .reset_fallback()
            .merge(pages.guarded)
            .layer(middleware::from_fn_with_state(gate, access::guard))
            .merge(pages.open)
            .route("/healthz", get(health).with_state(self.clone()))
    }

    /// The local runs' series too, which nothing else is there to track.
    async fn keep_tracking(self: Arc<Self>) -> Result<Infallible> {
        let mut ended = self.ended.subscribe();
        loop {
            if let Err(error) = self.track().await {
                tracing::warn!("cannot track a series: {error:#}");
            }
            let _ = timeout(Duration::from_secs(2), ended.changed()).await;
        }
    }

    /// Schedules and serves until `stop` is ready, and then lets the calls under way finish.
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        tls: Option<Tls>,
        pages: Pages,
        stop: impl Future,
    ) -> Result<()> {
        listener.set_nonblocking(true)?;
        let routes = self.public_routes(pages, listener.local_addr()?.ip().is_loopback()).into_make_service();
        // Both stop when this is dropped.
        let mut background = JoinSet::new();
        background.spawn(self.clone().schedule());
        background.spawn(self.clone().keep_tracking());
        let handle = Handle::<SocketAddr>::new();
        let mut server =
            Server::from_listener(tokio::net::TcpListener::from_std(listener)?).handle(handle.clone());
        server.http_builder().http1().timer(TokioTimer::new());
        server.http_builder().http2().timer(TokioTimer::new()).keep_alive_interval(3 * KEEP_ALIVE);
        let serving = async {
            match tls {
                Some(Tls(config)) => {
                    server.acceptor(RustlsAcceptor::new(config).acceptor(NoDelayAcceptor)).serve(routes).await
                }
                None => server.acceptor(NoDelayAcceptor).serve(routes).await,
            }
        };
        let scheduling = async {
            tokio::select! {
                Some(failure) = background.join_next() => match failure?? {},
                _ = stop => tracing::info!("stopping"),
            }
            self.stopping.cancel();
            handle.graceful_shutdown(Some(SHUTDOWN_GRACE));
            anyhow::Ok(())
        };
        tokio::try_join!(async { Ok(serving.await?) }, scheduling).map(drop)
    }
}
