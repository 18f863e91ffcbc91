//! A loop of the IR or of the machine code, and which loops differ between two listings.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

/// A loop of the source may give several, such as a vector loop and its remainder.
#[derive(Clone, Debug)]
pub struct CodeLoop {
    pub function: String,
    /// The name of its first block.
    pub header: String,
    /// The headers of the loops inside it.
    pub inner_headers: Vec<String>,
    /// None for IR that has no line tables.
    pub start: Option<SourceLine>,
    /// The source lines of its instructions. Like `shape`, they leave out the loops inside it.
    pub lines: BTreeSet<u32>,
    /// Equal for loops that have the same instructions.
    pub shape: String,
}

/// The function, and where the loop starts or else its header.
type SourceLoop<'a> = (&'a str, Result<&'a SourceLine, &'a str>);

impl CodeLoop {
    pub fn source_loop(&self) -> SourceLoop<'_> {
        (&self.function, self.start.as_ref().ok_or(&self.header))
    }

    pub fn holds(&self, other: &Self) -> bool {
        self.function == other.function && self.inner_headers.contains(&other.header)
    }
}

fn shapes(loops: &[CodeLoop]) -> BTreeMap<SourceLoop<'_>, Vec<&str>> {
    let mut shapes = BTreeMap::<_, Vec<_>>::new();
    for each in loops {
        shapes.entry(each.source_loop()).or_default().push(each.shape.as_str());
    }
    for shapes in shapes.values_mut() {
        shapes.sort_unstable();
    }
    shapes
}

/// Those of `loops` whose source loop has other code in `others`, or none.
pub fn differing<'a>(loops: &'a [CodeLoop], others: &[CodeLoop]) -> Vec<&'a CodeLoop> {
    let (own, theirs) = (shapes(loops), shapes(others));
    loops.iter().filter(|each| own.get(&each.source_loop()) != theirs.get(&each.source_loop())).collect()
}
