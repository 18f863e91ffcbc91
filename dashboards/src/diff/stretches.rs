//! Cuts two listings into stretches that are equal, and stretches that are not.

use std::iter::from_fn;
use std::ops::Range;
use std::time::Duration;

use similar::{DiffOp, DiffTag, TextDiff};

use super::line::Line;

/// What became of which lines of the old side, and which lines of the new side those are.
pub type Stretch = (DiffTag, Range<usize>, Range<usize>);

/// Past the deadline the diff is still right, only longer.
pub fn differences(before: &[&str], after: &[&str]) -> Vec<Stretch> {
    let diff = TextDiff::configure().timeout(Duration::from_millis(250)).diff_slices(before, after);
    diff.ops().iter().map(DiffOp::as_tag_tuple).collect()
}

/// The functions' names, and where each starts and the last ends. What comes before them counts as one more.
fn functions(lines: &[Line]) -> (Vec<&str>, Vec<usize>) {
    let labels = lines.iter().enumerate().filter_map(|(index, line)| Some((line.function()?, index)));
    let (names, mut bounds): (_, Vec<_>) = [("", 0)].into_iter().chain(labels).unzip();
    bounds.push(lines.len());
    (names, bounds)
}

/// The lines of each function that both sides have, and of what lies between those.
fn counterparts(before: &[Line], after: &[Line]) -> Vec<[Range<usize>; 2]> {
    let ((old_names, old_bounds), (new_names, new_bounds)) = (functions(before), functions(after));
    let apart = |(tag, old, new): Stretch| match tag {
        DiffTag::Equal => old.zip(new).map(|(old, new)| (old..old + 1, new..new + 1)).collect(),
        _ => vec![(old, new)],
    };
    let parts = differences(&old_names, &new_names).into_iter().flat_map(apart);
    parts
        .map(|(old, new)| {
            [old_bounds[old.start]..old_bounds[old.end], new_bounds[new.start]..new_bounds[new.end]]
        })
        .collect()
}

/// A function is compared only when it is reached, since a page shows only the start of a long diff.
pub fn by_function(before: &[Line], after: &[Line]) -> impl Iterator<Item = Stretch> {
    let compare = |[old, new]: [Range<usize>; 2]| {
        let (old_start, new_start) = (old.start, new.start);
        let [old, new] =
            [&before[old], &after[new]].map(|lines| Vec::from_iter(lines.iter().map(|line| &*line.text)));
        differences(&old, &new).into_iter().map(move |(tag, old, new)| {
            (tag, old_start + old.start..old_start + old.end, new_start + new.start..new_start + new.end)
        })
    };
    let mut stretches = counterparts(before, after).into_iter().flat_map(compare).peekable();
    from_fn(move || {
        let (tag, mut old, mut new) = stretches.next()?;
        while let Some(more) = stretches.next_if(|next| tag == DiffTag::Equal && next.0 == tag) {
            (old.end, new.end) = (more.1.end, more.2.end);
        }
        Some((tag, old, new))
    })
}
