//! Who is calling, and whether they may. Every request passes here before its body is read.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use payoff_model::fleet::Role;
use tonic::{Code, Status};

use crate::coordinator::Coordinator;
use crate::status::status;
use crate::store::tokens::{self, LiveToken};

const GRPC: &str = "/payoff.v1.";
/// Holds a browser's token. It counts for pages and the JSON API, and never for gRPC.
pub const COOKIE: &str = "payoff_token";

#[derive(Clone)]
pub(crate) enum Caller {
    /// Reached the coordinator inside its own process, and so could reach the database anyway.
    Owner,
    Remote(Arc<LiveToken>),
}

/// Whose token came with a request. It is among the request's extensions, unless none was needed.
#[derive(Clone)]
pub struct Viewer {
    pub name: String,
    pub role: Role,
}

impl Viewer {
    /// Whether it may send a page's forms.
    pub fn may_triage(&self) -> bool {
        allows(roles_for(&Method::POST, "/"), self.role)
    }
}

/// Makes the page that tells a browser why it was turned away.
pub type RefusalPage = fn(StatusCode, &str) -> Response;

#[derive(Clone)]
pub(crate) struct Gate {
    pub coordinator: Arc<Coordinator>,
    pub on_loopback: bool,
    pub refusal_page: RefusalPage,
}

impl Caller {
    pub fn viewer(&self) -> Option<Viewer> {
        match self {
            Self::Owner => None,
            Self::Remote(token) => Some(Viewer { name: token.name.clone(), role: token.role }),
        }
    }

    pub fn token_id(&self) -> Option<i64> {
        match self {
            Self::Owner => None,
            Self::Remote(token) => Some(token.id),
        }
    }
}

/// The roles beside `admin` that may use a path. A method that is not listed is the admin's alone.
fn roles_for(method: &Method, path: &str) -> &'static [Role] {
    use Role::{Agent, Read, Submit};
    match path.strip_prefix(GRPC) {
        None if !method.is_safe() => &[Submit],
        None
        | Some(
            "Sweeps/Watch"
            | "Sweeps/GetReport"
            | "Sweeps/Latest"
            | "Sweeps/List"
            | "Sweeps/ListRegressions"
            | "Farm/ListAgents",
        ) => &[Read, Submit],
        Some(
            "Sweeps/Submit"
            | "Sweeps/Cancel"
            | "Sweeps/Retry"
            | "Sweeps/Triage"
            | "Sweeps/Import"
            | "Sweeps/RecordPolicy"
            | "Sweeps/RecordCalibration"
            | "Sweeps/RecordModelCheck",
        ) => &[Submit],
        // A submitter joins as an agent to make its own builds, and is offered nothing else.
        Some(
            "Jobs/Register" | "Jobs/Claim" | "Jobs/Heartbeat" | "Jobs/Complete" | "Jobs/Leave"
            | "Artifacts/Missing" | "Artifacts/Upload",
        ) => &[Agent, Submit],
        Some("Artifacts/Download") => &[Read, Submit, Agent],
        Some(_) => &[],
    }
}

fn allows(roles: &[Role], role: Role) -> bool {
    role == Role::Admin || roles.contains(&role)
}

impl Coordinator {
    async fn identify(&self, hash: &str) -> Result<Arc<LiveToken>, Status> {
        let token = self.tokens.get(&self.pool, hash).await.map_err(status)?;
        token.ok_or_else(|| Status::unauthenticated("the token is unknown, or has been revoked"))
    }

    /// For a call that has lasted long enough for its token to be revoked.
    pub(crate) async fn check_again(&self, caller: &Caller) -> Result<(), Status> {
        match caller {
            Caller::Owner => Ok(()),
            Caller::Remote(token) => self.identify(&token.hash).await.map(drop),
        }
    }

    async fn authorise(&self, token: &str, roles: &[Role]) -> Result<Arc<LiveToken>, Status> {
        let live = self.identify(&tokens::hash(token.trim())).await?;
        if allows(roles, live.role) {
            return Ok(live);
        }
        let needed = roles.first().unwrap_or(&Role::Admin);
        Err(Status::permission_denied(format!(
            "this needs a token with the role `{needed}`, and yours has `{}`",
            live.role
        )))
    }

