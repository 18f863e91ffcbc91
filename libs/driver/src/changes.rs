//! Finds the functions whose machine code differs between the sides.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind, SymbolKind};
use payoff_host::{cache, home};
use payoff_toolchain::build::front_end;

use crate::subject::Subject;

#[derive(PartialEq)]
struct Hashes {
    /// Of its own code and constants.
    own: String,
    /// With those of all that it calls.
    whole: String,
}

/// Hashes a section and those that it leads to and that `follows` accepts. Their names do not count.
fn hash(
    file: &object::File<'_>,
    start: SectionIndex,
    follows: impl Fn(SectionKind) -> bool,
) -> Result<String> {
    let (mut sections, mut parts) = (IndexSet::from([start]), Vec::new());
    while let Some(&index) = sections.get_index(parts.len()) {
        let (section, mut targets) = (file.section_by_index(index)?, Vec::new());
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
            let symbol = file.symbol_by_index(symbol)?;
            let inner = symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
            let target = match inner.filter(|inner| inner.index() == index || follows(inner.kind())) {
                Some(inner) => format!("{} {}", sections.insert_full(inner.index()).0, symbol.address()),
                None => symbol.name()?.to_owned(),
            };
            targets.push(format!("{offset} {:?} {} {target}", relocation.flags(), relocation.addend()));
        }
        parts.push((payoff_model::artifact::hash(section.data()?), targets));
    }
    Ok(cache::key(&parts))
}

fn functions(object: &Path) -> Result<HashMap<String, Hashes>> {
    let bytes = fs::read(object)?;
    let (file, mut all) = (object::File::parse(&*bytes)?, HashMap::new());
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let Some(section) = symbol.section_index() else { continue };
        let is_data = |kind| !matches!(kind, SectionKind::Text | SectionKind::UninitializedData);
        let whole = hash(&file, section, |kind| kind != SectionKind::UninitializedData)?;
        all.insert(symbol.name()?.to_owned(), Hashes { own: hash(&file, section, is_data)?, whole });
    }
    Ok(all)
}

/// Both sides' functions, on each target.
pub struct Changes(Vec<[HashMap<String, Hashes>; 2]>);

impl Changes {
    /// A side that does not compile has no functions, so all differ, and the sweep says why.
    pub fn of(subject: &Subject<'_>, source: &Path, more_flags: &[String]) -> Result<Self> {
        let (cache, mut all) = (home::cache()?, Vec::new());
        for target in [subject.target].into_iter().chain(subject.other_targets) {
            let side = |(toolchain, flags): (Option<&str>, &[String])| {
                let out = tempfile::tempdir()?;
                functions(&front_end::object(
                    toolchain,
                    &[flags, more_flags].concat(),
                    source,
                    target,
                    out.path(),
                    &cache,
                )?)
            };
            all.push(subject.sides().map(|each| side(each).unwrap_or_default()));
        }
        Ok(Self(all))
    }

    /// With all that it calls.
    pub fn is_same(&self, symbol: &str) -> bool {
        self.0.iter().all(|[base, head]| {
            base.get(symbol).zip(head.get(symbol)).is_some_and(|(a, b)| a.whole == b.whole)
        })
    }

    /// Whether it differs, and yet each function that `ran` is the same on both sides or was inlined on both.
    pub fn differs_only_outside(&self, symbol: &str, ran: &IndexSet<&str>) -> bool {
        let is_unchanged = |[base, head]: &[HashMap<String, Hashes>; 2]| {
            // GCC names a function's parts and copies `f.cold` and `f.isra.0`.
            let has_run = |name: &&String| ran.contains(name.split('.').next().unwrap_or_default());
            let own = |side: &'_ HashMap<String, Hashes>, name: &str| {
                side.get(name).map(|hashes| hashes.own.clone())
            };
            base.contains_key(symbol)
                && base
                    .keys()
                    .chain(head.keys())
                    .filter(has_run)
                    .all(|name| own(base, name) == own(head, name))
        };
        !self.is_same(symbol) && self.0.iter().all(is_unchanged)
    }
}
