//! The pages, plots and JSON API that the coordinator serves, and the page that `payoff report` writes.

mod api;
mod bars;
mod diff;
mod facts;
mod frame;
mod html;
mod pages;
mod picture;
mod plots;
mod remarks;
mod reply;
mod sign_in;
pub mod standalone;
pub mod view;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::middleware::{from_fn, map_response};
use axum::response::Response;
use axum::routing::{get, post};
use payoff_coordinator::Coordinator;
use payoff_coordinator::server::Pages;

type Farm = axum::extract::State<Arc<Coordinator>>;

/// Nothing is fetched from elsewhere, and nothing in a page can run.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "private, no-cache"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub fn pages(coordinator: &Arc<Coordinator>) -> Pages {
    let guarded = Router::new()
        .route("/", get(pages::sweeps::page))
        .route("/sweeps/{sweep}", get(pages::sweep::page))
        .route("/sweeps/{sweep}/{plot}", get(pages::sweep::plot))
        .route("/comparisons/{id}", get(pages::comparison::page))
        .route("/comparisons/{id}/{plot}", get(pages::comparison::plot))
        .route("/history", get(pages::history::index))
        .route("/history/{line}", get(pages::history::page))
        .route("/history/{line}/{plot}", get(pages::history::plot))
        .route("/regressions", get(pages::regressions::index))
        .route("/regressions/{id}", get(pages::regressions::page).post(pages::regressions::triage))
        .route("/side-by-side", get(pages::side_by_side::page))
        .route("/fleet", get(pages::fleet::page))
        .fallback(async || reply::Problem::not_found("page"))
        .layer(map_response(reply::as_page))
        .layer(from_fn(frame::remember_viewer))
        .nest("/api/v1", api::routes());
    let asset = |kind, content: &'static str| get(async move || ([(header::CONTENT_TYPE, kind)], content));
    let open = Router::new()
        .route("/sign-in", get(sign_in::page).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .layer(map_response(reply::as_page))
        .route("/assets/triage.css", asset("text/css; charset=utf-8", include_str!("../assets/triage.css")))
        .route("/assets/filters.js", asset("text/javascript", include_str!("../assets/filters.js")))
        .route("/assets/style.css", asset("text/css; charset=utf-8", html::STYLE))
        .route("/assets/plots.js", asset("text/javascript", html::PLOTS_SCRIPT))
        .route("/assets/live.js", asset("text/javascript", include_str!("../assets/live.js")));
    let [guarded, open] =
        [guarded, open].map(|routes| routes.layer(map_response(harden)).with_state(coordinator.clone()));
    Pages { guarded, open, refusal: reply::refusal }
}
