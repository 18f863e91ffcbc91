//! One side's code: each instruction with its block and its inlined frames.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use crate::code_map::CodeMap;
use crate::frames::LineTables;
use crate::listing::{self, Line};
use crate::symbols::{Symbols, function_name};

/// A side's first layout.
pub struct Executable<'a> {
    pub symbols: Symbols,
    pub(crate) map: CodeMap,
    tables: LineTables<'a>,
}

#[derive(Clone)]
pub struct Frame {
    pub function: Rc<str>,
    /// An index in the code map's files, and a line there.
    pub position: Option<(usize, u32)>,
}

pub struct Instruction<'a> {
    pub line: Line<'a>,
    /// An index in the executable's symbols.
    pub symbol: usize,
    /// The address at which its basic block begins.
    pub block: u64,
    /// The innermost comes first. The last is its symbol's.
    pub frames: Rc<[Frame]>,
}

/// An instruction that has no line, such as a copy or a spill, goes with the next one in its block that has one,
/// or else with the last.
fn lend_frames(block: &mut [Instruction<'_>]) {
    let has_line = |instruction: &Instruction<'_>| instruction.frames[0].position.is_some();
    let Some(mut lender) = block.iter().rposition(has_line) else { return };
    for at in (0..block.len()).rev() {
        if has_line(&block[at]) {
            lender = at;
        } else {
            block[at].frames = Rc::clone(&block[lender].frames);
        }
    }
}

impl<'a> Executable<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let (map, symbols) = (CodeMap::read(bytes)?, Symbols::new(bytes)?);
        Ok(Self { symbols, map, tables: LineTables::new(&object::File::parse(bytes)?)? })
    }

    pub fn has_listing(&self) -> bool {
        !self.map.listing.is_empty()
    }

    /// All the instructions of the own functions that have these names, and those at the addresses that `ran`, in the
    /// order of their addresses.
    pub(crate) fn instructions(
        &self,
        names: &HashSet<Rc<str>>,
        ran: &BTreeSet<u64>,
    ) -> Result<Vec<Instruction<'_>>> {
        let listed = listing::parse(&self.map.listing);
        let files = HashMap::<_, _>::from_iter(self.map.files.iter().map(|file| &*file.path).zip(0..));
        let (mut inlined, mut all) = (HashMap::<&[u8], Rc<str>>::new(), Vec::new());
        for (index, symbol) in self.symbols.all.iter().enumerate().filter(|(_, symbol)| symbol.is_own) {
            let Some(name) = names.get(&*function_name(&symbol.name)) else { continue };
            let addresses = &symbol.addresses;
            let [start, end] = [addresses.start, addresses.end]
                .map(|edge| listed.partition_point(|line| line.address < edge));
            let mut lines =
                if self.symbols.is_function(index) { listed[start..end].to_vec() } else { Vec::new() };
            if lines.is_empty() {
                let own = ran.range(addresses.clone()).filter(|&&at| self.symbols.find(at) == Some(index));
                lines.extend(own.copied().map(Line::unread));
            }
            let targets = HashSet::<_>::from_iter(lines.iter().filter_map(|line| line.target(addresses)));
            for block in
                lines.chunk_by(|line, next| !line.ends_block(addresses) && !targets.contains(&next.address))
            {
                let first = all.len();
                for &line in block {
                    let mut frames = Vec::new();
                    for frame in self.tables.frames(line.address)? {
                        let named = |raw| inlined_name(&mut inlined, raw);
                        let function = frame.symbol.map_or_else(|| name.clone(), named);
                        let file = frame.path.and_then(|path| files.get(path).copied());
                        frames.push(Frame { function, position: file.zip(frame.line) });
                    }
                    let position = frames.pop().and_then(|outermost| outermost.position);
                    frames.push(Frame { function: name.clone(), position });
                    all.push(Instruction {
                        line,
                        symbol: index,
                        block: block[0].address,
                        frames: frames.into(),
                    });
                }
                lend_frames(&mut all[first..]);
            }
        }
        all.sort_by_key(|instruction| instruction.line.address);
        Ok(all)
    }
}

fn inlined_name<'a>(known: &mut HashMap<&'a [u8], Rc<str>>, symbol: &'a [u8]) -> Rc<str> {
    known.entry(symbol).or_insert_with(|| function_name(&String::from_utf8_lossy(symbol)).into()).clone()
}
