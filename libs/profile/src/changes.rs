//! Which pieces of the code that ran differ between the sides.
//!
//! The hashes of the objects' symbols say which functions differ. The listings then narrow that down to the loops and
//! inlined functions in them. Where they show no difference, the whole function counts as changed.

use std::collections::{HashMap, HashSet};

use crate::attribution::{AttributedSide, Piece};
use crate::code_map::CodeMap;
use crate::listing::WithoutAddresses;
use crate::symbols::function_name;

/// The hashes of each function's symbols.
fn hashes(map: &CodeMap) -> HashMap<String, Vec<u64>> {
    let mut by_function = HashMap::<_, Vec<_>>::new();
    for (symbol, hashes) in &map.hashes {
        by_function.entry(function_name(symbol)).or_default().extend(hashes);
    }
    for hashes in by_function.values_mut() {
        hashes.sort_unstable();
    }
    by_function
}

/// Each piece's instructions. A jump names its target by its place in the piece, or else by that one's own piece.
fn texts<'a>(
    side: &'a AttributedSide<'_>,
    is_wanted: impl Fn(&str) -> bool,
) -> HashMap<&'a Piece, Vec<String>> {
    let mut counts = HashMap::<_, usize>::new();
    let mut place_in_piece = |piece, step: usize| {
        let count = counts.entry(piece).or_default();
        std::mem::replace(count, *count + step)
    };
    let places = side
        .code
        .iter()
        .map(|each| place_in_piece(&each.piece, (!each.instruction.line.is_padding()).into()));
    let (places, mut texts) = (Vec::from_iter(places), HashMap::<_, Vec<_>>::new());
    for code in side.code.chunk_by(|each, next| each.instruction.symbol == next.instruction.symbol) {
        let addresses = &side.symbols.all[code[0].instruction.symbol].addresses;
        let mut without_addresses = WithoutAddresses::default();
        for each in code.iter().filter(|each| is_wanted(&each.piece.host)) {
            let (line, piece) = (each.instruction.line, texts.entry(&each.piece).or_default());
            if !line.is_read() || line.is_padding() {
                continue;
            }
            piece.push(without_addresses.next(line));
            piece.extend(line.target(addresses).and_then(|target| side.find(target)).map(|target| {
                let other = &side.code[target].piece;
                if *other == each.piece { places[target].to_string() } else { format!("{:?}", other.part) }
            }));
        }
    }
    texts
}

pub struct Changes {
    pub pieces: HashSet<Piece>,
    /// Whether any function differs, even one that never ran.
    pub exist: bool,
}

impl Changes {
    pub fn new(sides: &[AttributedSide<'_>; 2]) -> Self {
        let [before, after] = sides.each_ref().map(|side| hashes(side.map));
        let differs = |host: &str| before.get(host).is_none_or(|hashes| Some(hashes) != after.get(host));
        let [old, new] = sides.each_ref().map(|side| texts(side, differs));
        let are_listed = sides.iter().all(|side| !side.map.listing.is_empty());
        let all = || old.keys().chain(new.keys()).copied();
        let seen =
            HashSet::<_>::from_iter(all().filter(|piece| are_listed && old.get(piece) != new.get(piece)));
        let explained = HashSet::<_>::from_iter(seen.iter().map(|piece| &piece.host));
        let pieces = all().filter(|piece| seen.contains(piece) || !explained.contains(&piece.host));
        Self { pieces: pieces.cloned().collect(), exist: before != after }
    }
}
