//! What goes wrong with a request, as JSON for programs and as a page for people.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use crate::frame;

#[derive(Clone)]
pub struct Problem {
    pub status: StatusCode,
    pub message: String,
}

pub type Reply<T = Response> = Result<T, Problem>;

/// Freeing a large report takes milliseconds, for which its page need not wait.
pub fn free_later(value: impl Send + 'static) {
    tokio::task::spawn_blocking(move || drop(value));
}

impl Problem {
    pub fn not_found(what: &str) -> Self {
        Self { status: StatusCode::NOT_FOUND, message: format!("there is no such {what}") }
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        let is_passing = payoff_coordinator::is_passing(&error);
        let status = if is_passing { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST };
        Self { status, message: error.to_string() }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(serde_json::json!({ "error": self.message }))).into_response();
        response.extensions_mut().insert(self);
        response
    }
}

pub trait Found<T> {
    fn or_no(self, what: &str) -> Reply<T>;
}

impl<T> Found<T> for Option<T> {
    fn or_no(self, what: &str) -> Reply<T> {
        self.ok_or_else(|| Problem::not_found(what))
    }
}

/// axum's refusal of a request that it could not parse, in a person's words.
async fn unparsed(response: Response) -> Problem {
    const MOST_BYTES: usize = 4096;
    let status = response.status();
    let said = axum::body::to_bytes(response.into_body(), MOST_BYTES).await.unwrap_or_default();
    let message = match Vec::from_iter(String::from_utf8_lossy(&said).splitn(3, ": "))[..] {
        ["Invalid URL", ..] => return Problem::not_found("page"),
        [_, field, _] => format!("this page cannot use the value that `{field}` was given"),
        _ => "this page cannot use what it was sent".to_owned(),
    };
    Problem { status, message }
}

fn page(status: StatusCode, message: &str, way_on: &Markup) -> Response {
    let title = status.canonical_reason().unwrap_or_default();
    let content = html! { h1 { (title) } p.problem { (message) "." } p { (way_on) } };
    (status, frame::page(title, "", &content)).into_response()
}

pub async fn as_page(response: Response) -> Response {
    let is_text = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"));
    let Problem { status, message } = match response.extensions().get::<Problem>() {
        Some(problem) => problem.clone(),
        None if is_text && response.status().is_client_error() => unparsed(response).await,
        None => return response,
    };
    page(status, &message, &html! { a href="/" { "All sweeps" } })
}

/// For a browser that was turned away before any page saw its request.
pub fn refusal(status: StatusCode, message: &str) -> Response {
    let way_on =
        html! { @if status == StatusCode::FORBIDDEN { a href="/sign-in" { "Sign in with another token" } } };
    page(status, message, &way_on)
}
