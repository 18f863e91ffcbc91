//! Which function an address of one layout lies in.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SectionKind, SymbolKind};

/// The link puts the code under test there.
pub const OWN_SECTION: &str = ".payoff.kernel";

pub struct Symbol {
    pub name: String,
    pub addresses: Range<u64>,
    /// It was compiled from the program's sources.
    pub is_own: bool,
}

/// Its name, and how many at lower addresses have that name. It is the same in every layout.
type Identity = (String, usize);

pub struct Symbols {
    /// The functions in the order of their addresses, and then the sections, for code that has no symbol.
    pub(crate) all: Vec<Symbol>,
    functions: usize,
    identities: Vec<Identity>,
    starts: HashMap<Identity, u64>,
    /// Each segment's place in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
}

/// The function that a symbol is, or was cloned or split from, as people know it.
pub fn function_name(symbol: &str) -> String {
    let origin = symbol.split_once('.').map(|(origin, _)| origin).filter(|origin| !origin.is_empty());
    payoff_inventory::readable_name(origin.unwrap_or(symbol))
}

impl Symbols {
    pub fn new(executable: &[u8]) -> Result<Self> {
        let file = object::File::parse(executable)?;
        let own = file.section_by_name(OWN_SECTION).map(|section| section.index());
        let mut all = Vec::new();
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0) {
            let addresses = symbol.address()..symbol.address() + symbol.size();
            all.push(Symbol {
                name: symbol.name()?.to_owned(),
                addresses,
                is_own: symbol.section_index() == own,
            });
        }
        ensure!(all.iter().any(|symbol| symbol.is_own), "it was linked without its symbols");
        // Of the C library's many names for a function, the shortest is the one that people call.
        all.sort_by_cached_key(|symbol| (symbol.addresses.start, symbol.name.len(), symbol.name.clone()));
        all.dedup_by_key(|symbol| symbol.addresses.start);
        let functions = all.len();
        for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
            let addresses = section.address()..section.address() + section.size();
            let name = format!("(code in {})", section.name()?.replace('.', " ").trim_start());
            all.push(Symbol { name, addresses, is_own: Some(section.index()) == own });
        }
        let (mut namesakes, mut identities, mut starts) =
            (HashMap::<_, usize>::new(), Vec::new(), HashMap::new());
        for symbol in &all {
            let earlier = *namesakes.entry(&symbol.name).and_modify(|count| *count += 1).or_default();
            identities.push((symbol.name.clone(), earlier));
            starts.insert((symbol.name.clone(), earlier), symbol.addresses.start);
        }
        let segments = file.segments().map(|segment| (segment.file_range(), segment.address()));
        let segments = segments.map(|((start, size), address)| (start..start + size, address)).collect();
        Ok(Self { all, functions, identities, starts, segments })
    }

    /// An index in `all`.
    pub(crate) fn find(&self, address: u64) -> Option<usize> {
        let after = self.all[..self.functions].partition_point(|symbol| symbol.addresses.start <= address);
        let mut candidates = after.checked_sub(1).into_iter().chain(self.functions..self.all.len());
        candidates.find(|&index| self.all[index].addresses.contains(&address))
    }

    pub(crate) fn is_function(&self, index: usize) -> bool {
        index < self.functions
    }

    /// Where the instruction at this offset in the file lies in another layout of the same build.
    pub fn address_in(&self, other: &Self, offset: u64) -> Option<u64> {
        let (range, base) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        let address = base + offset - range.start;
        let index = self.find(address)?;
        let within = if self.is_function(index) { address - self.all[index].addresses.start } else { 0 };
        Some(other.starts.get(&self.identities[index])? + within)
    }
}

#[cfg(test)]
mod tests {
    use super::function_name;

    #[test]
    fn a_clone_has_the_name_of_its_origin() {
        for clone in ["sort", "sort.llvm.123", "sort.cold", "sort.cold.1", "sort.specialized.2", "sort.7"] {
            assert_eq!(function_name(clone), "sort");
        }
        assert_eq!(function_name("_Z4sortPi.specialized.1"), "sort(int*)");
    }
}
