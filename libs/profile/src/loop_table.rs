//! Gives a source loop one number on both sides, even where a variant's source has moved or edited it.

use std::ops::Range;
use std::path::Path;

use payoff_model::breakdown::SourceLines;
use payoff_model::language::Language;
use similar::{Algorithm, DiffTag};

use crate::code_map::SourceFile;
use crate::source::SourceLoop;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopId {
    side: usize,
    file: usize,
    index: usize,
}

pub struct LoopTable<'a> {
    files: [&'a [SourceFile]; 2],
    /// For each of the baseline's files and each loop in it, the variant's loop, or else itself.
    baseline_ids: Vec<Vec<LoopId>>,
}

/// Loops are paired by the first of these. Those left between the pairs are paired by the next.
const LIKENESSES: [fn(&SourceLoop) -> u64; 3] =
    [|found| found.whole, |found| found.head, |found| found.depth];

fn align(
    loops: [&[SourceLoop]; 2],
    ranges: [Range<usize>; 2],
    likenesses: &[fn(&SourceLoop) -> u64],
    pairs: &mut Vec<(usize, usize)>,
) {
    let [likeness, weaker @ ..] = likenesses else { return };
    let [old, new] = loops.map(|loops| Vec::from_iter(loops.iter().map(likeness)));
    let [old_range, new_range] = ranges;
    for step in similar::capture_diff(Algorithm::Myers, &old, old_range, &new, new_range) {
        match step.as_tag_tuple() {
            (DiffTag::Equal, old, new) => pairs.extend(old.zip(new)),
            (DiffTag::Replace, old, new) => align(loops, [old, new], weaker, pairs),
            (DiffTag::Delete | DiffTag::Insert, ..) => {}
        }
    }
}

/// For each of the baseline's files, the variant's that stands for it.
fn pair_files([baseline, variant]: [&[SourceFile]; 2]) -> Vec<Option<usize>> {
    fn path(file: &SourceFile) -> &Path {
        Path::new(&file.name)
    }
    let likenesses: [fn(&SourceFile, &SourceFile) -> bool; 5] = [
        |old, new| old.path == new.path,
        |old, new| old.name == new.name && old.loops == new.loops,
        |old, new| old.name == new.name,
        |old, new| path(old).file_name() == path(new).file_name(),
        // A program's only source may be replaced by a file of any name.
        |old, new| [old, new].iter().all(|file| Language::of(path(file)).is_some()),
    ];
    let (mut partners, mut is_taken) = (vec![None; baseline.len()], vec![false; variant.len()]);
    for are_alike in likenesses {
        for (old, partner) in baseline.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = (0..variant.len()).find(|&new| !is_taken[new] && are_alike(old, &variant[new]));
            partner.inspect(|&new| is_taken[new] = true);
        }
    }
    partners
}

impl<'a> LoopTable<'a> {
    pub fn new(files: [&'a [SourceFile]; 2]) -> Self {
        let ids = |(file, partner): (usize, Option<usize>)| {
            let old = &files[0][file].loops;
            let mut ids = Vec::from_iter((0..old.len()).map(|index| LoopId { side: 0, file, index }));
            if let Some(file) = partner {
                let (new, mut pairs) = (&files[1][file].loops, Vec::new());
                align([old, new], [0..old.len(), 0..new.len()], &LIKENESSES, &mut pairs);
                for (old, index) in pairs {
                    ids[old] = LoopId { side: 1, file, index };
                }
            }
            ids
        };
        Self { files, baseline_ids: pair_files(files).into_iter().enumerate().map(ids).collect() }
    }

    /// The innermost that holds this line of one side's file.
    pub fn at(&self, side: usize, (file, line): (usize, u32)) -> Option<LoopId> {
        let loops = &self.files[side][file].loops;
        let begun = &loops[..loops.partition_point(|found| found.line <= line)];
        let index = begun.iter().rposition(|found| line <= found.last_line)?;
        Some(if side == 0 { self.baseline_ids[file][index] } else { LoopId { side, file, index } })
    }

    pub fn lines(&self, LoopId { side, file, index }: LoopId) -> SourceLines {
        let file = &self.files[side][file];
        let SourceLoop { line, last_line, .. } = file.loops[index];
        SourceLines { file: file.name.clone(), line, last_line }
    }

    pub fn baseline_lines(&self, id: LoopId) -> Option<SourceLines> {
        self.baseline_ids.iter().enumerate().find_map(|(file, ids)| {
            Some(self.lines(LoopId { side: 0, file, index: ids.iter().position(|each| *each == id)? }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each loop is its line, the hash of its head and that of its whole.
    fn file(name: &str, loops: &[(u32, u64, u64)]) -> [SourceFile; 1] {
        let found = |&(line, head, whole)| SourceLoop { line, last_line: line + 2, depth: 0, whole, head };
        [SourceFile { path: name.into(), name: name.into(), loops: loops.iter().map(found).collect() }]
    }

    #[test]
    fn a_loop_is_known_again_after_an_edit_that_adds_its_like() {
        let baseline = file("src/a.c", &[(10, 1, 100), (20, 1, 200), (30, 2, 300), (40, 3, 400)]);
        let variant = file("slow/b.c", &[(5, 1, 50), (15, 1, 100), (25, 1, 201), (35, 9, 301), (45, 3, 400)]);
        let table = LoopTable::new([&baseline, &variant]);
        for line in [10, 20, 30, 40] {
            let id = table.at(0, (0, line + 1)).unwrap();
            assert_eq!(Some(id), table.at(1, (0, line + 5)));
            assert_eq!((table.baseline_lines(id).unwrap().line, table.lines(id).line), (line, line + 5));
        }
        assert_eq!(table.baseline_lines(table.at(1, (0, 5)).unwrap()), None);
        assert_eq!(table.at(0, (0, 13)), None);
    }
}
