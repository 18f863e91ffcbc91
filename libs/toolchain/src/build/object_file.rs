//! What an object file says about its code.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::elf::{SHF_ALLOC, SHF_EXECINSTR};
use object::read::elf::SectionHeader;
use object::{
    Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionFlags,
    SectionIndex, SymbolKind,
};
use payoff_model::failure::Fault;

/// Where code starts within a cache line matters; from line to line the pattern repeats.
pub const LINE_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Library {
    Cpp,
    Flang,
    Gfortran,
    GoogleBenchmark,
}

/// How each library's symbols begin.
const PREFIXES: [(&str, Library); 7] = [
    ("_Z", Library::Cpp),
    ("__cxa_", Library::Cpp),
    ("__gxx_", Library::Cpp),
    ("__dynamic_cast", Library::Cpp),
    ("_Fortran", Library::Flang),
    ("_gfortran_", Library::Gfortran),
    ("_ZN9benchmark5State", Library::GoogleBenchmark),
];

pub struct Code {
    /// Covers all that is loaded and how it is linked, and nothing else: no file name, debug info or compiler version.
    pub hash: String,
    pub bytes: u64,
    /// The offsets in a line that the code's alignment allows.
    pub placements: usize,
    /// The strictest of any part of the code.
    pub alignment: usize,
    pub needs: BTreeSet<Library>,
    pub position_independent: bool,
    /// The modules and names of the procedures that gfortran exports, as in `__module_MOD_name`.
    pub module_procedures: Vec<(String, String)>,
}

fn flags<'a>(section: &impl ObjectSection<'a>) -> u64 {
    if let SectionFlags::Elf { sh_flags } = section.flags() { sh_flags } else { 0 }
}

type SectionNames = HashMap<SectionIndex, Vec<u8>>;

/// Sections may share a name, so each after the first is numbered.
fn distinct_names(file: &object::File<'_>) -> Result<SectionNames> {
    let mut seen = HashMap::<_, u32>::new();
    let named = file.sections().map(|section| {
        let name = section.name_bytes()?;
        let repeat = *seen.entry(name).and_modify(|repeat| *repeat += 1).or_default();
        let number = if repeat == 0 { String::new() } else { format!("\0{repeat}") };
        Ok((section.index(), [name, number.as_bytes()].concat()))
    });
    named.collect()
}

/// What a symbol stands for, without its place in the symbol table or a local name.
fn identity(sections: &SectionNames, symbol: &object::Symbol<'_, '_>) -> Result<String> {
    let section = symbol.section_index().and_then(|index| sections.get(&index));
    let name = if symbol.is_local() { &[] } else { symbol.name_bytes()? };
    // Without a section, it is undefined, absolute or common. A common symbol's size is that of its storage.
    let other = section.is_none().then(|| (symbol.section(), symbol.size()));
    Ok(format!("{name:?} {section:?} {other:?} {} {:?}", symbol.address(), symbol.flags()))
}

/// What tells the linker how to treat the sections: which to merge, to keep once, or to keep with another.
fn directions(file: &object::File<'_>, sections: &SectionNames) -> Result<String> {
    let is_loaded = |index: &SectionIndex| {
        file.section_by_index(*index).is_ok_and(|section| flags(&section) & u64::from(SHF_ALLOC) != 0)
    };
    let mut lines = vec![format!("{:?}", file.flags())];
    if let object::File::Elf64(elf) = file {
        for section in elf.sections().filter(|section| is_loaded(&section.index())) {
            let (header, endian) = (section.elf_section_header(), elf.endian());
            let kept_with = sections.get(&header.link(endian));
            lines.push(format!("{} {} {kept_with:?}", header.sh_type(endian), header.sh_entsize(endian)));
        }
    }
    for group in file.comdats() {
        let members = Vec::from_iter(group.sections().filter(is_loaded).map(|index| sections.get(&index)));
        if !members.is_empty() {
            lines.push(format!("{:?} {members:?}", group.name_bytes()?));
        }
    }
    if let Some(libraries) = file.section_by_name(".deplibs") {
        lines.push(format!("{:?}", libraries.data()?));
    }
    Ok(lines.join("\n"))
}

impl Code {
    /// Of several objects together.
    pub fn of_all(paths: &[PathBuf]) -> Result<Self> {
        let join = |all: Self, next: Self| Self {
            hash: payoff_host::cache::key(&[all.hash, next.hash]),
            bytes: all.bytes + next.bytes,
            placements: all.placements.max(next.placements),
            alignment: all.alignment.max(next.alignment),
            needs: &all.needs | &next.needs,
            module_procedures: [all.module_procedures, next.module_procedures].concat(),
            position_independent: all.position_independent && next.position_independent,
        };
        let each = paths.iter().map(|path| Self::read(path)).collect::<Result<Vec<_>>>()?;
        each.into_iter().reduce(join).context("there is no source")
    }

    pub fn read(path: &Path) -> Result<Self> {
        let data = std::fs::read(path)?;
        let file = object::File::parse(&*data)
            .map_err(|_| Fault::tool(format!("{} is not an object file", path.display())))?;
        let (mut hasher, sections) = (blake3::Hasher::new(), distinct_names(&file)?);
        let (mut bytes, mut alignments, mut position_independent) = (0, BTreeSet::new(), true);
        for section in file.sections().filter(|section| flags(section) & u64::from(SHF_ALLOC) != 0) {
            let header = (section.name_bytes()?, flags(&section), section.align(), section.size());
            hasher.update(format!("{header:?}").as_bytes()).update(section.data()?);
            if flags(&section) & u64::from(SHF_EXECINSTR) != 0 && section.size() > 0 {
                bytes += section.size();
                alignments.insert(section.align().max(1) as usize);
            }
            let writable = flags(&section) & u64::from(object::elf::SHF_WRITE) != 0;
            for (offset, relocation) in section.relocations() {
                let target = match relocation.target() {
                    RelocationTarget::Symbol(index) => identity(&sections, &file.symbol_by_index(index)?)?,
                    other => format!("{other:?}"),
                };
                hasher.update(
                    format!("{offset} {:?} {} {target}", relocation.flags(), relocation.addend()).as_bytes(),
                );
                position_independent &= writable || relocation.kind() != RelocationKind::Absolute;
            }
        }
        let mut exported = Vec::new();
        let (mut needs, mut module_procedures) = (BTreeSet::new(), Vec::new());
        for symbol in file.symbols().filter(|symbol| !symbol.is_local()) {
            exported.push(identity(&sections, &symbol)?);
            let name = symbol.name_bytes()?;
            let known = PREFIXES
                .iter()
                .filter(|(prefix, _)| symbol.is_undefined() && name.starts_with(prefix.as_bytes()));
            needs.extend(known.map(|(_, library)| *library));
            let procedure =
                str::from_utf8(name).ok().and_then(|name| name.strip_prefix("__")?.split_once("_MOD_"));
            let procedure = procedure.filter(|_| symbol.kind() == SymbolKind::Text);
            module_procedures.extend(procedure.map(|(module, name)| (module.to_owned(), name.to_owned())));
        }
        exported.sort();
        hasher.update(directions(&file, &sections)?.as_bytes());
        Ok(Self {
            hash: hasher.update(exported.concat().as_bytes()).finalize().to_string(),
            bytes,
            placements: alignments.first().map_or(1, |&loosest| LINE_BYTES.div_ceil(loosest)),
            alignment: alignments.last().copied().unwrap_or(1),
            needs,
            position_independent,
            module_procedures,
        })
    }
}
