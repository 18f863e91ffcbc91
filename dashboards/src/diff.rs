//! Two listings side by side.

use std::time::Duration;

use maud::{Markup, html};
use similar::{DiffTag, TextDiff};

const MOST_ROWS: usize = 1500;
const CONTEXT: usize = 6;

fn side(line: Option<&&str>, sign: &str, class: &str) -> Markup {
    html! {
        @match line {
            Some(line) => { td.sign.(class) { (sign) } td.(class) { (line) } }
            None => { td.sign {} td {} }
        }
    }
}

pub fn side_by_side(names: [&str; 2], texts: [&str; 2]) -> Markup {
    let [before, after] = texts.map(payoff_model::text::code_lines);
    // Past the deadline the diff is still right, only longer.
    let diff = TextDiff::configure().timeout(Duration::from_millis(50)).diff_slices(&before, &after);
    let mut rows = Vec::new();
    for (index, hunk) in diff.grouped_ops(CONTEXT).iter().enumerate() {
        rows.extend((index > 0).then(|| html! { tr.gap { td colspan="4" { "⋯" } } }));
        for (tag, old, new) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (old, new) = (&before[old], &after[new]);
            let marks =
                if tag == DiffTag::Equal { [("", "kept"); 2] } else { [("−", "removed"), ("+", "added")] };
            let row = |line| html! { tr { (side(old.get(line), marks[0].0, marks[0].1)) (side(new.get(line), marks[1].0, marks[1].1)) } };
            rows.extend(
                (0..old.len().max(new.len())).map(row).take((MOST_ROWS + 1).saturating_sub(rows.len())),
            );
        }
    }
    html! {
        @if rows.is_empty() { p.quiet { "No difference." } } @else {
            div.scrolls { table.diff {
                thead { tr { @for name in names { th.sign {} th { (name) } } } }
                tbody { @for row in rows.iter().take(MOST_ROWS) { (row) } }
            } }
            @if rows.len() > MOST_ROWS { p.quiet { "Cut after " (MOST_ROWS) " rows. " code { "payoff show --artifact" } " prints both files." } }
        }
    }
}
