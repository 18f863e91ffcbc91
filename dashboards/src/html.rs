//! The frame of every page, and the small pieces that pages share.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use payoff_model::evidence::Evidence;
use payoff_model::finding::Verdict;
use serde::Serialize;

pub const STYLE: &str = include_str!("../assets/style.css");
const SECTIONS: [(&str, &str); 4] =
    [("/", "Sweeps"), ("/history", "History"), ("/regressions", "Regressions"), ("/fleet", "Fleet")];

pub fn document(title: &str, head: &Markup, body: &Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · payoff" }
                link rel="icon" href="data:,";
                (head)
            }
            body { (body) }
        }
    };
    document.into_string()
}

/// `section` is the path of the tab that it belongs under.
pub fn page(title: &str, section: &str, content: &Markup) -> Response {
    let head = html! {
        link rel="stylesheet" href="/assets/style.css";
        script defer src="/assets/live.js" {}
    };
    let body = html! {
        nav {
            strong { "payoff" }
            @for (path, name) in SECTIONS { a href=(path) aria-current=[(path == section).then_some("page")] { (name) } }
        }
        main { (content) }
    };
    Html(document(title, &head, &body)).into_response()
}

/// Empty fields are left out, so that one view has one URL.
pub fn url(path: &str, query: &impl Serialize) -> String {
    let query = serde_urlencoded::to_string(query).unwrap_or_default();
    let given: Vec<_> = query.split('&').filter(|pair| !pair.is_empty() && !pair.ends_with('=')).collect();
    if given.is_empty() { path.to_owned() } else { format!("{path}?{}", given.join("&")) }
}

/// So that colour is never the only signal.
pub fn mark(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Faster => "▲",
        Verdict::Slower => "▼",
        Verdict::Same => "=",
        Verdict::Inconclusive => "?",
        Verdict::Identical => "≡",
        Verdict::Wrong => "✕",
        Verdict::Failed => "!",
        Verdict::Unpaired => "·",
    }
}

pub fn verdict(verdict: Verdict) -> Markup {
    html! { span.verdict.(verdict.as_str()) { (mark(verdict)) " " (verdict) } }
}

pub fn evidence(evidence: Evidence) -> Markup {
    html! { span.evidence.(evidence.as_str()) title=(evidence.describe()) { (evidence) } }
}

/// The first option, whose value is empty, is called `any`.
pub fn select<T: AsRef<str>>(
    label: &str,
    name: &str,
    any: &str,
    options: impl IntoIterator<Item = T>,
    chosen: &str,
) -> Markup {
    html! {
        label { (label)
            select name=(name) {
                @if !any.is_empty() { option value="" { (any) } }
                @for option in options { @let option = option.as_ref(); option value=(option) selected[option == chosen] { (option) } }
            }
        }
    }
}

/// A heading that starts with a space is over numbers. A wide table scrolls by itself.
pub fn table<T: AsRef<str>>(headings: impl IntoIterator<Item = T>, rows: &Markup) -> Markup {
    html! {
        div.scrolls { table {
            thead { tr { @for heading in headings { @let heading = heading.as_ref(); th.number[heading.starts_with(' ')] { (heading) } } } }
            tbody { (rows) }
        } }
    }
}

pub fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "–".into())
}
