//! Hashes a function by its instructions and by what they refer to.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use super::instruction::Instruction;
use super::object_map::{Content, Named, ObjectMap, Place, Section, Target};
use crate::names::stable_name;

/// How many constants deep the hash looks, as from a table to its strings. They may refer to each other in a ring.
const MOST_DEPTH: u8 = 2;

/// Gives the same hash on every machine.
#[derive(Default)]
struct Digest(Vec<u8>);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        let mut first = [0; 8];
        first.copy_from_slice(&blake3::hash(&self.0).as_bytes()[..8]);
        u64::from_le_bytes(first)
    }
}

/// The function that is being hashed.
struct Body<'a> {
    section: usize,
    named: &'a Named<'a>,
    instructions: &'a [Instruction],
}

impl Body<'_> {
    /// The number of the instruction at a place, which padding does not change.
    fn label(&self, place: Place) -> Option<usize> {
        let is_inside =
            place.section == self.section && place.offset.wrapping_sub(self.named.start) < self.named.size;
        is_inside.then(|| self.instructions.partition_point(|instruction| instruction.start < place.offset))
    }
}

pub struct Hashing<'a> {
    map: &'a ObjectMap<'a>,
    /// The hashes of constants that refer to nothing, which may be large and have many readers.
    plain_constants: HashMap<Place, u64>,
}

/// Where a constant without a name ends.
fn end_of_constant(section: &Section, start: u64) -> u64 {
    let rest = section.bytes(start, u64::MAX);
    let length = match section.content {
        Content::Entries(size) => size - start as usize % size,
        Content::Strings(size) => {
            size * rest.chunks(size).take_while(|character| character.iter().any(|&byte| byte != 0)).count()
        }
        Content::Constants | Content::Code | Content::Variables => {
            let next = section.starts.get(section.starts.partition_point(|&other| other <= start));
            next.map_or(rest.len(), |next| rest.len().min((next - start) as usize))
        }
    };
    start.saturating_add(length as u64)
}

impl<'a> Hashing<'a> {
    pub fn new(map: &'a ObjectMap<'a>) -> Self {
        Self { map, plain_constants: HashMap::new() }
    }

    pub fn function(&mut self, section: usize, named: &Named) -> u64 {
        let (map, mut digest) = (self.map, Digest::default());
        let body = Body { section, named, instructions: &map.instructions(section, named) };
        for instruction in body.instructions {
            instruction.form.hash(&mut digest);
            for target in map.targets(section, instruction) {
                self.target(target, &body, 0, &mut digest);
            }
        }
        digest.finish()
    }

    fn target(&mut self, target: Target, body: &Body, depth: u8, digest: &mut Digest) {
        let (place, beyond) = match target {
            Target::Outside(symbol, offset) => return (stable_name(symbol), offset).hash(digest),
            Target::Symbol(place, offset) => (place, offset),
            Target::Folded(place) => (place, 0),
        };
        if let Some(label) = body.label(place) {
            return (label, beyond).hash(digest);
        }
        let Some(section) = self.map.sections.get(place.section) else { return };
        let named = section.named_at(place.offset);
        let within = named.map_or(0, |named| place.offset - named.start);
        (
            named.map(|named| stable_name(named.symbol)).unwrap_or_default(),
            within.cast_signed().wrapping_add(beyond),
        )
            .hash(digest);
        if depth < MOST_DEPTH && !matches!(section.content, Content::Code | Content::Variables) {
            let (start, end) = named.map_or_else(
                || (place.offset, end_of_constant(section, place.offset)),
                |named| (named.start, named.start.saturating_add(named.size)),
            );
            self.constant(Place { offset: start, ..place }, end, body, depth + 1).hash(digest);
        }
    }

    fn constant(&mut self, start: Place, end: u64, body: &Body, depth: u8) -> u64 {
        if let Some(&hash) = self.plain_constants.get(&start) {
            return hash;
        }
        let (section, mut digest) = (&self.map.sections[start.section], Digest::default());
        // The padding that follows depends on the next constant.
        let bytes = section.bytes(start.offset, end);
        digest.write(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]);
        let references = section.references_in(start.offset, end);
        let entries = references.iter().map(|reference| {
            // The entries of a table count from the table's start.
            let within = (reference.offset - start.offset).cast_signed();
            (within, reference.target.moved(if reference.is_biased { -within } else { 0 }))
        });
        let label = |target: Target| body.label(target.anchor()?.0);
        let is_jump_table = entries.clone().any(|(_, target)| label(target).is_some_and(|label| label > 0));
        // An empty block at the end of a function has the address of whatever comes next.
        for (within, target) in entries.filter(|&(_, target)| !is_jump_table || label(target).is_some()) {
            within.hash(&mut digest);
            self.target(target, body, depth, &mut digest);
        }
        let hash = digest.finish();
        if references.is_empty() {
            self.plain_constants.insert(start, hash);
        }
        hash
    }
}
