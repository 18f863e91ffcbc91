//! Serves gRPC, health and metrics on one port.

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
use tokio::time::timeout;
use tonic::service::Routes;

use crate::Coordinator;
use crate::access::{self, Caller};

/// For the calls under way when it is told to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
const HEALTH_PATIENCE: Duration = Duration::from_secs(2);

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
    match timeout(HEALTH_PATIENCE, sqlx::query("SELECT 1").execute(&coordinator.pool)).await {
        Ok(Ok(_)) => (StatusCode::OK, "ok\n"),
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

    /// Only the health check needs no token, and it says one word.
    fn public_routes(self: &Arc<Self>) -> Router {
        self.services()
            .route("/metrics", get(metrics).with_state(self.clone()))
            .fallback(async || StatusCode::NOT_FOUND)
            .layer(middleware::from_fn_with_state(self.clone(), access::guard))
            .route("/healthz", get(health).with_state(self.clone()))
    }

    /// Schedules and serves until `stop` is ready, and then lets the calls under way finish.
    pub async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        tls: Option<Tls>,
        stop: impl Future,
    ) -> Result<()> {
        listener.set_nonblocking(true)?;
        let handle = Handle::<SocketAddr>::new();
        let mut server =
            Server::from_listener(tokio::net::TcpListener::from_std(listener)?).handle(handle.clone());
        server.http_builder().http1().timer(TokioTimer::new());
        server.http_builder().http2().timer(TokioTimer::new()).keep_alive_interval(3 * KEEP_ALIVE);
        let routes = self.public_routes().into_make_service();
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
                failure = tokio::spawn(self.clone().schedule()) => match failure?? {},
                _ = stop => tracing::info!("stopping"),
            }
            self.stopping.cancel();
            handle.graceful_shutdown(Some(SHUTDOWN_GRACE));
            anyhow::Ok(())
        };
        tokio::try_join!(async { Ok(serving.await?) }, scheduling).map(drop)
    }
}
