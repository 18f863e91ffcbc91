//! Puts a token in a cookie, so that a browser can show it with every request, and takes it out again.

use axum::Form;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use payoff_coordinator::access::{COOKIE, is_same_origin};
use serde::Deserialize;

use crate::{Farm, frame, reply};

const COOKIE_SECONDS: u32 = 30 * 24 * 60 * 60;
const FOREIGN_FORM: &str = "the form came from another site";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attempt {
    token: String,
    next: String,
}

fn form(next: &str, complaint: &str) -> Response {
    let body = html! {
        h1 { "Sign in" }
        @if !complaint.is_empty() { p.alarm role="alert" { (complaint) } }
        p { "On the coordinator, " code { "payoff token create --role read" } " makes a token." }
        form.filters method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            label { "Token" input type="password" name="token" required autofocus; }
            button { "Sign in" }
        }
    };
    frame::page("Sign in", "", &body)
}

fn cookie(token: &str, seconds: u32, request: &HeaderMap) -> [(HeaderName, String); 1] {
    let is_secure =
        request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    [(
        header::SET_COOKIE,
        format!("{COOKIE}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"),
    )]
}

pub async fn page(Query(attempt): Query<Attempt>) -> Response {
    form(&attempt.next, "")
}

pub async fn submit(
    State(farm): Farm,
    uri: Uri,
    headers: HeaderMap,
    Form(Attempt { token, next }): Form<Attempt>,
) -> Response {
    let token = token.trim();
    let admitted =
        if is_same_origin(&uri, &headers) { farm.may_read(token).await } else { Err(FOREIGN_FORM.into()) };
    if let Err(why) = admitted {
        return (StatusCode::UNAUTHORIZED, form(&next, &why)).into_response();
    }
    // Browsers take `//host` and `/\host` for other sites.
    let is_ours = next
        .strip_prefix('/')
        .is_some_and(|rest| !rest.starts_with(['/', '\\']) && rest.chars().all(|c| c.is_ascii_graphic()));
    (cookie(token, COOKIE_SECONDS, &headers), Redirect::to(if is_ours { &next } else { "/" })).into_response()
}

pub async fn sign_out(uri: Uri, headers: HeaderMap) -> Response {
    if !is_same_origin(&uri, &headers) {
        return reply::refusal(StatusCode::FORBIDDEN, FOREIGN_FORM);
    }
    (cookie("", 0, &headers), Redirect::to("/sign-in")).into_response()
}
