//! The small pieces that pages share.

use maud::{DOCTYPE, Markup, html};
use payoff_analysis::changes;
use payoff_model::evidence::Evidence;
use payoff_model::figures;
use payoff_model::finding::Verdict;
use payoff_model::report::Comparison;
use serde::Serialize;

pub const STYLE: &str = include_str!("../assets/style.css");
pub const PLOTS_SCRIPT: &str = include_str!("../assets/plots.js");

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

/// Empty fields are left out, so that one view has one URL.
pub fn url(path: &str, query: &impl Serialize) -> String {
    let query = serde_urlencoded::to_string(query).unwrap_or_default();
    let given: Vec<_> = query.split('&').filter(|pair| !pair.is_empty() && !pair.ends_with('=')).collect();
    if given.is_empty() { path.to_owned() } else { format!("{path}?{}", given.join("&")) }
}

/// So that colour is never the only signal. An arrow shows which way the cost went.
pub fn mark(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Faster => "▼",
        Verdict::Slower => "▲",
        Verdict::Same => "=",
        Verdict::Inconclusive => "?",
        Verdict::Identical => "≡",
        Verdict::Wrong => "✕",
        Verdict::Failed => "!",
        Verdict::Unpaired => "·",
    }
}

/// In the words that suit its evidence, in which a count is never "faster".
pub fn verdict_by(verdict: Verdict, evidence: Evidence) -> Markup {
    html! { span.verdict.(verdict.as_str()) { (mark(verdict)) " " (changes::verdict(verdict, evidence)) } }
}

/// The change in cost, which is the one way that a page writes a gain or a loss.
pub fn change(speedup: Option<f64>, verdict: Verdict) -> Markup {
    html! { span.change.(verdict.as_str()) { (or_dash(speedup.map(changes::of_speedup))) } }
}

/// A program's count has too many digits to read, and is given in millions or billions.
pub fn cost(value: f64, metric: &str) -> String {
    match value {
        _ if metric.ends_with("_ns") => figures::duration(value),
        1e9.. => format!("{:.3}G", value / 1e9),
        1e6.. => format!("{:.2}M", value / 1e6),
        _ => figures::amount(value),
    }
}

/// "12 ns → 19 ns"
pub fn costs(Comparison { finding, metric, .. }: &Comparison) -> Option<String> {
    let sides = finding.baseline_value.into_iter().chain([finding.value?]);
    Some(Vec::from_iter(sides.map(|value| cost(value, metric))).join(" → "))
}

/// A count has none.
pub fn interval(Comparison { finding, .. }: &Comparison) -> Option<String> {
    let (low, high) = finding.interval()?;
    Some(changes::between_speedups(low, high))
}

/// "a, b and 3 more"
pub fn some_of(items: impl ExactSizeIterator<Item = Markup>, most: usize) -> Markup {
    let more = items.len().saturating_sub(most);
    html! {
        @for (index, item) in items.take(most).enumerate() { @if index > 0 { ", " } (item) }
        @if more > 0 { " and " (more) " more" }
    }
}

/// Rows that are hidden until their summary is opened. A table cannot hold a `<details>`, so `style.css` hides them.
pub fn folded_rows(summary: &str, columns: usize, rows: &[Markup]) -> Markup {
    html! { @if !rows.is_empty() { tbody.fold {
        tr { td colspan=(columns) { details { summary { (summary) } } } }
        @for row in rows { (row) }
    } } }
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

/// A heading that starts with a space is over numbers, and an empty one is over bars.
fn head<T: AsRef<str>>(headings: impl IntoIterator<Item = T>) -> Markup {
    html! { thead { tr { @for heading in headings {
        @let heading = heading.as_ref();
        th.number[heading.starts_with(' ')].bar[heading.is_empty()] { (heading) }
    } } } }
}

/// A wide table scrolls by itself.
pub fn table<T: AsRef<str>>(headings: impl IntoIterator<Item = T>, rows: &Markup) -> Markup {
    html! { div.scrolls { table { (head(headings)) tbody { (rows) } } } }
}

/// It shows the first `shown` rows, folds those up to `most`, and counts the rest. With no row, it is nothing.
pub fn long_table<T: AsRef<str>>(
    headings: &[T],
    rows: impl ExactSizeIterator<Item = Markup>,
    [shown, most]: [usize; 2],
) -> Markup {
    let (left_out, rows) = (rows.len().saturating_sub(most), Vec::from_iter(rows.take(most)));
    // A fold takes the room of a row itself.
    let (open, folded) = rows.split_at(if rows.len() > shown + 2 { shown } else { rows.len() });
    html! { @if !rows.is_empty() {
        div.scrolls { table {
            (head(headings))
            tbody { @for row in open { (row) } }
            (folded_rows(&format!("{} more", folded.len()), headings.len(), folded))
        } }
        @if left_out > 0 { p.quiet { (left_out) " more are left out." } }
    } }
}

pub fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "–".into())
}
