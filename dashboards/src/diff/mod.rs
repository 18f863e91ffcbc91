//! Two listings side by side, with the changed tokens marked and what is unchanged folded.

mod line;
mod stretches;

use std::ops::Range;

use maud::{Markup, html};
use payoff_model::text::count;
use similar::DiffTag;

pub use self::line::{Line, aligned, assembly_lines, ir_lines};
use self::stretches::{Stretch, by_function, differences};
use crate::html;

const CONTEXT: usize = 5;
/// A longer stretch of unchanged lines is only counted.
const MOST_FOLDED: usize = 150;

fn cells(line: Option<&Line>, class: &str, text: &Markup) -> Markup {
    html! { @match line {
        Some(line) => { td.line { (line.number) } td class=(class) { (text) } }
        None => { td.line.absent {} td.absent {} }
    } }
}

fn kept_row(before: &Line, after: &Line) -> Markup {
    let text = line::folded(&before.text);
    html! { tr.kept { (cells(Some(before), "kept", &text)) (cells(Some(after), "kept", &text)) } }
}

fn changed_row(before: Option<&Line>, after: Option<&Line>) -> Markup {
    let [old, new] = match (before, after) {
        (Some(before), Some(after)) => line::marked(&before.text, &after.text),
        _ => [before, after].map(|line| line::folded(line.map_or("", |line| &line.text))),
    };
    html! { tr { (cells(before, "removed", &old)) (cells(after, "added", &new)) } }
}

/// The lines of a changed stretch, with those that do the same operation facing each other.
fn facing<'a>(before: &'a [Line], after: &'a [Line]) -> Vec<(Option<&'a Line>, Option<&'a Line>)> {
    let [old, new] = [before, after].map(|lines| Vec::from_iter(lines.iter().map(Line::operation)));
    let rows = |(_, old, new): Stretch| {
        let (old, new) = (&before[old], &after[new]);
        (0..old.len().max(new.len())).map(move |index| (old.get(index), new.get(index)))
    };
    differences(&old, &new).into_iter().flat_map(rows).collect()
}

/// The bodies of a table, until it has no room for more rows.
struct Bodies {
    all: Vec<Markup>,
    room: usize,
    /// Rows that are hidden have a budget of their own, so that they never crowd out a change.
    room_for_folded: usize,
    is_cut: bool,
}

impl Bodies {
    fn open(&mut self, rows: impl ExactSizeIterator<Item = Markup>) {
        let taken = rows.len().min(self.room);
        self.is_cut |= taken < rows.len();
        self.room -= taken;
        self.all.extend((taken > 0).then(|| html! { tbody { @for row in rows.take(taken) { (row) } } }));
    }

    /// `context` is the number of lines to show at its start, and at its end.
    fn unchanged(&mut self, before: &[Line], after: &[Line], context: [usize; 2]) {
        let rows = |range: Range<usize>| range.map(|index| kept_row(&before[index], &after[index]));
        if before.len() <= context[0] + context[1] + 1 {
            return self.open(rows(0..before.len()));
        }
        let hidden = context[0]..before.len() - context[1];
        self.open(rows(0..hidden.start));
        let within = before[..hidden.end].iter().rev().find_map(Line::function).filter(|_| context[1] > 0);
        let summary = count(hidden.len(), "unchanged line")
            + &within.map(|name| format!(" · {name}")).unwrap_or_default();
        if hidden.len() <= MOST_FOLDED.min(self.room_for_folded) {
            self.room_for_folded -= hidden.len();
            self.all.push(html::folded_rows(&summary, 4, &Vec::from_iter(rows(hidden.clone()))));
        } else {
            self.all.push(html! { tbody.fold { tr { td colspan="4" { (summary) } } } });
        }
        self.open(rows(hidden.end..before.len()));
    }
}

pub fn side_by_side(names: [&str; 2], [before, after]: &[Vec<Line>; 2], most_rows: usize) -> Markup {
    if before.iter().map(|line| &line.text).eq(after.iter().map(|line| &line.text)) {
        return html! { p.quiet { "No difference." } };
    }
    let mut bodies =
        Bodies { all: Vec::new(), room: most_rows, room_for_folded: most_rows / 2, is_cut: false };
    for (tag, old, new) in by_function(before, after) {
        let has_neighbour = [old.start + new.start > 0, (old.end, new.end) != (before.len(), after.len())];
        let (old, new) = (&before[old], &after[new]);
        match tag {
            _ if bodies.is_cut => break,
            DiffTag::Equal => {
                bodies.unchanged(old, new, has_neighbour.map(|has| if has { CONTEXT } else { 0 }));
            }
            _ => bodies.open(facing(old, new).into_iter().map(|(old, new)| changed_row(old, new))),
        }
    }
    html! {
        table.diff {
            thead { tr { @for (sign, name) in ["−", "+"].iter().zip(names) { th.line { (sign) } th { (name) } } } }
            @for body in bodies.all { (body) }
        }
        @if bodies.is_cut { p.quiet { "Cut after " (most_rows) " rows. " code { "payoff show --artifact" } " prints both files." } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(read: fn(&str) -> Vec<Line>, before: &str, after: &str, most_rows: usize) -> String {
        side_by_side(["a", "b"], &[before, after].map(read), most_rows).into_string()
    }

    #[test]
    fn lines_keep_their_numbers_and_face_their_like_with_operands_aligned_and_tokens_marked() {
        let page = diff(assembly_lines, "\t.cfi_startproc\n\tli\ta0, 20\n", "\tnop\n\tli\ta0, 21\n", 9);
        let row = r#"<td class="line">2</td><td class="removed">  li         a0, <mark>20</mark></td><td class="line">2</td><td class="added">  li         a0, <mark>21</mark></td>"#;
        assert!(page.contains(row), "{page}");
    }

    #[test]
    fn unchanged_lines_and_a_screenful_of_features_are_folded() {
        let features = Vec::from_iter((0..200).map(|index| format!("+feature{index}"))).join(",");
        let module = |cpu: &str| {
            let body = "  ret void\n".repeat(40);
            format!(
                "define void @f() {{\n{body}attributes #0 = {{ \"target-features\"=\"{features}\" \"tune-cpu\"=\"{cpu}\" }}"
            )
        };
        let page = diff(ir_lines, &module("a"), &module("b"), 100);
        assert!(page.contains("36 unchanged lines · f") && page.contains("<mark>b</mark>"), "{page}");
        assert!(page.contains("target-features") && !page.contains("feature100"), "{page}");
    }

    #[test]
    fn a_function_faces_its_namesake_and_unchanged_ones_are_folded_together() {
        let function =
            |name: &str, value: u8| format!("{name}:\n{}", format!("\tli\ta0, {value}\n").repeat(20));
        let before = [function("a", 1), function("b", 1), function("c", 2)].concat();
        let after = [function("a", 1), function("b", 1), function("new", 2), function("c", 3)].concat();
        let page = diff(assembly_lines, &before, &after, 100);
        assert!(page.contains("37 unchanged lines · b"), "{page}");
        assert_eq!(page.matches("<mark>3</mark>").count(), 20, "{page}");
    }

    #[test]
    fn a_long_diff_is_cut_and_says_so() {
        let page = diff(ir_lines, &"a\n".repeat(50), &"b\n".repeat(50), 10);
        assert!(page.matches("removed").count() == 10 && page.contains("Cut after 10 rows"), "{page}");
    }
}