    /// The error is for a person who is signing in.
    pub async fn may_read(&self, token: &str) -> Result<(), String> {
        self.authorise(token, roles_for(&Method::GET, "/"))
            .await
            .map(drop)
            .map_err(|status| status.message().to_owned())
    }

    /// None for the pages of somebody's own runs: served on loopback, from a database that has never had a token.
    async fn admit(&self, head: &Parts, on_loopback: bool) -> Result<Option<Caller>, Status> {
        let (path, headers) = (head.uri.path(), &head.headers);
        let is_page = !path.starts_with(GRPC);
        if is_page && !head.method.is_safe() && !is_same_origin(&head.uri, headers) {
            return Err(Status::permission_denied("the request came from another site"));
        }
        // The name matters too: any site can point its own at 127.0.0.1.
        let names_loopback = || {
            authority(&head.uri, headers)
                .is_some_and(|name| payoff_proto::remote::is_loopback(&format!("http://{name}")))
        };
        if is_page && on_loopback && names_loopback() && !tokens::any(&self.pool).await.map_err(status)? {
            return Ok(None);
        }
        let token = bearer(headers).or_else(|| cookie(headers).filter(|_| is_page));
        let token = token
            .ok_or_else(|| Status::unauthenticated("a token is needed, as `Authorization: Bearer TOKEN`"))?;
        Ok(Some(Caller::Remote(self.authorise(token, roles_for(&head.method, path)).await?)))
    }
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

fn cookie(headers: &HeaderMap) -> Option<&str> {
    let mut cookies = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(';'));
    cookies.find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

fn authority<'a>(uri: &'a Uri, headers: &'a HeaderMap) -> Option<&'a str> {
    uri.authority().map(axum::http::uri::Authority::as_str).or_else(|| text(headers, header::HOST))
}

/// A browser names the site that a form came from. Other clients name none.
pub fn is_same_origin(uri: &Uri, headers: &HeaderMap) -> bool {
    !headers.contains_key(header::ORIGIN)
        || text(headers, header::ORIGIN)
            .and_then(|origin| origin.split_once("://"))
            .is_some_and(|(_, site)| Some(site) == authority(uri, headers))
}

fn refusal(status: Status, head: &Parts, page: RefusalPage) -> Response {
    let mentions = |name, kind| text(&head.headers, name).is_some_and(|value| value.contains(kind));
    if mentions(header::CONTENT_TYPE, "application/grpc") {
        return status.into_http();
    }
    let is_browser = mentions(header::ACCEPT, "text/html");
    let say = |code, message: &str| {
        if is_browser { page(code, message) } else { (code, format!("{message}\n")).into_response() }
    };
    match status.code() {
        Code::Unauthenticated if is_browser => {
            let next = head.uri.path_and_query().map_or("/", |path| path.as_str());
            Redirect::to(&format!(
                "/sign-in?{}",
                serde_urlencoded::to_string([("next", next)]).unwrap_or_default()
            ))
            .into_response()
        }
        Code::Unauthenticated => {
            ([(header::WWW_AUTHENTICATE, "Bearer")], say(StatusCode::UNAUTHORIZED, status.message()))
                .into_response()
        }
        Code::PermissionDenied => say(StatusCode::FORBIDDEN, status.message()),
        _ => say(StatusCode::SERVICE_UNAVAILABLE, "the database does not answer"),
    }
}

pub(crate) async fn guard(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    match gate.coordinator.admit(&head, gate.on_loopback).await {
        Ok(caller) => {
            caller.as_ref().and_then(Caller::viewer).map(|viewer| head.extensions.insert(viewer));
            caller.map(|caller| head.extensions.insert(caller));
            next.run(Request::from_parts(head, body)).await
        }
        Err(status) => {
            gate.coordinator.counters.refusals.inc();
            refusal(status, &head, gate.refusal_page)
        }
    }
}
