//! What lies where in an object file, and what refers to it.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use object::read::elf::{ElfFile64, ElfSymbol64, SectionHeader};
use object::{
    Architecture, Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SymbolKind, elf,
};
use payoff_model::arch::Arch;

use super::instruction::Instruction;
use super::{aarch64, riscv, x86};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Local,
    Weak,
    Strong,
}

/// A function or a variable.
pub struct Named<'a> {
    pub symbol: &'a str,
    pub aliases: Vec<&'a str>,
    pub linkage: Linkage,
    pub start: u64,
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// A symbol of another object, and an offset from it.
    Outside(&'a str, i64),
    /// A symbol or label, and an offset from it.
    Symbol(Place, i64),
    /// The assembler has folded a local symbol and its offset into one.
    Folded(Place),
}

impl Target<'_> {
    pub fn moved(self, by: i64) -> Self {
        match self {
            Self::Outside(symbol, offset) => Self::Outside(symbol, offset.wrapping_add(by)),
            Self::Symbol(place, offset) => Self::Symbol(place, offset.wrapping_add(by)),
            Self::Folded(place) => {
                Self::Folded(Place { offset: place.offset.wrapping_add_signed(by), ..place })
            }
        }
    }

    /// The place that says which thing is meant, and the offset from there.
    pub fn anchor(self) -> Option<(Place, i64)> {
        match self {
            Self::Outside(..) => None,
            Self::Symbol(place, offset) => Some((place, offset)),
            Self::Folded(place) => Some((place, 0)),
        }
    }
}

pub struct Reference<'a> {
    /// Of the bytes that the linker fills in.
    pub offset: u64,
    pub target: Target<'a>,
    /// Whether x86 counts from some later or earlier place, which the target's offset makes up for.
    pub is_biased: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Content {
    Code,
    Constants,
    /// Strings whose characters have this size.
    Strings(usize),
    /// Constants of this size.
    Entries(usize),
    #[default]
    Variables,
}

#[derive(Default)]
pub struct Section<'a> {
    pub content: Content,
    pub data: &'a [u8],
    /// All of these are in the order of their offsets.
    pub named: Vec<Named<'a>>,
    pub references: Vec<Reference<'a>>,
    /// Where something is known to begin: a symbol, or whatever is referred to.
    pub starts: Vec<u64>,
}

impl<'a> Section<'a> {
    pub fn named_at(&self, offset: u64) -> Option<&Named<'a>> {
        let before = &self.named[..self.named.partition_point(|named| named.start <= offset)];
        before.last().filter(|named| offset - named.start < named.size)
    }

    pub fn references_in(&self, start: u64, end: u64) -> &[Reference<'a>] {
        let [first, last] =
            [start, end].map(|limit| self.references.partition_point(|each| each.offset < limit));
        &self.references[first..last.max(first)]
    }

    /// As much of that range as there is.
    pub fn bytes(&self, start: u64, end: u64) -> &'a [u8] {
        let end = (end as usize).min(self.data.len());
        &self.data[(start as usize).min(end)..end]
    }
}

pub struct ObjectMap<'a> {
    arch: Arch,
    /// By their index in the file. Those that are not loaded are empty.
    pub sections: Vec<Section<'a>>,
}

type Symbol<'a, 'file> = ElfSymbol64<'a, 'file, Endianness>;

fn content(name: &[u8], flags: u64, entry_size: usize) -> Content {
    let has = |flag: u32| flags & u64::from(flag) != 0;
    if has(elf::SHF_EXECINSTR) {
        Content::Code
    } else if has(elf::SHF_WRITE) && !name.starts_with(b".data.rel.ro") {
        Content::Variables
    } else if has(elf::SHF_MERGE) && entry_size > 0 {
        if has(elf::SHF_STRINGS) { Content::Strings(entry_size) } else { Content::Entries(entry_size) }
    } else {
        Content::Constants
    }
}

fn target<'a>(symbol: &Symbol<'a, '_>, addend: i64) -> Target<'a> {
    let Some(section) = symbol.section_index() else {
        return Target::Outside(symbol.name().unwrap_or(""), addend);
    };
    let place = Place { section: section.0, offset: symbol.address() };
    if symbol.kind() == SymbolKind::Section {
        Target::Folded(place).moved(addend)
    } else {
        Target::Symbol(place, addend)
    }
}

fn is_biased(arch: Arch, kind: u32) -> bool {
    use elf::{
        R_X86_64_GOTPC32, R_X86_64_GOTPCREL, R_X86_64_GOTPCRELX, R_X86_64_GOTTPOFF, R_X86_64_PC32,
        R_X86_64_PC64, R_X86_64_PLT32, R_X86_64_REX_GOTPCRELX, R_X86_64_TLSGD, R_X86_64_TLSLD,
    };
    let direct = [R_X86_64_PC32, R_X86_64_PC64, R_X86_64_PLT32];
    let through_table = [R_X86_64_GOTPC32, R_X86_64_GOTPCREL, R_X86_64_GOTPCRELX, R_X86_64_REX_GOTPCRELX];
    let thread_local = [R_X86_64_GOTTPOFF, R_X86_64_TLSGD, R_X86_64_TLSLD];
    arch == Arch::X86_64
        && (direct.contains(&kind) || through_table.contains(&kind) || thread_local.contains(&kind))
}

