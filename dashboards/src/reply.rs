//! What goes wrong with a request, as JSON for programs and as a page for people.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::html;

use crate::html;

#[derive(Clone)]
pub struct Problem {
    status: StatusCode,
    message: String,
}

pub type Reply<T = Response> = Result<T, Problem>;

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

pub async fn as_page(response: Response) -> Response {
    let Some(Problem { status, message }) = response.extensions().get() else { return response };
    let title = status.canonical_reason().unwrap_or_default();
    (*status, html::page(title, "", &html! { h1 { (title) } p { (message) } })).into_response()
}
