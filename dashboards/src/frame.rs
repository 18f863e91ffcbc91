//! What surrounds every served page: the tabs, and who is signed in.

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use payoff_coordinator::access::Viewer;

use crate::html;

const SECTIONS: [(&str, &str); 5] = [
    ("/", "Sweeps"),
    ("/side-by-side", "Side by side"),
    ("/history", "History"),
    ("/regressions", "Regressions"),
    ("/fleet", "Fleet"),
];

tokio::task_local! {
    static VIEWER: Option<Viewer>;
}

/// Lets every page that answers this request say who asked, without each having to be told.
pub async fn remember_viewer(request: Request, next: Next) -> Response {
    VIEWER.scope(request.extensions().get().cloned(), next.run(request)).await
}

/// None where the pages need no token.
pub fn viewer() -> Option<Viewer> {
    VIEWER.try_with(Clone::clone).ok().flatten()
}

/// `section` is the path of the tab that it belongs under.
pub fn page(title: &str, section: &str, content: &Markup) -> Response {
    let head = html! {
        link rel="stylesheet" href="/assets/style.css";
        link rel="stylesheet" href="/assets/triage.css";
        script defer src="/assets/live.js" {}
        script defer src="/assets/plots.js" {}
        script type="module" src="/assets/filters.js" {}
    };
    let body = html! {
        nav {
            strong { "payoff" }
            @for (path, name) in SECTIONS { a href=(path) aria-current=[(path == section).then_some("page")] { (name) } }
            @if let Some(Viewer { name, role }) = viewer() {
                div.account {
                    span { (name) } span.state title="The role of your token" { (role) }
                    form method="post" action="/sign-out" { button { "Sign out" } }
                }
            }
        }
        main { (content) }
    };
    Html(html::document(title, &head, &body)).into_response()
}
