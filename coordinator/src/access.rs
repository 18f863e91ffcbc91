//! Who is calling, and whether they may. Every request passes here before its body is read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use payoff_model::fleet::Role;
use tokio::sync::Mutex;
use tonic::{Code, Status};

use crate::Coordinator;
use crate::service::status;
use crate::store::tokens::{self, Holder};

/// A revoked token works for at most this long.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub enum Caller {
    /// Reached the coordinator inside its own process, and so could reach the database anyway.
    Owner,
    Remote(Arc<Holder>),
}

impl Caller {
    pub fn token_id(&self) -> Option<i64> {
        match self {
            Self::Owner => None,
            Self::Remote(holder) => Some(holder.id),
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Owner => Role::Admin,
            Self::Remote(holder) => holder.role,
        }
    }
}

/// The roles beside `admin` that may use a path. A method that is not listed is the admin's alone.
fn roles_for(path: &str) -> &'static [Role] {
    use Role::{Agent, Read, Submit};
    match path.strip_prefix("/payoff.v1.") {
        None | Some("Sweeps/Watch" | "Sweeps/GetReport" | "Sweeps/List" | "Farm/ListAgents") => {
            &[Read, Submit]
        }
        Some("Sweeps/Submit" | "Sweeps/Cancel" | "Sweeps/Retry" | "Sweeps/RecordCalibration") => &[Submit],
        // A submitter joins as an agent to make its own builds, and is offered nothing else.
        Some(
            "Jobs/Register" | "Jobs/Claim" | "Jobs/Heartbeat" | "Jobs/Complete" | "Jobs/Leave"
            | "Artifacts/Missing" | "Artifacts/Upload",
        ) => &[Agent, Submit],
        Some("Artifacts/Download") => &[Read, Submit, Agent],
        Some(_) => &[],
    }
}

type ByHash = HashMap<String, Arc<Holder>>;

/// Every live token, so that a thousand agents cost one query a second.
#[derive(Default)]
pub struct KnownTokens(Mutex<Option<(Instant, ByHash)>>);

impl Coordinator {
    async fn holder(&self, hash: &str) -> Result<Option<Arc<Holder>>> {
        let mut known = self.tokens.0.lock().await;
        if known.as_ref().is_none_or(|(read, _)| read.elapsed() > TRUSTED_FOR) {
            let (read, holders) = (Instant::now(), tokens::live(&self.pool, None).await?);
            *known =
                Some((read, holders.into_iter().map(|each| (each.hash.clone(), Arc::new(each))).collect()));
        }
        let holder = known.as_ref().and_then(|(_, holders)| holders.get(hash).cloned());
        drop(known);
        match holder {
            Some(holder) => Ok(Some(holder)),
            // It may have been made a moment ago.
            None => Ok(tokens::live(&self.pool, Some(hash)).await?.pop().map(Arc::new)),
        }
    }

    async fn identify(&self, hash: &str) -> Result<Arc<Holder>, Status> {
        let holder = self.holder(hash).await.map_err(status)?;
        holder.ok_or_else(|| Status::unauthenticated("the token is unknown, or has been revoked"))
    }

    /// For a call that has lasted long enough for its token to be revoked.
    pub(crate) async fn check_again(&self, caller: &Caller) -> Result<(), Status> {
        match caller {
            Caller::Owner => Ok(()),
            Caller::Remote(holder) => self.identify(&holder.hash).await.map(drop),
        }
    }

    async fn admit(&self, path: &str, headers: &HeaderMap) -> Result<Caller, Status> {
        let header = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let token = header
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| Status::unauthenticated("a token is needed, as `Authorization: Bearer TOKEN`"))?;
        let holder = self.identify(&tokens::hash(token.1.trim())).await?;
        let roles = roles_for(path);
        if holder.role == Role::Admin || roles.contains(&holder.role) {
            return Ok(Caller::Remote(holder));
        }
        let needed = roles.first().unwrap_or(&Role::Admin);
        Err(Status::permission_denied(format!(
            "this needs a token with the role `{needed}`, and yours has `{}`",
            holder.role
        )))
    }
}

fn refusal(status: Status, headers: &HeaderMap) -> Response {
    if headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
    {
        return status.into_http();
    }
    let message = format!("{}\n", status.message());
    match status.code() {
        Code::Unauthenticated => {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response()
        }
        Code::PermissionDenied => (StatusCode::FORBIDDEN, message).into_response(),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n").into_response(),
    }
}

pub async fn guard(State(coordinator): State<Arc<Coordinator>>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    match coordinator.admit(head.uri.path(), &head.headers).await {
        Ok(caller) => {
            head.extensions.insert(caller);
            next.run(Request::from_parts(head, body)).await
        }
        Err(status) => {
            coordinator.metrics.refusals.inc();
            refusal(status, &head.headers)
        }
    }
}
