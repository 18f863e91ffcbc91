//! What the lists of sweeps, lines, regressions and agents share.

use maud::{Markup, html};
use payoff_model::evidence::Evidence;
use payoff_model::param::{self, Point};

use crate::html;

/// A test may be named after a C++ template, or be a whole script.
const MOST_NAME_CHARS: usize = 240;

pub fn brief(name: &str) -> String {
    name.char_indices()
        .nth(MOST_NAME_CHARS)
        .map_or_else(|| name.to_owned(), |(end, _)| format!("{}…", &name[..end]))
}

pub fn some_of(names: &[String], most: usize) -> Markup {
    html::some_of(names.iter().map(|name| html! { (brief(name)) }), most)
}

/// An imported result's one parameter is its metric.
pub fn test_name(kernel: &str, params: &Point, evidence: Evidence) -> String {
    let name = brief(kernel);
    if params.is_empty() || !evidence.is_paired() {
        name
    } else {
        format!("{name} {}", param::describe(params))
    }
}

/// Takes `rows` that were fetched with one to spare. If there was one, returns the last that is left, which the next page follows.
pub fn cut_to_page<T>(rows: &mut Vec<T>, page: u32) -> Option<&T> {
    let has_more = rows.len() > page as usize;
    rows.truncate(page as usize);
    rows.last().filter(|_| has_more)
}

/// On a narrow screen each row becomes a few lines, and a cell's `data-label` stands in for its heading.
pub fn table<T: AsRef<str>>(headings: impl IntoIterator<Item = T>, rows: &Markup) -> Markup {
    html! { div.list { (html::table(headings, rows)) } }
}

/// The browser must not put back what was typed, or it would show a filter that is not applied.
pub fn filters(verb: &str, controls: &Markup) -> Markup {
    html! { form.filters autocomplete="off" { (controls) button { (verb) } } }
}

/// "2026-02-09 14:05"
pub fn moment(rfc3339: &str) -> Markup {
    html! { time datetime=(rfc3339) { (rfc3339.get(..16).unwrap_or(rfc3339).replace('T', " ")) } }
}
