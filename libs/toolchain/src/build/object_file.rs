//! What an object file says about its code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::elf::{SHF_ALLOC, SHF_EXECINSTR};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionFlags};
use payoff_model::failure::Fault;

/// Where code starts within a cache line matters; from line to line the pattern repeats.
pub const LINE_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Library {
    Cpp,
    Fortran,
    GoogleBenchmark,
}

/// How each library's symbols begin.
const PREFIXES: [(&str, Library); 6] = [
    ("_Z", Library::Cpp),
    ("__cxa_", Library::Cpp),
    ("__gxx_", Library::Cpp),
    ("__dynamic_cast", Library::Cpp),
    ("_Fortran", Library::Fortran),
    ("_ZN9benchmark5State", Library::GoogleBenchmark),
];

pub struct Code {
    /// Covers all that is loaded, and nothing else: no file name, debug info or compiler version.
    pub hash: String,
    pub bytes: u64,
    /// The offsets in a line that the code's alignment allows.
    pub placements: usize,
    pub needs: BTreeSet<Library>,
    pub position_independent: bool,
}

fn flags<'a>(section: &impl ObjectSection<'a>) -> u64 {
    if let SectionFlags::Elf { sh_flags } = section.flags() { sh_flags } else { 0 }
}

/// What a symbol stands for, without its place in the symbol table or a local name.
fn identity(file: &object::File<'_>, symbol: &object::Symbol<'_, '_>) -> Result<String> {
    let section = symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
    let section = section.as_ref().map(ObjectSection::name_bytes).transpose()?;
    let name = if symbol.is_local() { &[] } else { symbol.name_bytes()? };
    Ok(format!("{name:?} {section:?} {} {:?}", symbol.address(), symbol.flags()))
}

impl Code {
    /// Of several objects together.
    pub fn of_all(paths: &[PathBuf]) -> Result<Self> {
        let join = |all: Self, next: Self| Self {
            hash: payoff_host::cache::key(&[all.hash, next.hash]),
            bytes: all.bytes + next.bytes,
            placements: all.placements.max(next.placements),
            needs: &all.needs | &next.needs,
            position_independent: all.position_independent && next.position_independent,
        };
        let each = paths.iter().map(|path| Self::read(path)).collect::<Result<Vec<_>>>()?;
        each.into_iter().reduce(join).context("there is no source")
    }

    pub fn read(path: &Path) -> Result<Self> {
        let data = std::fs::read(path)?;
        let file = object::File::parse(&*data)
            .map_err(|_| Fault::tool(format!("{} is not an object file", path.display())))?;
        let mut hasher = blake3::Hasher::new();
        let (mut bytes, mut alignment, mut position_independent) = (0, LINE_BYTES as u64, true);
        for section in file.sections().filter(|section| flags(section) & u64::from(SHF_ALLOC) != 0) {
            let header = (section.name_bytes()?, flags(&section), section.align(), section.size());
            hasher.update(format!("{header:?}").as_bytes()).update(section.data()?);
            if flags(&section) & u64::from(SHF_EXECINSTR) != 0 && section.size() > 0 {
                bytes += section.size();
                alignment = alignment.min(section.align().max(1));
            }
            let writable = flags(&section) & u64::from(object::elf::SHF_WRITE) != 0;
            for (offset, relocation) in section.relocations() {
                let target = match relocation.target() {
                    RelocationTarget::Symbol(index) => identity(&file, &file.symbol_by_index(index)?)?,
                    other => format!("{other:?}"),
                };
                hasher.update(
                    format!("{offset} {:?} {} {target}", relocation.flags(), relocation.addend()).as_bytes(),
                );
                position_independent &= writable || relocation.kind() != RelocationKind::Absolute;
            }
        }
        let mut exported = Vec::new();
        let mut needs = BTreeSet::new();
        for symbol in file.symbols().filter(|symbol| !symbol.is_local()) {
            exported.push(identity(&file, &symbol)?);
            let name = symbol.name_bytes()?;
            let known = PREFIXES
                .iter()
                .filter(|(prefix, _)| symbol.is_undefined() && name.starts_with(prefix.as_bytes()));
            needs.extend(known.map(|(_, library)| *library));
        }
        exported.sort();
        Ok(Self {
            hash: hasher.update(exported.concat().as_bytes()).finalize().to_string(),
            bytes,
            placements: LINE_BYTES / alignment as usize,
            needs,
            position_independent,
        })
    }
}