/// Where the assembler has no need of a relocation, these are absent. So they must not count where it has.
fn only_guides_the_linker(arch: Arch, kind: u32) -> bool {
    let kinds =
        [elf::R_RISCV_RELAX, elf::R_RISCV_ALIGN, elf::R_RISCV_PCREL_LO12_I, elf::R_RISCV_PCREL_LO12_S];
    arch == Arch::Riscv64 && (kinds.contains(&kind) || kind == elf::R_RISCV_SUB32)
}

impl<'a> ObjectMap<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let file = ElfFile64::<Endianness>::parse(data)?;
        let arch = match file.architecture() {
            Architecture::X86_64 => Arch::X86_64,
            Architecture::Aarch64 => Arch::Aarch64,
            Architecture::Riscv64 => Arch::Riscv64,
            other => bail!("it is for {other:?}"),
        };
        let mut sections = Vec::new();
        sections.resize_with(file.elf_section_table().len(), Section::default);
        for section in file.sections() {
            let (header, endian) = (section.elf_section_header(), file.endian());
            if header.sh_flags(endian) & u64::from(elf::SHF_ALLOC) == 0
                || section.name_bytes()? == b".eh_frame"
            {
                continue;
            }
            let mut references = Vec::new();
            for (offset, relocation) in section.relocations() {
                if let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                    && !only_guides_the_linker(arch, r_type)
                {
                    let target = target(&file.symbol_by_index(index)?, relocation.addend());
                    references.push(Reference { offset, target, is_biased: is_biased(arch, r_type) });
                }
            }
            references.sort_by_key(|reference| reference.offset);
            let content =
                content(section.name_bytes()?, header.sh_flags(endian), header.sh_entsize(endian) as usize);
            sections[section.index().0] =
                Section { content, data: section.data()?, references, ..Section::default() };
        }
        let mut map = Self { arch, sections };
        map.add_symbols(&file);
        map.add_starts();
        Ok(map)
    }

    fn add_symbols(&mut self, file: &ElfFile64<'a, Endianness>) {
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            let (Some(section), Ok(name)) = (symbol.section_index(), symbol.name()) else { continue };
            // These have numbers for names. ThinLTO gives them symbols when another module refers to them.
            if !name.starts_with(".L") && !name.starts_with(".str") && !name.starts_with("anon.") {
                by_place.entry((section.0, symbol.address())).or_default().push((name, symbol));
            }
        }
        for ((section, start), mut symbols) in by_place {
            symbols.sort_by_key(|&(name, _)| name);
            let (symbol, first) = &symbols[0];
            let linkage = match (first.is_local(), first.is_weak()) {
                (true, _) => Linkage::Local,
                (false, true) => Linkage::Weak,
                (false, false) => Linkage::Strong,
            };
            let aliases = symbols[1..].iter().map(|&(name, _)| name).collect();
            if let Some(section) = self.sections.get_mut(section) {
                section.named.push(Named { symbol, aliases, linkage, start, size: first.size() });
            }
        }
    }

    /// A jump table has no symbol, so its end is known only by what begins next.
    fn add_starts(&mut self) {
        let mut places = Vec::new();
        for (index, section) in self.sections.iter().enumerate() {
            places.extend(section.named.iter().map(|named| Place { section: index, offset: named.start }));
            let exact = section.references.iter().filter(|reference| !reference.is_biased);
            places.extend(exact.filter_map(|reference| Some(reference.target.anchor()?.0)));
        }
        if self.arch == Arch::X86_64 {
            for (index, named) in self.functions() {
                let all = self.instructions(index, named);
                let targets = all.iter().flat_map(|instruction| self.targets(index, instruction));
                places.extend(targets.filter_map(|target| Some(target.anchor()?.0)));
            }
        }
        for place in places {
            if let Some(section) = self.sections.get_mut(place.section) {
                section.starts.push(place.offset);
            }
        }
        for section in &mut self.sections {
            section.starts.sort_unstable();
            section.starts.dedup();
        }
    }

    /// Each with the index of its section.
    pub fn functions(&self) -> impl Iterator<Item = (usize, &Named<'a>)> {
        let code = self.sections.iter().enumerate().filter(|(_, section)| section.content == Content::Code);
        code.flat_map(|(index, section)| section.named.iter().map(move |named| (index, named)))
    }

    pub fn instructions(&self, section: usize, function: &Named) -> Vec<Instruction> {
        let code = self.sections[section].bytes(function.start, function.start.saturating_add(function.size));
        match self.arch {
            Arch::X86_64 => x86::decode(code, function.start),
            Arch::Aarch64 => aarch64::decode(code, function.start),
            Arch::Riscv64 => riscv::decode(code, function.start),
        }
    }

    /// What an instruction refers to, whether the assembler or the linker fills that in.
    pub fn targets(&self, section: usize, instruction: &Instruction) -> impl Iterator<Item = Target<'a>> {
        let references = self.sections[section].references_in(instruction.start, instruction.end);
        let resolved = instruction.target.filter(|_| references.is_empty());
        let relocated = references.iter().map(|reference| {
            let bias = if reference.is_biased { instruction.end - reference.offset } else { 0 };
            reference.target.moved(bias.cast_signed())
        });
        relocated.chain(resolved.map(|offset| Target::Folded(Place { section, offset })))
    }
}
